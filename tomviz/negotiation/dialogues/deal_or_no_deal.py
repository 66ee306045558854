"""Deal or No Deal's text (Lewis et al. 2017), with a dialogue and its values on each line."""

import re

from tomviz.data.tables import MAX_TITLE_LINES, tidy
from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.dialogue import Dialogue, Turn
from tomviz.negotiation.scenarios.builtin import DEAL_OR_NO_DEAL
from tomviz.negotiation.scenarios.scenario import Order

_SPEAKER = re.compile(r"\b(YOU|THEM) ?:", re.IGNORECASE)
_STOCK = re.compile(r"\b\d{1,3}(?: \d{1,3}){5}\b")  # each item's count, and then its value


def dialogues_in(text: str) -> list[Dialogue] | None:
    """None for any other text. A line in which nobody says anything is left out."""
    lines = text.split("\n")
    if not any("<eos>" in line and _SPEAKER.search(line) for line in lines[:MAX_TITLE_LINES]):
        return None
    found = (_dialogue(n, tidy(line)) for n, line in enumerate(lines, 1) if _SPEAKER.search(line))
    return [dialogue for dialogue in found if dialogue.turns]


def _dialogue(number: int, line: str) -> Dialogue:
    before, *pieces = _SPEAKER.split(line)
    if "<selection>" not in line and "</dialogue>" not in line:
        raise TomvizError(f"Line {number}: the dialogue has no end. Keep each on one line.")
    names = [name.capitalize() for name in pieces[::2]]
    texts = [re.split("<eos>|<selection>|</dialogue>", piece)[0].strip() for piece in pieces[1::2]]
    step = 1 if names[0] == "You" else -1
    first, second = ("The player", "The partner")[::step]
    turns = (
        Turn(int(name != names[0]), text) for name, text in zip(names, texts, strict=True) if text
    )
    own, other = (_order(piece) for piece in (before, pieces[-1].rpartition("=")[2][1:])[::step])
    return Dialogue(
        f"line-{number}",
        tuple(turns),
        (first, second),
        DEAL_OR_NO_DEAL,
        priorities=(own, other) if own and other else None,
    )


def _order(text: str) -> Order | None:
    """By the value of one unit. Two items of the same value have no order."""
    values = [int(value) for stock in _STOCK.findall(text)[-1:] for value in stock.split()[1::2]]
    if len(set(values)) < len(DEAL_OR_NO_DEAL.items):
        return None
    ranked = sorted(zip(values, DEAL_OR_NO_DEAL.items, strict=True), reverse=True)
    return tuple(item for _, item in ranked)
