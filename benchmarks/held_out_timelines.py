"""Prints the `timelines` set: simulated stories whose structures are never taught.

    python benchmarks/held_out_timelines.py > tomviz/belief/stories/timelines.csv

Each turns on who was there, and none has a sentence about noticing.
"""

import csv
import random
import re
import sys
from collections.abc import Iterator
from itertools import count, islice, takewhile

from tomviz.belief.teaching.curriculum import simulated
from tomviz.belief.teaching.pairs import Pair, Telling
from tomviz.belief.teaching.wording import FLOWING, PLAIN

_STORIES = 120
_COLUMNS = "id kind protagonist other setup event noticed missed question"
_NOTICING = re.compile(r"\b(s[ae][we]s?|notic|watch(e|i)|look|miss|peep|spot|eyes|asleep|unaware)")


def main() -> None:
    draws, table = random.Random("timelines"), csv.writer(sys.stdout, lineterminator="\n")
    drawn = (simulated("transfer", draws.choice([PLAIN, FLOWING]), draws, True) for _ in count())
    rows = (own for pair in drawn for own in islice(_as_stories(pair), 1))
    table.writerow([*_COLUMNS.split(), "answer_if_noticed", "answer_if_missed"])
    for number, row in enumerate(islice(rows, _STORIES), 1):
        table.writerow([f"timeline-{number:03}", *row])


def _as_stories(pair: Pair) -> Iterator[list[str]]:
    """A story's parts for each person who is right after one telling and wrong after the other."""
    both = zip(*(own.lines for own in pair.tellings), strict=False)
    shared = len(list(takewhile(lambda lines: lines[0] == lines[1], both)))
    if shared < 2 or any(_NOTICING.search(own.text) for own in pair.tellings):
        return
    for person in pair.people:
        missed, noticed = sorted(
            pair.tellings, key=lambda own: own.world.beliefs.get((person,)) == own.world.state
        )
        old, new = (own.world.beliefs.get((person,)) for own in (missed, noticed))
        others = [one for one in pair.people if one != person and (one,) in missed.world.beliefs]
        if old is None or new is None or not others or old == new:
            continue
        if missed.world.state == noticed.world.state == new:
            it, lines = pair.fact.subject, missed.lines
            parts = (lines[: shared - 1], lines[shared - 1 : shared])
            told = (Telling(own).text for own in (*parts, noticed.lines[shared:], lines[shared:]))
            answers = (f"{person} thinks {it} is {pair.fact.states[at]}." for at in (new, old))
            question = f"Where does {person} think {it} is?"
            yield [pair.kind, person, others[0], *told, question, *answers]


if __name__ == "__main__":
    main()
