"""How well a negotiator hears 300 turns, which a model wrote and labelled without seeing it.

Run it as `python benchmarks/hearing.py [MODEL]`. Nothing may be tuned on these turns.
"""

import json
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from tomviz.cli.output import loaded
from tomviz.core.intervals import rate
from tomviz.engine.protocol import Dtype, ModelSpec
from tomviz.negotiation.agent.cast import DEFAULT_SPEAKER
from tomviz.negotiation.agent.ears import Ears
from tomviz.negotiation.agent.exchanges import Act, Kind
from tomviz.negotiation.agent.hearing import Standing, act_of
from tomviz.negotiation.agent.script import Scene
from tomviz.negotiation.scenarios.builtin import BARGAIN
from tomviz.negotiation.scenarios.definitions import find_scenario
from tomviz.negotiation.scenarios.game import Counts, game_of

_HERE = Path(__file__).parent
_ACTS = {Kind.IMPOSSIBLE: Kind.OFFER}


def read_turns() -> list[tuple[dict[str, Any], Scene, Standing]]:
    turns = []
    for row in map(json.loads, (_HERE / "blind" / "turns.jsonl").read_text("utf-8").splitlines()):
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
    true, is_accepted = (
        Act(Kind.OFFER, _counts(row["takes"], scene)),
        act.kind is Kind.ACCEPT and act.sure,
    )
    table = standing.table or (None,) * len(true.takes or ())
    return {
        "scenario": row["scenario"],
        "style": row["style"],
        "act": row["act"],
        "right": _ACTS.get(act.kind, act.kind) == row["act"],
        "exact": true.takes
        and bool(act.takes)
        and act.filled_from(table) == true.filled_from(table),
        "closes": is_accepted,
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


def _counts(by_item: dict[str, int] | None, scene: Scene) -> Counts | None:
    return tuple(map(by_item.get, scene.scenario.items or ["price"])) if by_item else None


def main(model: str = DEFAULT_SPEAKER) -> None:
    turns = read_turns()
    with loaded(ModelSpec(model, Dtype.BFLOAT16)) as client:
        labels = Ears.of(client).labels([scene for _, scene, _ in turns])
    rows = pd.DataFrame(
        marked(row, scene, standing, act_of(label, scene, standing))
        for (row, scene, standing), label in zip(turns, labels, strict=True)
    )
    report(rows)
    rows["all right"] = rows["right"] & rows["exact"].ne(False)
    bands = rows.groupby(pd.cut(rows["confidence"], [-1, 0.6, 0.8, 0.95, 1]), observed=True)
    print(bands[["confidence", "all right"]].mean().assign(n=bands.size()).round(2))


if __name__ == "__main__":
    main(*sys.argv[1:])
