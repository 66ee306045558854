"""Studies, accuracy runs and live edits, as commands print them."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from tomviz.artifacts.kinds.accuracy import Accuracy
from tomviz.artifacts.kinds.study import Study
from tomviz.perspective.analysis import accuracy, comparison, findings
from tomviz.perspective.analysis.answers import accuracies, moves_with_percept
from tomviz.perspective.analysis.headline import headline, opening_story
from tomviz.perspective.analysis.tables import (
    errors,
    layers_beating_mean_shift,
    layers_spelling_answer,
)
from tomviz.perspective.live import Curve
from tomviz.perspective.outcomes import with_outcomes
from tomviz.reports.summary import Summary, check_usable, exported_tables, records, summarise


@summarise.register
def of_study(study: Study) -> Summary:
    heads = {kind: headline(study, kind) for kind in study.projections}
    main = heads[study.projections[0]]
    value = {
        "id": study.id,
        "kept": len(study.kept),
        "net_flip": main.net_flip.value,
        "interval": [main.net_flip.low, main.net_flip.high],
        "layer": main.layer,
        "alpha": main.alpha,
        "manifest": study.manifest,
        "stories": study.stories["status"].value_counts().to_dict(),
        "accuracy": accuracies(study.stories),
        "moves_with_percept": moves_with_percept(study.stories),
        "projections": heads,
        "missing_controls": [own.name for own in findings.missing_controls(study)],
        "layers_beating_mean_shift": {k: layers_beating_mean_shift(study, k) for k in heads},
        "layers_spelling_answer": layers_spelling_answer(study),
        "errors": errors(study).to_dict("records"),
    }
    lines = [f"{findings.title(study)} ({study.id})"]
    lines += [findings.on_readout(study), findings.on_answers(study)]
    for kind, head in heads.items():
        lines += ["", f"{kind.capitalize()} projection", findings.on_errors(study, kind)]
        lines += [findings.on_flips(head), findings.on_references(head)]
        lines += [findings.on_choice(study, kind), findings.on_target(study, kind)]
        cautions = findings.on_other_story(study, kind), findings.on_pasting(study, head.layer)
        lines += filter(None, cautions)
        lines += [f"  {head.labels[e]:33} {flips}" for e, flips in head.flips.items()]
        lines += [f"  {'Off-choice after the edit':34}{head.off_choice}"]
    return value, lines


@summarise.register
def of_accuracy(run: Accuracy, by: Sequence[str] = ()) -> Summary:
    value = {"id": run.id, "manifest": run.manifest, "conditions": accuracy.by_condition(run)}
    return value | {"groups": records(accuracy.rates(run, by))}, accuracy.lines(run, by)


def of_comparison(studies: Sequence[Study], kind: str) -> Summary:
    depths, pairs = comparison.by_depth(studies, kind), comparison.paired(studies, kind)
    value = {"by_depth": records(depths), "paired": records(pairs)}
    lines = [*comparison.on_controls(studies), *comparison.on_pairs(studies, kind)]
    return value | {"shared": comparison.shared_stories(studies)}, lines


def of_edits(curve: Curve, layer: int, alpha: float) -> Summary:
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
    noticed, missed = curve.prompt.answer_texts[:2]
    lines = [
        f"{curve.prompt.stem} …  (layer {layer}, α = {alpha:g})",
        f"{'':24}{missed:>14}{noticed:>14}",
    ]
    lines += [
        f"{name:24}{e['p_missed']:14.1%}{e['p_noticed']:14.1%}{'  flipped' * e['flipped']}"
        for name, e in edits.items()
    ]
    return {"story": curve.unedited["story"], "layer": layer, "alpha": alpha, "edits": edits}, lines


@exported_tables.register
def _study_tables(study: Study) -> Mapping[str, pd.DataFrame]:
    edits = with_outcomes(study.edits).merge(study.kept[["story", "fold", *study.own_columns]])
    chances = {f"p_{one}": np.exp(edits.pop(f"logp_{one}")) for one in ("noticed", "missed")}
    return {"edits": edits.assign(**chances), "stories": study.stories, "fits": study.fits}


@check_usable.register
def _check_study(study: Study) -> None:
    findings.on_answers(study), findings.on_readout(study)
    for kind in study.projections:
        opening_story(study, kind), findings.on_errors(study, kind)
    for layer in study.stored_layers:
        study.pairs(layer)
