"""A row's figures on one benchmark, whether published or ours."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from tomviz.artifacts.kinds.benchmark_run import NO_MODEL, BenchmarkRun, Method
from tomviz.artifacts.kinds.scorecard import Scorecard, Task
from tomviz.data.dialogues import Split
from tomviz.data.published import published
from tomviz.evaluation.consistency import request
from tomviz.evaluation.consistency.figures import scores_of
from tomviz.evaluation.consistency.labels import METHODS, TASKS
from tomviz.evaluation.consistency.marking import CONTROL, MAIN
from tomviz.evaluation.scoring.sheet import in_percent
from tomviz.intervals import Estimate
from tomviz.training.decoder import layers_for

OURS, PAPER = "tomviz", "Jafari et al."
_HUMAN_SOURCES = {Task.FANTOM: "Kim et al.", Task.NEGOTIATIONTOM: "Chan et al."}
_PUBLISHED_N = {Task.CASINO: 100, Task.CRAIGSLIST: 667, Task.NEGOTIATIONTOM: 711}
_DEPTHS = ("shallow", "middle", "deep")
_BASELINES = ("words", "median")
_UNLAYERED = ("reader", "reader-shuffled", "latentqa-other", "latentqa-none", *_BASELINES)
_CAVEATS = {
    "reader": "The reader pools many tokens at three layers, and isn't the paper's probe.",
    "latentqa": "One small decoder reads every depth, after a far shorter training.",
}
_SWAPPED = "Its own outputs for the deep 3B decoder have seller and buyer the other way round."
_HUMAN = "The benchmark's authors measured people, and not on this test split."
_SMALL_TRAINING = "It learned from Craigslist's validation split, not its training split."


@dataclass(frozen=True)
class Origin:
    """Where a row's items are: an attempt's `group`, or a scorecard's method of that name."""

    result: BenchmarkRun | Scorecard
    group: str = MAIN
    layer: int | None = None

    def rows_in(self, table: pd.DataFrame) -> pd.DataFrame:
        """The method's own, in a scorecard's figures or replies."""
        at_layer = table["layer"].isna() if self.layer is None else table["layer"] == self.layer
        return table[at_layer & (table["method"] == self.group)]


@dataclass(frozen=True)
class Entry:
    """A published figure is a bare number, since none came with an interval."""

    task: Task
    model: str
    method: str
    source: str
    n: int | None
    scores: Mapping[str, Estimate | float]
    notes: tuple[str, ...] = ()
    origin: Origin | None = None
    is_control: bool = False

    @property
    def name(self) -> str:
        return f"{self.model} · {self.method}"

    def value(self, metric: str) -> float | None:
        found = self.scores.get(metric)
        return found.value if isinstance(found, Estimate) else found


def entries(task: Task, results: Sequence[object]) -> list[Entry]:
    """Ours, the fullest of each, and then the published ones."""
    own = _attempts(task, results) if task in request.TASKS else _scorecards(task, results)
    fullest = {(entry.model, entry.method): entry for entry in sorted(own, key=lambda e: e.n or 0)}
    ordered = sorted(fullest.values(), key=lambda e: (e.model == NO_MODEL, e.model, _place(e)))
    return [*ordered, *_published(task)]


def _place(entry: Entry) -> tuple[bool, int, str]:
    depth = next((i for i, name in enumerate(_DEPTHS) if f", {name}" in entry.method), len(_DEPTHS))
    return entry.is_control, depth, entry.method


def _published(task: Task) -> Iterator[Entry]:
    for row in published(task):
        method = ", ".join(filter(None, [METHODS[row.method], row.depth]))
        if row.method == "human":
            yield Entry(task, row.model, method, _HUMAN_SOURCES[task], None, row.figures, (_HUMAN,))
        else:
            notes = (_SWAPPED,) if task is Task.CRAIGSLIST else ()
            yield Entry(task, row.model, method, PAPER, _PUBLISHED_N.get(task), row.figures, notes)


def _attempts(task: Task, results: Iterable[object]) -> Iterator[Entry]:
    for result in results:
        if not isinstance(result, BenchmarkRun) or result.manifest.task is not task:
            continue
        manifest, notes = result.manifest, result.manifest.notes
        if manifest.conversations < manifest.out_of:
            share = f"{manifest.conversations} of the {manifest.out_of} test conversations"
            notes = (f"A seeded subset: {share}.", *notes)
        for group, suffix in ((MAIN, ""), (CONTROL, ", accessible control")):
            if scores := scores_of(result, group):
                row = (manifest.system, METHODS[manifest.method] + suffix, OURS, scores["all"].n)
                origin = Origin(result, group)
                yield Entry(task, *row, scores, notes, origin, group == CONTROL)


def _scorecards(task: Task, results: Iterable[object]) -> Iterator[Entry]:
    cards = [r for r in results if isinstance(r, Scorecard) and r.manifest.task is task]
    # Of two equally large ones the later is kept, so those with items come last.
    cards.sort(key=lambda card: card.replies is not None)
    for card in (card for card in cards if card.manifest.split == Split.TEST):
        rows = card.figures
        decoded = rows.loc[rows["method"] == Method.LATENTQA, "layer"].dropna().unique().tolist()
        layers = decoded or layers_for(card.manifest.model, None)
        depths = _DEPTHS if len(layers) == len(_DEPTHS) else [f"layer {at}" for at in layers]
        for layer, depth in zip(layers, depths, strict=True):
            yield _scored(Origin(card, Method.LATENTQA if decoded else "paper", layer), depth)
        yield from (_scored(Origin(card, m)) for m in _UNLAYERED if m in set(rows["method"]))


def _scored(origin: Origin, depth: str = "") -> Entry:
    card, method = origin.result, origin.group
    assert isinstance(card, Scorecard)
    task, n, rows = card.manifest.task, card.manifest.n, origin.rows_in(card.figures)
    own = rows[rows["versus"] == ""]
    scores = {r.metric: Estimate(r.value, r.low, r.high, r.n) for r in own.itertuples()}
    notes = [_CAVEATS[method]] if method in _CAVEATS else []
    if task is Task.CRAIGSLIST:
        notes.append(_SMALL_TRAINING)
    else:
        scores = {metric: in_percent(found) for metric, found in scores.items()}
    if n < _PUBLISHED_N[task]:
        notes.append(f"Only the first {n} of {TASKS[task]}'s {_PUBLISHED_N[task]} test dialogues.")
    model = NO_MODEL if method in _BASELINES else card.manifest.model.short_name
    name = ", ".join(filter(None, [METHODS[method], depth]))
    return Entry(task, model, name, OURS, n, scores, tuple(notes), origin, "-" in method)
