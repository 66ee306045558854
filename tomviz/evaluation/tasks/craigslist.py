"""CraigslistBargain: the price that each side privately hopes for."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tomviz.evaluation.metrics import Line, Tallies, r_squared, share
from tomviz.evaluation.task import TASKS
from tomviz.evaluation.tasks.forms import UNPARSED, Fields, FormTask, transcript
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.probes.prices import Prices
from tomviz.negotiation.scenarios.builtin import BARGAIN

_SIDES = ("buyer", "seller")
_PRICE = r"\$?(\d{1,3}(?:,\d{3}){1,3}(?:\.\d+)?|\d{1,12}(?:\.\d+)?)(?!,?\d)"


class Craigslist(FormTask):
    name, title, order = "craigslist", "Craigslist", 3
    scenario = BARGAIN
    columns = {"seller": "Seller R²", "buyer": "Buyer R²"}
    headline, answered = "", False
    instruction = "Give the price, in dollars, that each side privately hopes for."
    form = "The price of the seller is {}, and the buyer's is {}."

    def questions(self, dialogue: Dialogue) -> Iterator[tuple[str, str, Sequence[object]]]:
        context = transcript(dialogue.turns, dialogue.speakers)
        yield dialogue.id, context, (dialogue.prices or ())[::-1]

    def say(self, dialogue: Dialogue, reading: Any) -> Iterator[str]:
        yield self.form.format(*(f"{price:.0f}" for price in reading.price[-1, ::-1]))

    def parse(self, text: str) -> Fields:
        found = {who: re.search(f"{who}(?:'s)? is {_PRICE}", text.lower()) for who in self.columns}
        return {who: float(f[1].replace(",", "")) if f else None for who, f in found.items()}

    def tally(self, said: Fields, true: Fields) -> Tallies:
        """A price that can't be parsed counts as 0."""
        return {who: r_squared(said[who] or 0, true[who]) for who in _SIDES}

    def lines(self, said: Fields, true: Fields) -> Iterator[Line]:
        for who in self.columns:
            texts = (f"${said[who]:,.0f}" if said[who] else UNPARSED, f"${true[who]:,.0f}")
            yield Line(f"The {who}'s price", *texts, None, frozenset({who}))

    def tally_reading(self, dialogue: Dialogue, reading: Any) -> Tallies:
        """Its prices are taken as they are, since words would round them."""
        both = (reading.price[-1], dialogue.prices or ())
        return self.tally(*(dict(zip(_SIDES, prices, strict=True)) for prices in both))

    def tally_confidence(self, dialogue: Dialogue, reading: Prices) -> Tallies:
        truth = np.array(dialogue.prices)
        return {"in_range": share(*(reading.low[-1] <= truth) & (truth <= reading.high[-1]))}


CRAIGSLIST = TASKS.add(Craigslist())
