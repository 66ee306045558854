"""The second stage of teaching, which dwells on hearing offers, and on turns from whole games.

An offer's label is the longest, and a slip in one costs most. Here it often comes with an aside.
"""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle

from tomviz.negotiation.teaching.curriculum import Case, Lesson, cases, hearing_of, lessons
from tomviz.negotiation.teaching.rows import Material, Row, read_revision, with_games

_TURNS_A_LESSON = 9
_REPEATS = 4  # of each row that only this stage has
_OTHER_ROWS, _PUBLISHED_ROWS = 0.12, 0.5  # the shares of them that are kept
_ASIDES, _UNCHANGED = 0.2, 0.35
_DECIDES = re.compile(r"\b(me|you|who|pay|deal|yes|maybe|no|bye)\b")
_CHANGES_SOME = re.compile(r"(?!.*\b(rest|each|deal)\b).*\b(me|you) ")


def revision(material: Material, held_out: Sequence[Row], seed: int) -> Iterator[Lesson]:
    """Without end. Every sixth lesson is of the first stage's kind, so that it keeps its voice."""
    whole = with_games(material)
    games = lessons(whole, material.rows, seed, drills_from=0)
    hearing = _hearing(whole, {*map(id, held_out)}, random.Random(seed))
    usual = lessons(material, held_out, seed + 2, drills_from=0)
    return (next(own) for own in cycle([games, hearing, games, hearing, games, usual]))


def _hearing(material: Material, left_out: set[int], draws: random.Random) -> Iterator[Lesson]:
    more, unchanged = read_revision()
    material = replace(
        material,
        about_items=material.about_items + more.about_items * _REPEATS,
        about_prices=material.about_prices + more.about_prices * _REPEATS,
        about_either=material.about_either + more.about_either * _REPEATS,
    )
    remarks = (row for row in material.about_either if (row.when, row.label) == ("any", "chat"))
    asides = [row.said for row in remarks if id(row) not in left_out and 20 < len(row.said) < 70]

    def wanted(row: Row) -> bool:
        share = 1 if _DECIDES.search(row.label) else _OTHER_ROWS
        return id(row) not in left_out and draws.random() < share * (
            _PUBLISHED_ROWS if row.source else 1
        )

    def varied(case: Case) -> Case:
        said, label = case.scene.said, case.row.label
        is_counter = case.standing.table and _CHANGES_SOME.match(label) and not case.row.source
        if is_counter and draws.random() < _UNCHANGED:
            said = f"{said.rstrip('.?!')}, {draws.choice(unchanged)}"
        if _DECIDES.search(label) and len(said) < 100 and draws.random() < _ASIDES:
            aside, link = (
                draws.choice(asides).rstrip("."),
                draws.choice([". ", ". Anyway, ", ", but "]),
            )
            said = draws.choices([f"{aside}{link}{said}", f"{said.rstrip('.')}. {aside}"], [3, 1])[
                0
            ]
        return replace(case, scene=replace(case.scene, said=said))

    while True:
        every = [hearing_of(varied(case)) for case in cases(material, draws, wanted)]
        starts = range(0, len(every), _TURNS_A_LESSON)
        yield from (
            tuple(every[at : at + _TURNS_A_LESSON]) for at in draws.sample(starts, len(starts))
        )
