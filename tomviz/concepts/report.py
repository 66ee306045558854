"""What a concept's report shows, as tables, sentences and figures."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from tomviz.concepts.result import Concept, Fitting
from tomviz.concepts.steering import TESTED_EDITS
from tomviz.core import style
from tomviz.core.intervals import Estimate, briefly, mean, rate
from tomviz.core.probe import METHODS
from tomviz.errors import TomvizError
from tomviz.store.report import Report, Summary, estimates_of, listed, records

MEASURES = {"shows": "Shows the concept", "answers": "Answers the question", "both": "Does both"}

_VERDICTS = ((0.6, "It works."), (0.3, "It partly works."), (-1, "It doesn't work well."))
_LINES = ((style.MAIN, "solid"), (style.CONTROL, "dot"), (style.OTHER, "dash"))


class Findings:
    def __init__(self, concept: Concept) -> None:
        if not concept.manifest.fitting:
            raise TomvizError(f"{concept.manifest.name} wasn't fitted on pairs, so has no report.")
        self.fitting: Fitting = concept.manifest.fitting
        self.pairs, self.probes, self.doses, self.replies, *_ = concept.frames.values()
        self.trials = concept.trials

    @property
    def trade_off(self) -> pd.DataFrame:
        """For each edit and strength, how often replies show it, answer, and do both readably."""
        assert self.trials is not None
        rows = self.trials.assign(shows=self.trials["shows"] > 0.5)
        rows["both"] = rows["shows"] & rows["answers"] & rows["reads"]
        named = {
            (edit, strength, measure): rate(own[measure])
            for (edit, strength), own in rows.groupby(["edit", "strength"], sort=False)
            for measure in MEASURES
        }
        return estimates_of(named, "edit", "strength", "measure")

    @property
    def verdict(self) -> str:
        if self.trials is None:
            return "It was fitted before replies were tested. Fit it again for a verdict."
        rows = self.trade_off.query("strength == 1 and measure == 'both'").set_index("edit")
        steered, random, prompted = (rows["value"][own] for own in list(TESTED_EDITS)[1:])
        asked, lead = int(rows["n"].iloc[0]), steered - random
        verdict = next(words for least, words in _VERDICTS if lead >= least)
        return (
            f"{verdict} Of {asked} steered replies, {steered * asked:.0f} show the concept and "
            f"still answer the question. A random push of the same size gets {random * asked:.0f}, "
            f"and asking the model in words gets {prompted * asked:.0f}. That is by its own "
            "probe, so read the replies too."
        )

    @property
    def dose_response(self) -> pd.DataFrame:
        """The mean shift toward the positive text, for each edit and strength."""
        groups = self.doses.groupby(["edit", "strength"], sort=False)["shift"]
        return pd.DataFrame(
            {"edit": edit, "strength": strength, **asdict(mean(own))}
            for (edit, strength), own in groups
        )

    @property
    def spread(self) -> pd.DataFrame:
        """Each test pair's shift at strength 1, those that move the wrong way first."""
        shifts = self.doses.query("strength == 1").pivot(
            index="pair", columns="edit", values="shift"
        )
        texts = self.pairs.drop(columns="split")
        return shifts[["steered", "random", "prompted"]].join(texts).sort_values("steered")

    @property
    def fluency(self) -> pd.Series:
        """Each edit's replies' perplexity to the plain model, as a multiple of its own replies'."""
        totals = self.replies.groupby("edit", sort=False)[["nats", "tokens"]].sum()
        perplexity = np.exp(totals["nats"] / totals["tokens"].clip(lower=1))
        return perplexity / perplexity["plain"]

    @property
    def samples(self) -> pd.DataFrame:
        """The replies to the first three prompts."""
        rows = self.replies if self.trials is None else self.trials.query("strength in (0, 1)")
        texts = rows.pivot(index="prompt", columns="edit", values="text")
        texts = texts.loc[rows["prompt"].unique()[:3]]
        titled = texts[list(TESTED_EDITS)].rename(columns=TESTED_EDITS)
        return titled.rename_axis(index="Prompt", columns=None).reset_index()

    @property
    def on_reading(self) -> str:
        layer = self.fitting.probe_layer
        rows = self.probes[self.probes["layer"] == layer].itertuples()
        right = {row.method: briefly(Estimate.in_row(row)) for row in rows}
        return (
            f"At layer {layer}, the probe labels {right['probe']} of held-out texts rightly. With "
            f"shuffled labels it gets {right['shuffled']}, and the words alone {right['words']}."
        )

    @property
    def on_steering(self) -> str:
        spread = self.spread
        lead, shifts = (
            mean(spread["steered"] - spread["random"]),
            spread[list(TESTED_EDITS)[1:]].mean(),
        )
        return (
            f"At layer {self.fitting.layer}, the vector {lead.against(0)} a random direction on "
            f"{lead.n} test pairs. It shifts them toward the positive text by "
            f"{shifts['steered']:z.2f} nats a token, against {shifts['random']:z.2f}, and "
            f"prompting by {shifts['prompted']:z.2f}. "
            f"Pairs that move the wrong way: {(spread['steered'] < 0).sum()}."
        )

    @property
    def on_fluency(self) -> str:
        cost = self.fluency
        return (
            f"To the plain model, the steered replies have {cost['steered']:.1f} times the "
            f"perplexity of its own, the random direction's {cost['random']:.1f}, and the prompted "
            f"ones {cost['prompted']:.1f}. Any change of manner raises this, as bad grammar does."
        )

    @property
    def sentences(self) -> list[str]:
        notes = self.fitting.notes
        return [self.verdict, *notes, self.on_reading, self.on_steering, self.on_fluency]


def accuracy_by_layer(report: Findings) -> go.Figure:
    figure = go.Figure()
    for (method, title), look in zip(METHODS.items(), _LINES, strict=True):
        own = report.probes[report.probes["method"] == method]
        _add_line(figure, own, "layer", title, look, ".0%")
    figure.update_yaxes(title="Held-out texts labelled rightly", tickformat=".0%", range=[0, 1.03])
    return style.finish(figure.update_xaxes(title="Layer"), 320)


def dose_response(report: Findings) -> go.Figure:
    """Prompting has no strength, so it is a level line."""
    figure, rows = go.Figure(), report.dose_response
    unedited = pd.DataFrame([{"strength": 0, "value": 0, "low": 0, "high": 0, "n": rows["n"][0]}])
    ends = [rows["strength"].min(), rows["strength"].max()]
    for edit, look in zip(list(TESTED_EDITS)[1:], _LINES, strict=True):
        own = rows[rows["edit"] == edit]
        own = (
            own.iloc[[0, 0]].assign(strength=ends) if len(own) == 1 else pd.concat([own, unedited])
        )
        _add_line(figure, own.sort_values("strength"), "strength", TESTED_EDITS[edit], look, "z.2f")
    figure.update_yaxes(title="Shift to the positive, in nats a token")
    return style.finish(figure.update_xaxes(title="Strength", dtick=1), 320)


def trade_off(report: Findings) -> go.Figure:
    """The plain reply is strength 0 of both pushes, and prompting is a level line."""
    titles = list(MEASURES.items())[:2]
    figure = make_subplots(cols=2, shared_yaxes=True, subplot_titles=[own for _, own in titles])
    for column, (measure, _) in enumerate(titles, 1):
        rows = report.trade_off.loc[lambda own, wanted=measure: own["measure"] == wanted]
        for edit, (colour, dash) in zip(list(TESTED_EDITS)[1:], _LINES, strict=True):
            own = rows[rows["edit"].isin(["plain", edit])]
            if edit == "prompted":
                own = own.iloc[[1, 1]].assign(strength=[0, rows["strength"].max()])
            line = go.Scatter(
                x=own["strength"].tolist(),
                y=own["value"].tolist(),
                name=TESTED_EDITS[edit],
                showlegend=column == 1,
                mode="lines",
                line={"color": colour, "dash": dash, "width": 2.5},
                hovertext=style.described(own, ".0%"),
                hoverinfo="name+text",
            )
            figure.add_trace(line, 1, column)
    figure.update_xaxes(title="Strength", dtick=0.5).update_annotations(font_size=14)
    figure.update_yaxes(tickformat=".0%", range=[-0.03, 1.03])
    return style.finish(figure, 250).update_layout(legend_y=1.2, margin_t=56)


def _add_line(
    figure: go.Figure, rows: pd.DataFrame, x: str, title: str, look: tuple[str, str], spec: str
) -> None:
    figure.add_trace(style.band(rows[x], rows, look[0]))
    figure.add_scatter(
        x=rows[x].tolist(),
        y=rows["value"].tolist(),
        name=title,
        mode="lines",
        line={"color": look[0], "dash": look[1]},
        hovertext=style.described(rows, spec),
        hoverinfo="x+text",
    )


class ConceptReport(Report[Concept]):
    def summary(self) -> Summary:
        concept = self.result
        manifest, layers = concept.manifest, list(concept.direction)
        value = {"id": concept.id, "manifest": manifest, "layers": layers}
        lines = [f"{manifest.name}, for {manifest.model.short_name} ({concept.id})"]
        if not manifest.fitting:
            return value, [*lines, f"It adds to layers {', '.join(map(str, layers))}."]
        report = Findings(concept)
        tables = {"probes": report.probes, "dose_response": report.dose_response}
        tables |= {"spread": report.spread, "replies": report.replies}
        tables |= {} if report.trials is None else {"trials": report.trials}
        value |= {name: records(own) for name, own in tables.items()}
        verdict, *others = report.sentences
        return value, [*lines, verdict, *listed(report.samples.set_index("Prompt")), *others]

    @property
    def estimates(self) -> pd.DataFrame | None:
        return Findings(self.result).dose_response if self.result.manifest.fitting else None

    def figures(self) -> dict[str, go.Figure]:
        if not self.result.manifest.fitting:
            return {}
        own = Findings(self.result)
        tried = {} if own.trials is None else {own.verdict: trade_off(own)}
        return tried | {own.on_reading: accuracy_by_layer(own), own.on_steering: dose_response(own)}
