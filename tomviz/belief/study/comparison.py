"""Studies side by side: by relative depth, and paired on the stories that they share."""

from collections.abc import Sequence

import pandas as pd

from tomviz.belief.result import BOTH
from tomviz.belief.stories.sources import NAMED
from tomviz.belief.study.estimates import both_right, flip_rate_at, headline, held_out_flips
from tomviz.belief.study.findings import on_missing_controls, title
from tomviz.belief.study.result import NET, OTHER_STORY, RANDOM, Study
from tomviz.core.intervals import Estimate, briefly, net_rate, percent, rate, resampled
from tomviz.errors import TomvizError

MEASURES = {BOTH: "Both endings right", "net": "Net flips"}


def checked(studies: Sequence[Study]) -> Sequence[Study]:
    if not 2 <= len({study.id for study in studies}) == len(studies):
        raise TomvizError("Name two or more different studies to compare.")
    return studies


def names_of(studies: Sequence[Study]) -> list[str]:
    """Each one's title and readout, and the end of its id where two would be alike."""
    names = [f"{title(study)} · {study.manifest.readout}" for study in studies]
    pairs = zip(names, studies, strict=True)
    return [f"{name} ({study.id[-4:]})" if names.count(name) > 1 else name for name, study in pairs]


def overview(studies: Sequence[Study], kind: str) -> pd.DataFrame:
    """A row of text for each study."""
    rows = []
    for study in studies:
        head = headline(study, kind)
        flips = {
            effect.label: briefly(own) if (own := head.flips.get(effect.name)) else "not run"
            for effect in (NET, OTHER_STORY, RANDOM)
        }
        skill = {MEASURES[BOTH]: briefly(rate(both_right(study.stories)))}
        rows.append(skill | {"Stories edited": len(study.kept), "Layer": head.layer} | flips)
    return pd.DataFrame(rows, pd.Index(names_of(studies), name="Study"))


def by_depth(studies: Sequence[Study], kind: str, effect: str = NET.name) -> pd.DataFrame:
    """An effect's held-out flip rate at each layer. `depth` runs up to 1 at the model's last."""
    return pd.DataFrame(
        {"study": name, "layer": layer, "depth": (layer + 1) / study.manifest.model.n_layers}
        | vars(flip_rate_at(study, kind, layer, study.effects[effect]))
        for name, study in zip(names_of(studies), studies, strict=True)
        if effect in study.effects
        for layer in study.manifest.layers
    )


def shared_stories(studies: Sequence[Study]) -> list[str]:
    """Those that every one of the studies kept. Sets from different sources share none."""
    if len(set(map(_source, studies))) > 1:
        return []
    return sorted(set.intersection(*(set(study.kept["story"]) for study in studies)))


def paired(studies: Sequence[Study], kind: str) -> pd.DataFrame:
    """Each later study against the first, on the stories that both have. `value` is its lead."""
    first, rows = studies[0], []
    for name, study in zip(names_of(studies)[1:], studies[1:], strict=True):
        for measure in MEASURES if _source(study) == _source(first) else ():
            both = pd.concat([_each(s, measure, kind) for s in (study, first)], axis=1).dropna()
            if len(both):
                own, theirs = both.to_numpy(float).T
                lead = (net_rate if measure == BOTH else resampled)(own - theirs)
                means = {"own": own.mean(), "first": theirs.mean()}
                rows.append({"study": name, "measure": measure, **means, **vars(lead)})
    columns = ["study", "measure", "own", "first", "value", "low", "high", "n"]
    return pd.DataFrame(rows, columns=columns)


def on_pairs(studies: Sequence[Study], kind: str) -> list[str]:
    first = names_of(studies)[0]
    return [
        f"{MEASURES[row.measure]}: {row.study} has {percent(row.own)}, and "
        f"{Estimate.in_row(row).against(0)} {first}, which has {percent(row.first)}. The paired "
        f"difference is {Estimate.in_row(row)}."
        for row in paired(studies, kind).itertuples()
    ] or ["These studies share no stories with the first, so none of their figures can be paired."]


def on_controls(studies: Sequence[Study]) -> list[str]:
    """A caution for each study that lacks any."""
    cautions = zip(names_of(studies), map(on_missing_controls, studies), strict=True)
    return [f"{name}: {caution}" for name, caution in cautions if caution]


def _each(study: Study, measure: str, kind: str) -> pd.Series:
    return both_right(study.stories) if measure == BOTH else held_out_flips(study, kind)


def _source(study: Study) -> object:
    data = study.manifest.data
    return data.source if data.source in NAMED else data.checksum, data.condition
