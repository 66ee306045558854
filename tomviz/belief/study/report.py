"""What a study says for itself, and what takes its own stories along when it is exported."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tomviz.belief.result import StoryReport
from tomviz.belief.stories.reader import parse_stories
from tomviz.belief.stories.records import as_json
from tomviz.belief.stories.sources import keep_stories
from tomviz.belief.stories.story import StorySet
from tomviz.belief.study import comparison, findings, material
from tomviz.belief.study import figures as charts
from tomviz.belief.study.estimates import (
    Measure,
    accuracies,
    cell_stories,
    errors,
    headline,
    layers_beating_mean_shift,
    layers_spelling_answer,
    moves_with_percept,
    opening_story,
    with_outcomes,
)
from tomviz.belief.study.heatmap import heatmap, reach_of
from tomviz.belief.study.live import Curve
from tomviz.belief.study.result import NET, Study, whole_of
from tomviz.core.intervals import percent
from tomviz.store.report import Files, Summary, estimates_of, records

_STORIES, _REWRITES = "stories.json", "rewrites.json"
_ABOUT = (
    "In each story something changes while a character isn't looking, and the model is asked what "
    "they believe. One activation is then edited toward their view, and flipped answers are "
    "counted. The method is Aoki and Kawahara's, from Testing Simulation Theory in LLMs' Theory of "
    "Mind."
)


class StudyReport(StoryReport[Study]):
    @property
    def title(self) -> str:
        return findings.title(self.result)

    @property
    def introduction(self) -> list[str]:
        answers = findings.on_answers(whole_of(self.result))
        return [_ABOUT, findings.EDITS_EXPLAINED, answers, findings.on_readout(self.result)]

    def summary(self) -> Summary:
        study = self.result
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

    @property
    def tables(self) -> Mapping[str, pd.DataFrame]:
        study = self.result
        edits = with_outcomes(study.edits).merge(study.kept[["story", "fold", *study.own_columns]])
        chances = {f"p_{one}": np.exp(edits.pop(f"logp_{one}")) for one in ("noticed", "missed")}
        return {"edits": edits.assign(**chances), "stories": study.stories, "fits": study.fits}

    @property
    def estimates(self) -> pd.DataFrame:
        heads = {kind: headline(self.result, kind) for kind in self.result.projections}
        flips = {(kind, e): own for kind, head in heads.items() for e, own in head.flips.items()}
        return estimates_of(flips, "projection", "effect")

    def figures(self) -> dict[str, go.Figure]:
        study, drawn = self.result, dict[str, go.Figure]()
        for kind in study.projections:
            head, shown = headline(study, kind), (kind, NET, Measure.FLIPS)
            flips = f"{findings.on_flips(head)} {findings.on_pasting(study, head.layer)}"
            references = f"{findings.on_references(head)} {findings.on_other_story(study, kind)}"
            curve = findings.on_curve(study, kind, head.layer)
            own = {
                flips: heatmap(study, *shown, reach_of([study], *shown), (head.layer, head.alpha)),
                references: charts.headline_bars(head),
                curve: charts.flip_curves(study, kind, [head.layer]),
            }
            drawn |= {f"With the {kind} projection: {words}": one for words, one in own.items()}
        fits = " ".join(findings.on_errors(study, kind) for kind in study.projections)
        return drawn | {fits: charts.error_lines(study)}

    @property
    def listing(self) -> tuple[str, pd.DataFrame]:
        study, kind = self.result, self.result.projections[0]
        head, shares = headline(study, kind), ["before", "edited", "control"]
        rows = cell_stories(study, kind, head.layer, head.alpha)[["story", *shares, "flipped"]]
        rows = rows.assign(**{name: rows[name].map(percent) for name in shares})
        if questions := material.questions_of(whole_of(study)):
            rows.insert(1, "question", rows["story"].map(questions))
        setting = f"layer {head.layer} and α = {head.alpha:g}, with the {kind} projection"
        return f"The true-belief answer's share at {setting}", rows.rename(columns=str.capitalize)

    def check(self) -> None:
        study = self.result
        findings.on_answers(study), findings.on_readout(study)
        for kind in study.projections:
            opening_story(study, kind), findings.on_errors(study, kind)
        for layer in study.stored_layers:
            study.pairs(layer)

    def exported(self, files: Files) -> Files:
        study, files = self.result, super().exported(files)
        if study.is_private:
            stories = tuple(material.stories_of(study).values())
            files[_STORIES] = as_json(
                StorySet(study.source, study.manifest.data.condition, stories)
            )
        if rewrites := material.unusual_rewrites(study):
            files[_REWRITES] = rewrites
        return files

    def imported(self, files: Files) -> Files:
        """Its stories are kept anew. A path in someone else's manifest is never opened."""
        study, data, source = self.result, self.result.manifest.data, self.result.source
        stories, rewrites = files.pop(_STORIES, b""), files.pop(_REWRITES, None)
        if study.is_private:
            own = StorySet(source, data.condition, parse_stories(stories, data.condition))
            if [story.id for story in own.stories] != study.stories["story"].tolist():
                raise ValueError("these aren't the study's stories")
            if own.checksum != data.checksum:
                raise ValueError("the stories have changed")
            source = str(keep_stories(own))
        if rewrites:
            material.keep_rewrites(material.parse_rewrites(rewrites))
        return self.with_source(files, source)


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
