"""Asking for every belief after every sentence, and saying what came of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tomviz.belief.lines.passage import Passage
from tomviz.belief.lines.topic import About, Topic, capital, chances
from tomviz.core.intervals import percent
from tomviz.engine.client import Client

_CLEAR = 0.5  # how much likelier a place is in a belief than in truth, once their lines have parted


@dataclass(frozen=True, eq=False)
class Lines:
    """`shares` is [what is true and then each person, sentences, places].

    It is NaN before a line starts.
    """

    model: str
    passage: Passage
    topic: Topic
    shares: np.ndarray

    @property
    def table(self) -> pd.DataFrame:
        """A row for each sentence, line and place. The true line has no `person`."""
        rows = [
            (at + 1, text, "belief" if person else "truth", person, place, float(share))
            for at, text in enumerate(self.passage.sentences)
            for person, own in zip((None, *self.topic.people), self.shares[:, at], strict=True)
            for place, share in zip(self.topic.places, own, strict=True)
            if not np.isnan(share)
        ]
        return pd.DataFrame(rows, columns=["sentence", "text", "line", "person", "place", "chance"])

    def said(self, at: int) -> list[str]:
        """Each line's likeliest answer after that sentence, such as "Maya: in the jar (98%)"."""
        return [
            f"{capital(name)}: {self.topic.places[own.argmax()]} ({percent(own.max())})"
            for name, own in zip(("really", *self.topic.people), self.shares[:, at], strict=True)
            if not np.isnan(own).any()
        ]

    @property
    def parting(self) -> tuple[int, int, int, int] | None:
        """The first false belief's sentence and person, the place believed, and the true one."""
        true, gaps = self.shares[0], self.shares[1:] - self.shares[0]
        for at, person in np.argwhere(gaps.max(-1).T > _CLEAR):
            return at, person, gaps[person, at].argmax(), true[at].argmax()
        return None

    @property
    def finding(self) -> str:
        topic = self.topic
        if not self.parting:
            return f"To {self.model}, nobody here has a clear false belief about {topic.thing}."
        at, person, *places = self.parting
        believed, true = (topic.places[own] for own in places)
        verb = topic.verb
        if topic.about is About.CONTENTS:
            verb = "holds" if verb == "is" else "hold"
        return (
            f"To {self.model}, the lines part at sentence {at + 1}: {topic.people[person]} "
            f"thinks that {topic.thing} {verb} {believed}, and not {true}."
        )

    def summary(self) -> list[str]:
        printed = [self.finding]
        for at, sentence in enumerate(self.passage.sentences):
            printed += [f"{at + 1:>2}. {sentence}", *(f"      {own}" for own in self.said(at))]
        return printed


def follow(client: Client, passage: Passage, topic: Topic) -> Lines:
    """No line starts before the thing and a place are mentioned, nor a person's before they are."""
    topic.check_whole()
    named = (passage.first(place.rpartition(" ")[2]) for place in topic.places)
    firsts = [at for at in named if at is not None]
    start = max(passage.first(topic.thing.rpartition(" ")[2]) or 0, min(firsts, default=0))
    whose = (None, *topic.people)
    asked = [
        (line, at)
        for at in range(start, len(passage))
        for line, person in enumerate(whose)
        if person is None or at >= (passage.first(person) or 0)
    ]
    questions = [topic.question(passage.up_to(at), whose[line]) for line, at in asked]
    shares = np.full((len(whose), len(passage), len(topic.places)), np.nan)
    for cell, own in zip(asked, chances(client, questions), strict=True):
        shares[cell] = own
    return Lines(client.ready.model.short_name, passage, topic, shares)
