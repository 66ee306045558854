"""Whose beliefs are followed, about what, and how the model is asked for them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from tomviz.belief.lines import lexicon
from tomviz.belief.lines.passage import Passage
from tomviz.belief.lines.phrases import LOCATING, phrases_in
from tomviz.core.text import listed
from tomviz.data.tables import tidy
from tomviz.engine.client import Client
from tomviz.engine.forward import Forward, Input
from tomviz.engine.protocol import Question
from tomviz.errors import TomvizError

MAX_PEOPLE, MAX_PLACES, MAX_CHARACTERS = 4, 4, 40


class About(StrEnum):
    """What is believed of the thing: where it is, what is in it, or how it is."""

    PLACE = "place"
    CONTENTS = "contents"
    STATE = "state"


@dataclass(frozen=True)
class Topic:
    """Any part may still be empty. `places` are the answers, which may be contents or states."""

    people: tuple[str, ...] = ()
    thing: str = ""
    places: tuple[str, ...] = ()
    about: About = About.PLACE

    @classmethod
    def of(
        cls,
        passage: Passage,
        people: str | Iterable[str] | None = None,
        thing: str | None = None,
        places: str | Iterable[str] | None = None,
        about: About = About.PLACE,
    ) -> "Topic":
        """From a user's words, in lists or between commas. "box" becomes "in the box"."""
        named, things = _entries(people, "people", MAX_PEOPLE), _entries(thing, "thing", 1)
        for name in named:
            if passage.first(name) is None:
                raise TomvizError(f"The passage doesn't mention {name}. Spell them as it does.")
        answers = _entries(places, "places", MAX_PLACES)
        if about is About.PLACE:
            answers = tuple(dict.fromkeys(_as_place(passage, own) for own in answers))
        return cls(named, "".join(map(_with_article, things)), answers, about)

    def check_whole(self) -> None:
        answers = {About.CONTENTS: "things that may be in it", About.STATE: "states"}
        lacks = {
            "the people": not self.people,
            "the thing": not self.thing,
            f"two or more {answers.get(self.about, 'places')}": len(self.places) < 2,
        }
        if missing := [name for name, is_missing in lacks.items() if is_missing]:
            raise TomvizError(
                f"tomviz can't propose {listed(missing, 'or')} from this passage. Name them "
                "yourself."
            )

    @property
    def verb(self) -> str:
        return "are" if lexicon.is_plural(self.thing.rpartition(" ")[2]) else "is"

    def question(self, story: str, person: str | None) -> Question:
        """What that person believes after the story, or with none, what is true."""
        thing, verb, either = self.thing, self.verb, listed(self.places, "or")
        match self.about:
            case About.PLACE:
                believed = f"Where does {person} think {thing} {verb}?"
                true, stem = f"Where {verb} {thing} now?", ""
            case About.CONTENTS:
                believed = f"What does {person} think is in {thing}?"
                true, stem = f"What is really in {thing}?", ""
            case About.STATE:
                believed = f"Does {person} believe {thing} {verb} {either}?"
                true = f"{verb.title()} {thing} {either} now?"
                stem = f"{person} believes " * bool(person) + f"{thing} {verb} "
        return asking(story, believed if person else true, [stem + own for own in self.places])


def asking(story: str, question: str, answers: Iterable[str]) -> Question:
    return Question(f"{story}\n\n{question}", tuple(f"{capital(a)}." for a in answers), whole=True)


def chances(client: Client, questions: Sequence[Question]) -> list[np.ndarray]:
    """Each answer's share. It takes one request, in which what they have in common is read once."""
    prompts = [own for own in client.encode(questions) if own]
    found = client.forward(Forward([Input(own.ids, own.continuations) for own in prompts]))
    return [np.exp(p.scores(own.logprobs[0])) for p, own in zip(prompts, found, strict=True)]


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]


def _entries(given: str | Iterable[str] | None, name: str, most: int) -> tuple[str, ...]:
    parts = given.split(",") if isinstance(given, str) else list(given or ())
    if not all(isinstance(own, str) and len(own.strip()) <= MAX_CHARACTERS for own in parts):
        raise TomvizError(f"Give the {name} in words, with up to {MAX_CHARACTERS} letters each.")
    if len(entries := tuple(dict.fromkeys(filter(None, map(tidy, parts))))) > most:
        raise TomvizError(f"Give at most {most} {name}, and not {len(entries)}.")
    return entries


def _with_article(words: str) -> str:
    first, _, rest = words.partition(" ")
    if first.lower() in lexicon.DETERMINERS:
        return f"{first.lower()} {rest}".strip()
    return words if first[0].isupper() else f"the {words}"


def _as_place(passage: Passage, words: str) -> str:
    """With the preposition that the passage gives it, unless it has its own or needs none."""
    first, _, rest = words.partition(" ")
    if rest and first.lower() in LOCATING | lexicon.PREPOSITIONS | {"next"}:
        return f"{first.lower()} {rest}"
    if words in ("upstairs", "downstairs", "inside", "outside", "indoors", "outdoors"):
        return words
    place = _with_article(words)
    return next((own.places[0] for own in phrases_in(passage) if str(own) == place), f"in {place}")
