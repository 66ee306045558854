"""Activation patching: putting one prompt's activations into another's pass, a place at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tomviz.core.sites import Edit, Index, Part, Replace, Site, random_like
from tomviz.core.text import Text, shared_length
from tomviz.errors import TomvizError

PARTS = {"layer": Part.RESIDUAL, "head": Part.HEAD, "mlp": Part.MLP}
LEAST_GAP = 1e-3
"""In log-odds. A share of less would be rounding error."""

Tokens = Index | str
Read = Callable[[Text, Site], np.ndarray]
LogOdds = Callable[[Sequence[Sequence[Edit]]], np.ndarray]
"""One prompt's log-odds of an answer, [2, variants]: unedited, and under each variant."""


@dataclass(frozen=True)
class Span:
    """Some of the target's tokens, and for each the source's token that is patched into it."""

    target: list[int]
    source: list[int]


@dataclass(frozen=True, eq=False)
class Patched:
    """`source` and `target` are each prompt's log-odds of the first answer over the second.

    `table` has a row for each place, with the `log_odds` once it is patched. `moved` is the share
    of the gap that this closes, and `noise` is the same for a random change of the patch's size.
    """

    by: str
    last_token: int
    source: float
    target: float
    table: pd.DataFrame


def patch(
    source: Text,
    target: Text,
    spans: Sequence[Span],
    layers: Sequence[int],
    by: str,
    read: Read,
    log_odds: Callable[[Text], LogOdds],
) -> Patched:
    """Each span at each layer, or by "head" each head at all the spans together."""
    given, own = (float(log_odds(text)([()])[0, 0]) for text in (source, target))
    if abs(gap := given - own) < LEAST_GAP:
        raise TomvizError(
            f"Both prompts give the first answer log-odds of {own:+.2f} over the second, so there "
            "is no gap for a patch to close."
        )
    found = read(source, Site(layers, [at for one in spans for at in one.source], part=PARTS[by]))
    rows, patches = list[dict[str, object]](), []
    for layer, activations in zip(layers, found, strict=True):
        site = Site(layer, [at for one in spans for at in one.target], part=PARTS[by])
        if by == "head":
            patches += (each := _head_by_head(site, activations))
            rows += [{"layer": layer, "head": head} for head in range(len(each))]
        else:
            pieces = np.split(activations, np.cumsum([len(span.target) for span in spans])[:-1])
            for span, piece in zip(spans, pieces, strict=True):
                rows.append({"layer": layer, **_described(span, source, target)})
                patches.append(Replace(replace(site, tokens=span.target), piece))
    shifts, noise = moved_beside_noise(log_odds(target), patches)
    table = pd.DataFrame(rows).assign(log_odds=own + shifts, moved=shifts / gap, noise=noise / gap)
    return Patched(by, len(target.ids) - 1, given, own, table)


def _head_by_head(site: Site, activations: np.ndarray) -> list[Replace]:
    """A patch for each of one layer's heads, from `activations`, [tokens, heads, head width]."""
    heads = range(activations.shape[1])
    return [Replace(replace(site, heads=head), activations[:, [head]]) for head in heads]


def moved(log_odds: LogOdds, edits: Sequence[Edit]) -> np.ndarray:
    """How far each edit alone moves the log-odds."""
    before, after = log_odds([[edit] for edit in edits])
    return after - before


def moved_beside_noise(log_odds: LogOdds, patches: Sequence[Replace]) -> list[np.ndarray]:
    return np.split(moved(log_odds, [*patches, *map(noise_like, patches)]), 2)


def estimated_beside_noise(gradients: np.ndarray, changes: np.ndarray) -> np.ndarray:
    """To first order, how far each change moves the log-odds, and then noise of its size."""
    return np.vecdot(gradients, [changes, random_like(changes, seed=0)]).astype(float)


def noise_like(patch: Replace) -> Edit:
    """Its control, which is the same whichever other places are patched."""
    site = patch.site
    place = (site.layers, site.tokens, *(() if site.heads is None else [site.heads]))
    return patch.control([int(np.asarray(own).flat[0]) for own in place])


def paired(source: Sequence[int], target: Sequence[int]) -> list[int]:
    """The source's token for each of the target's, from the end. Any left over take its first."""
    return [source[max(at, -len(source))] for at in range(-len(target), 0)]


def by_token(source: Text, target: Text, tokens: Tokens | None = None) -> list[Span]:
    """A span for each of the target's `tokens`, by default all from its first difference on.

    The start that the prompts share is paired token by token, and the rest from the end.
    """
    shared = shared_length(source.ids[:-1], target.ids[:-1])
    rests = (range(shared, len(text.ids)) for text in (source, target))
    sources = [*range(shared), *paired(*rests)]
    chosen = target.positions(slice(shared, None) if tokens is None else tokens)
    return _checked([Span([at], [sources[at]]) for at in chosen])


def by_span(source: Text, target: Text, pairs: Sequence[tuple[Tokens, Tokens]]) -> list[Span]:
    """From the source's and the target's tokens of each. Within it they are paired from the end."""
    sides = [(source.positions(theirs), target.positions(own)) for theirs, own in pairs]
    return _checked([Span(own, paired(theirs, own) if theirs else []) for theirs, own in sides])


def _checked(spans: list[Span]) -> list[Span]:
    if not (spans and all(span.source for span in spans)):
        raise TomvizError("There is nothing to patch. Each span needs a token of both prompts.")
    tokens = [at for span in spans for at in span.target]
    if len(set(tokens)) < len(tokens):
        raise TomvizError("Two spans share a token of the target. Give each token once.")
    return spans


def _described(span: Span, source: Text, target: Text) -> dict[str, object]:
    theirs, own = source.tokens, target.tokens
    return {
        "position": span.target[0],
        "token": "".join(own[at] for at in span.target),
        "source_token": "".join(theirs[at] for at in dict.fromkeys(span.source)),
    }
