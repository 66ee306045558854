"""Having the model draft a concept's pairs from a few words, for the user to edit."""

import re

from tomviz.concepts.collection import MAX_NAME
from tomviz.concepts.lessons import questions
from tomviz.concepts.pairs import Contrast, Contrasts
from tomviz.data.tables import tidy
from tomviz.engine.client import Client
from tomviz.errors import TomvizError

MAX_CHARACTERS = 200
_TOKENS = 32
_AGAINST = re.compile(
    r"[,;]? (?:and |but )?(?:not|rather than|instead of|vs\.?|versus) |\s*[,/|]\s*(?=\w+$)"
)


def sides_of(description: str) -> tuple[str, str]:
    """The manner and its opposite, from "formal, not casual". The second may be empty."""
    if not 0 < len(words := tidy(description).rstrip(".")) <= MAX_CHARACTERS:
        raise TomvizError(f"Describe the concept in up to {MAX_CHARACTERS} characters.")
    manner, opposite, *_ = *_AGAINST.split(words, maxsplit=1), ""
    return manner, opposite


def draft_pairs(client: Client, description: str) -> Contrasts:
    """Plain sentences, each said in both manners. Those that come out alike are left out."""
    plain, (manner, opposite) = questions()["plain"], sides_of(description)
    shown = [turn for *asked, told in questions()["examples"] for turn in (_request(*asked), told)]

    def restyled(way: str) -> list[str]:
        told = client.complete([(*shown, _request(way, own)) for own in plain], _TOKENS)
        lines = (re.sub('[|"]', "", own.partition("\n")[0]) for own in told)
        return [tidy(re.sub(r"(?<=[.!?]) [^.!?]*$", "", own)) for own in lines]

    both = zip(restyled(manner), restyled(opposite) if opposite else plain, strict=True)
    pairs = tuple(Contrast(*own) for own in both if all(own) and own[0].lower() != own[1].lower())
    if not pairs:
        raise TomvizError("The model wrote the same in both manners. Describe it in other words.")
    return Contrasts(pairs, name=manner[:MAX_NAME])


def as_typed(contrasts: Contrasts) -> str:
    rows = [("positive", "negative"), *((own.positive, own.negative) for own in contrasts.pairs)]
    return "".join(f"{positive} | {negative}\n" for positive, negative in rows)


def _request(manner: str, sentence: str) -> str:
    return f'Rewrite "{sentence}" so that it sounds very {manner}.'
