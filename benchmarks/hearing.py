"""How well a negotiator hears 300 turns, which a model wrote and labelled without seeing it.

Another 140 are acceptances, and turns that only look like them, to see which close a deal.
Run it as `python benchmarks/hearing.py [MODEL]`. Nothing may be tuned on these turns.
"""

import json
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from tomviz.cli.output import loaded
from tomviz.core.intervals import rate
from tomviz.engine.protocol import DEFAULT_SPEAKER, Dtype, ModelSpec
from tomviz.negotiation.agent.ears import Ears
from tomviz.negotiation.agent.exchanges import Act, Kind
from tomviz.negotiation.agent.hearing import Standing, act_of
from tomviz.negotiation.agent.script import Scene
from tomviz.negotiation.scenarios.builtin import BARGAIN
from tomviz.negotiation.scenarios.definitions import find_scenario
from tomviz.negotiation.scenarios.game import Counts, game_of

_HERE = Path(__file__).parent
_ACTS = {Kind.IMPOSSIBLE: Kind.OFFER}


def read_turns(name: str) -> list[tuple[dict[str, Any], Scene, Standing]]:
    turns = []
    for row in map(json.loads, (_HERE / "blind" / name).read_text("utf-8").splitlines()):
        own = str(_HERE / "blind" / "scenario.toml")
        scenario = find_scenario(own if row["scenario"] == "own" else row["scenario"])
        scene = Scene(
            scenario, BARGAIN.listings[0] if scenario.is_priced else None, row["agent"], row["turn"]
        )
        table = _counts(row["table"], scene)
        last = Act(Kind.OFFER, game_of(scenario).turned(table)) if table else None
        turns.append((row, scene, Standing(last, table)))
    return turns


def marked(row: dict[str, Any], scene: Scene, standing: Standing, act: Act) -> dict[str, object]:
    """An offer is `exact` if it leaves the same on the table. Any item that it skips stays put."""
    true = Act(Kind.OFFER, _counts(row["takes"], scene))
    table = standing.table or (None,) * len(true.takes or ())
    return {
        "scenario": row["scenario"],
        "style": row["style"],
        "act": row["act"],
        "right": _ACTS.get(act.kind, act.kind) == row["act"],
        "exact": true.takes
        and bool(act.takes)
        and act.filled_from(table) == true.filled_from(table),
        "closes": _closes(act),
        "sure": act.sure,
        "confidence": act.confidence,
    }


def report(rows: pd.DataFrame) -> None:
    offers, accepts = rows[rows["act"] == "offer"], rows["act"] == "accept"
    print(f"The right act: {rate(rows['right'])}")
    for column in ("scenario", "style", "act"):
        print(*(f"  {name}: {rate(own['right'])}" for name, own in rows.groupby(column)), sep="\n")
    print(f"Offers that are exact: {rate(offers['exact'])}")
    print(f"  wrong, and not asked about: {rate(~offers['exact'].astype(bool) & offers['sure'])}")
    print(f"Deals closed wrongly: {rows['closes'][~accepts].sum()} of {(~accepts).sum()}")
    print(f"Acceptances that close at once: {rate(rows['closes'][accepts])}")


def _closes(act: Act) -> bool:
    return act.kind is Kind.ACCEPT and act.sure


def _counts(by_item: dict[str, int] | None, scene: Scene) -> Counts | None:
    return tuple(map(by_item.get, scene.scenario.items or ["price"])) if by_item else None


def heard(ears: Ears, name: str) -> list[tuple[dict[str, Any], Scene, Standing, Act]]:
    turns = read_turns(name)
    labels = ears.labels([scene for _, scene, _ in turns])
    return [(*turn, act_of(label, *turn[1:])) for turn, label in zip(turns, labels, strict=True)]


def main(model: str = DEFAULT_SPEAKER) -> None:
    with loaded(ModelSpec(model, Dtype.BFLOAT16)) as client:
        alike, turns = (heard(Ears.of(client), own) for own in ("consent.jsonl", "turns.jsonl"))
    for accepts, title in ((True, "Acceptances"), (False, "Look-alikes")):
        own = [(row["turn"], _closes(act)) for row, *_, act in alike if row["accepts"] == accepts]
        print(f"{title} that close a deal: {rate([closes for _, closes in own])}")
    print(*(f"  {said}" for said, closes in own if closes), sep="\n")
    rows = pd.DataFrame(marked(*turn) for turn in turns)
    report(rows)
    rows["all right"] = rows["right"] & rows["exact"].ne(False)
    bands = rows.groupby(pd.cut(rows["confidence"], [-1, 0.6, 0.8, 0.95, 1]), observed=True)
    print(bands[["confidence", "all right"]].mean().assign(n=bands.size()).round(2))


if __name__ == "__main__":
    main(*sys.argv[1:])
