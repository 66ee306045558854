"""What a concept's report shows, as tables and sentences."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from tomviz.artifacts.kinds.concept import Concept, Fitting
from tomviz.concepts.testing import EDITS
from tomviz.errors import TomvizError
from tomviz.intervals import Estimate, briefly, mean


class Report:
    def __init__(self, concept: Concept) -> None:
        if not concept.manifest.fitting:
            raise TomvizError(f"{concept.manifest.name} wasn't fitted on pairs, so has no report.")
        self.fitting: Fitting = concept.manifest.fitting
        self.pairs, self.probes, self.doses, self.replies = concept.frames.values()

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
        texts = self.replies.pivot(index="prompt", columns="edit", values="text")
        titled = texts[list(EDITS)].rename(columns=EDITS)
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
        lead, shifts = mean(spread["steered"] - spread["random"]), spread[list(EDITS)[1:]].mean()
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
        return [*self.fitting.notes, self.on_reading, self.on_steering, self.on_fluency]
