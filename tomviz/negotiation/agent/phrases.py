"""The wordings that a negotiator is taught, whose plainest stand in where it can't be relied on."""

import tomllib
from collections.abc import Callable, Sequence
from functools import cache
from operator import itemgetter
from pathlib import Path

from tomviz.core.text import listed
from tomviz.negotiation.agent.script import MINE, YOURS, Fact, Outline
from tomviz.negotiation.scenarios.game import Counts, Game, Share

Choose = Callable[[Sequence[str]], str]


def phrase(part: str, is_priced: bool, choose: Choose = itemgetter(0), **blanks: str) -> str:
    wording = choose(wordings_of(part, is_priced))
    return wording.format(terms=choose(wordings_of("terms", is_priced)), **blanks)


def wordings_of(part: str, is_priced: bool) -> list[str]:
    items, price = _wordings()["items"], _wordings()["price"]
    return (items | price if is_priced else items).get(part, [""])


def draft(outline: Outline, is_priced: bool) -> str:
    """A reply's fact and step in the plainest words, with no reaction and no reason."""
    fact, (item, *_) = outline.fact, outline.about or ("",)
    if fact in (Fact.MOST, Fact.WORTH):
        told = outline.story or (f"I need {item} most." if item else "I think it's worth it.")
    else:
        told = phrase(fact or "", is_priced, item=item, order=ranked(outline.about))
    return f"{told} {phrase(outline.step, is_priced)}".strip()


def filled(reply: str, game: Game, user_takes: Counts | None) -> str:
    """With the amounts in place of their slots."""
    if user_takes is None:
        return reply
    mine, yours = (in_part(game, own) for own in (game.turned(user_takes), user_takes))
    return reply.replace(MINE, mine).replace(YOURS, yours)


def in_part(game: Game, counts: Counts) -> str:
    """A share whose open items go unsaid."""
    if None not in counts:
        return game.in_words(Share(tuple(count or 0 for count in counts)))
    held = zip(game.scenario.issues, counts, strict=True)
    return listed([issue.counted(count) for issue, count in held if count is not None])


def ranked(order: Sequence[str]) -> str:
    return ", then ".join(order)


@cache
def _wordings() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(Path(__file__).with_name("wordings.toml").read_text("utf-8"))
