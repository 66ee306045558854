"""Results as JSON values and as lines of text."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from tomviz.artifacts.catalogue import Result
from tomviz.artifacts.kinds.accuracy import Accuracy
from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.kinds.benchmark_run import BenchmarkRun, Method
from tomviz.artifacts.kinds.comparison import Comparison
from tomviz.artifacts.kinds.latentqa import Adapter, Decoder
from tomviz.artifacts.kinds.recording import Recording
from tomviz.artifacts.kinds.scorecard import Scorecard
from tomviz.artifacts.kinds.study import ProjectionKind, Study
from tomviz.artifacts.lookup import AnyPart
from tomviz.evaluation.consistency.figures import scores_of
from tomviz.evaluation.judging import findings as wins
from tomviz.evaluation.negotiation import findings as scores
from tomviz.evaluation.scoring.forms import TRADERS
from tomviz.evaluation.scoring.sheet import Sheet
from tomviz.perspective.analysis import findings
from tomviz.perspective.analysis.answers import accuracies, by_condition, moves_with_percept
from tomviz.perspective.analysis.headline import headline
from tomviz.perspective.analysis.tables import (
    errors,
    layers_beating_mean_shift,
    layers_spelling_answer,
)
from tomviz.perspective.live import Curve

Report = tuple[Any, list[str]]


def of_result(result: Result) -> Report:
    match result:
        case Study():
            return of_study(result)
        case Accuracy():
            return of_accuracy(result)
        case Scorecard():
            return _of_scorecard(result)
        case Comparison():
            return _of_contest(result)
        case BenchmarkRun():
            return _of_attempt(result)
        case Recording(folder, manifest):
            summary = (
                f"{folder.name}: {manifest.flip.story.id}, and {len(manifest.exchanges)} exchanges"
            )
            return {"id": folder.name, "manifest": manifest}, [summary]
        case _:
            return _of_part(result)


def of_study(study: Study) -> Report:
    heads = {kind: headline(study, kind) for kind in ProjectionKind}
    main = heads[ProjectionKind.ANCHORED]
    value = {
        "id": study.id,
        "kept": len(study.kept),
        "net_flip": main.net_flip.value,
        "interval": [main.net_flip.low, main.net_flip.high],
        "layer": main.layer,
        "alpha": main.alpha,
        "manifest": study.manifest,
        "stories": study.stories["status"].value_counts().to_dict(),
        "accuracy": accuracies(study.stories, study.manifest.data.condition),
        "moves_with_percept": moves_with_percept(study.stories),
        "projections": heads,
        "layers_beating_mean_shift": {k: layers_beating_mean_shift(study, k) for k in heads},
        "layers_spelling_answer": layers_spelling_answer(study),
        "errors": errors(study).to_dict("records"),
    }
    lines = [f"{findings.title(study)} ({study.id})"]
    lines += [findings.on_readout(study), findings.on_answers(study)]
    for kind, head in heads.items():
        lines += ["", f"{kind.capitalize()} projection", findings.on_errors(study, kind)]
        lines += [findings.on_flips(head), findings.on_references(head)]
        lines += filter(None, [findings.on_pasting(study, head.layer)])
        lines += [f"  {findings.EFFECT_NAMES[e]:26}{flips}" for e, flips in head.flips.items()]
        lines += [f"  {'Off-choice after the edit':26}{head.off_choice}"]
    return value, lines


def of_accuracy(accuracy: Accuracy) -> Report:
    conditions = by_condition(accuracy)
    lines = [f"{accuracy.manifest.command} ({accuracy.manifest.readout} readout)"]
    for condition, rates in conditions.items():
        lines += [condition, *(f"  {name:14}{estimate}" for name, estimate in rates.items())]
    return {"manifest": accuracy.manifest, "conditions": conditions}, lines


def of_edits(curve: Curve, layer: int, alpha: float) -> Report:
    rows = {"unedited": curve.unedited, **curve.at(alpha)}
    edits = {
        name: {
            "p_noticed": float(np.exp(row["logp_noticed"])),
            "p_missed": float(np.exp(row["logp_missed"])),
            "flipped": bool(row["flipped"]),
            "top": row["top"],
        }
        for name, row in rows.items()
    }
    noticed, missed = curve.prompt.answer_texts
    lines = [
        f"{curve.prompt.stem} …  (layer {layer}, α = {alpha:g})",
        f"{'':24}{missed:>14}{noticed:>14}",
    ]
    lines += [
        f"{name:24}{e['p_missed']:14.1%}{e['p_noticed']:14.1%}{'  flipped' * e['flipped']}"
        for name, e in edits.items()
    ]
    return {"story": curve.unedited["story"], "layer": layer, "alpha": alpha, "edits": edits}, lines


def of_sheet(sheet: Sheet) -> Report:
    """R² has four decimals and a percentage two, as in the papers' own records."""
    value: dict[str, object] = {}
    intervals, lines = {}, list(sheet.notes)
    for name, found in sheet.figures.items():
        places = 4 if name in TRADERS else 2
        figure, low, high = (round(x, places) for x in (found.value, found.low, found.high))
        value[name], intervals[name] = figure, {"low": low, "high": high, "n": found.n}
        lines += [f"{name:22}{figure:>8} (95% interval {low} to {high}, n = {found.n})"]
    unparsed = ", ".join(f"{name} ({count})" for name, count in sheet.unparsed.items())
    lines += [f"Missing or not parsed, and so wrong: {unparsed or 'nothing'}."]
    more = {"n": sheet.answers, "intervals": intervals, "unparsed": sheet.unparsed}
    return {**value, **more, "notes": sheet.notes}, lines


def _of_part(part: AnyPart) -> Report:
    name, manifest = part.folder.name, part.manifest
    value: dict[str, object] = {"id": name, "dialogues": len(manifest.trained_on)}
    lines = [f"{name}: from {value['dialogues']} dialogues"]
    if not isinstance(part, Adapter):
        layers = (
            part.manifest.recipe.dial_layers if isinstance(part, Agent) else part.manifest.layers
        )
        value["layers"] = layers
        lines[0] += f", at layers {list(layers)}"
    if isinstance(part, Agent | Decoder | Adapter):
        value["losses"] = losses = part.manifest.losses
        lines += [f"  loss {losses[0]:.2f} at first, and {losses[-1]:.2f} at the end"]
    return value | {"command": manifest.command}, lines


def _of_scorecard(card: Scorecard) -> Report:
    overall = scores.overall(card)
    own = overall[overall["method"].isin(["reader", "latentqa", "steered"])]
    own = own[own["versus"] == ""]
    value = {
        "id": card.folder.name,
        **dict(zip(own["metric"], own["value"], strict=True)),
        "manifest": card.manifest,
        "figures": _records(card.figures),
    }
    lines = [f"{card.manifest.command} ({card.folder.name}), with 95% intervals"]
    return value, lines + _listed(scores.table(card))


def _of_contest(contest: Comparison) -> Report:
    manifest, judge = contest.manifest, wins.judge_name(contest)
    value = {
        "id": contest.folder.name,
        "judge": judge,
        "manifest": manifest,
        "figures": _records(contest.figures),
        "validation": _records(contest.validation),
    }
    lines = [f"{manifest.command} ({contest.folder.name}), with 95% intervals"]
    lines += [wins.on_judge(contest), wins.LABEL_CAVEAT, wins.on_strengths(contest)]
    return value, lines + _listed(wins.overview(contest.figures, judge).astype(str))


def _of_attempt(attempt: BenchmarkRun) -> Report:
    manifest = attempt.manifest
    share = f"It answers {manifest.conversations} of the {manifest.out_of} test conversations."
    notes = (f"{manifest.command} ({attempt.folder.name})", share, *manifest.notes)
    sheet = Sheet(len(attempt.responses), scores_of(attempt), Counter(manifest.unparsed), notes)
    value, lines = of_sheet(sheet)
    for group in attempt.figures["group"].unique():
        if gain := scores_of(attempt, group, Method.WORDS).get("all"):
            own = scores_of(attempt, group)["all"].value
            interval = f"{gain.value:+.1f} ({gain.low:.1f} to {gain.high:.1f}, n = {gain.n})"
            lines += [f"ALL, {group}: {own:.1f}. Paired difference from words alone: {interval}"]
    more = {"id": attempt.folder.name, "manifest": manifest, "figures": _records(attempt.figures)}
    return value | more, lines


def _records(table: pd.DataFrame) -> list[Any]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _listed(table: pd.DataFrame) -> list[str]:
    width, lines = max(map(len, table.columns)) + 2, []
    for title, row in table.iterrows():
        lines += [str(title), *(f"  {name:{width}}{cell}" for name, cell in row.items() if cell)]
    return lines
