"""A row's figures on one benchmark, whether published or ours, and the items that they count."""

import math
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from tomviz.core.intervals import Estimate
from tomviz.errors import TomvizError
from tomviz.evaluation.marks import marked, scores_of
from tomviz.evaluation.method import METHODS
from tomviz.evaluation.metrics import CONTROL, MAIN, Item, in_percent
from tomviz.evaluation.result import METHOD_TITLES, NO_MODEL, BenchmarkRun, Scorecard
from tomviz.evaluation.task import Benchmark, Response, checksum
from tomviz.negotiation.dialogues.dialogue import Split
from tomviz.negotiation.latentqa.trainer import layers_for
from tomviz.store.catalogue import ranked

OURS, PAPER = "tomviz", "Jafari et al."
_PUBLISHED = Path(__file__).with_name("published.toml")
_HUMAN_SOURCES = {"fantom": "Kim et al.", "negotiationtom": "Chan et al."}
_PUBLISHED_N = {"casino": 100, "craigslist": 667, "negotiationtom": 711}
_DEPTHS = ("shallow", "middle", "deep")
_BASELINES = ("words", "median")
_UNLAYERED = ("reader", "reader-shuffled", "latentqa-other", "latentqa-none", *_BASELINES)
_CAVEATS = {
    "reader": "Our probes pool many tokens at three layers, unlike the paper's.",
    "latentqa": "One small decoder reads every depth, after a far shorter training.",
}
_SWAPPED = "Its own outputs for the deep 3B decoder have seller and buyer the other way round."
_HUMAN = "The benchmark's authors measured people, and not on this test split."
_SMALL_TRAINING = "It learned from Craigslist's validation split, not its training split."


@dataclass(frozen=True)
class Origin:
    """Where a row's items are: a benchmark run's `group`, or a scorecard's method of that name."""

    result: BenchmarkRun | Scorecard
    group: str = MAIN
    layer: int | None = None

    def rows_in(self, table: pd.DataFrame) -> pd.DataFrame:
        """The method's own, in a scorecard's figures or replies."""
        at_layer = table["layer"].isna() if self.layer is None else table["layer"] == self.layer
        return table[at_layer & (table["method"] == self.group)]

    @property
    def has_items(self) -> bool:
        return isinstance(self.result, BenchmarkRun) or self.result.replies is not None

    def items(self, task: Benchmark) -> Sequence[Item]:
        """The stored answers, marked again with the dataset joined back in."""
        result, command = self.result, self.result.manifest.command
        if isinstance(result, BenchmarkRun):
            cases = task.answered_by(dict.fromkeys(result.responses["id"]))
            if checksum(cases) != result.manifest.checksum:
                raise TomvizError(
                    f"These answers are to other questions of {task.title} than the ones here. "
                    f"To answer yours, run `{command}`."
                )
            return marked(task, cases, result.responses)[self.group]
        if result.replies is None:
            raise TomvizError(f"This result holds totals only. For its items, run `{command}`.")
        said = {row.id: Response(row.response) for row in self.rows_in(result.replies).itertuples()}
        return [item for case in task.cases() for item in task.mark(case, said)]


@dataclass(frozen=True)
class Entry:
    """A published figure is a bare number, since none came with an interval."""

    task: Benchmark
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

    @property
    def headline(self) -> float:
        return self.value(self.task.headline) or 0.0

    def value(self, metric: str) -> float | None:
        found = self.scores.get(metric)
        return found.value if isinstance(found, Estimate) else found


def entries(task: Benchmark, results: Sequence[object]) -> list[Entry]:
    """Ours, each from the fullest and then the newest of its results, and then the published ones.

    A baseline is fitted again on each method's training data, and its best fit is the one shown.
    """
    own = _of_runs(task, results) if task.answered else _of_scorecards(task, results)
    best: dict[str, Entry] = {}
    for entry in sorted(own, key=_merit, reverse=True):
        best.setdefault(entry.name, entry)
    return [*sorted(best.values(), key=_place), *_published(task)]


def _title(method: str, *details: str) -> str:
    title = METHODS[method].title if method in METHODS else METHOD_TITLES.get(method, method)
    return ", ".join(filter(None, [title, *details]))


def _merit(entry: Entry) -> tuple[int, float]:
    return entry.n or 0, entry.headline if entry.model == NO_MODEL else 0.0


def _place(entry: Entry) -> tuple[object, ...]:
    depth = next((i for i, name in enumerate(_DEPTHS) if f", {name}" in entry.method), len(_DEPTHS))
    return entry.model == NO_MODEL, entry.model, entry.is_control, depth, entry.method


def _published(task: Benchmark) -> Iterator[Entry]:
    """The figures that Jafari et al. print. Only Table 1's rows have a depth."""
    table = tomllib.loads(_PUBLISHED.read_text("utf-8")).get(task.name, {})
    for model, method, depth, values in table.get("rows", ()):
        named = zip(table["metrics"], values, strict=True)
        scores = {metric: value for metric, value in named if not math.isnan(value)}
        if method == "human":
            yield Entry(task, model, "Human", _HUMAN_SOURCES[task.name], None, scores, (_HUMAN,))
        else:
            n, notes = _PUBLISHED_N.get(task.name), (_SWAPPED,) * (task.name == "craigslist")
            yield Entry(task, model, _title(method, depth), PAPER, n, scores, notes)


def _of_runs(task: Benchmark, results: Iterable[object]) -> Iterator[Entry]:
    for run in ranked(BenchmarkRun, among=results, where=lambda r: r.manifest.task == task.name):
        manifest, notes = run.manifest, run.manifest.notes
        if manifest.conversations < manifest.out_of:
            share = f"{manifest.conversations} of the {manifest.out_of} test conversations"
            notes = (f"A seeded subset: {share}.", *notes)
        for group, detail in ((MAIN, ""), (CONTROL, "accessible control")):
            if scores := scores_of(run, group):
                row = (manifest.system, _title(manifest.method, detail), OURS, scores["all"].n)
                yield Entry(task, *row, scores, notes, Origin(run, group), group == CONTROL)


def _of_scorecards(task: Benchmark, results: Iterable[object]) -> Iterator[Entry]:
    cards = ranked(Scorecard, among=results, where=lambda card: card.manifest.task == task.name)
    for card in (card for card in cards if card.manifest.split == Split.TEST):
        rows = card.figures
        decoded = rows.loc[rows["method"] == "latentqa", "layer"].dropna().unique().tolist()
        layers = decoded or layers_for(card.manifest.model, None, light=False)
        depths = _DEPTHS if len(layers) == len(_DEPTHS) else [f"layer {at}" for at in layers]
        for layer, depth in zip(layers, depths, strict=True):
            yield _scored(task, card, "latentqa" if decoded else "paper", layer, depth)
        yield from (_scored(task, card, m) for m in _UNLAYERED if m in set(rows["method"]))


def _scored(
    task: Benchmark, card: Scorecard, method: str, layer: int | None = None, depth: str = ""
) -> Entry:
    origin, n, whole = Origin(card, method, layer), card.manifest.n, _PUBLISHED_N[task.name]
    rows = origin.rows_in(card.figures[card.figures["versus"] == ""])
    scores = {row.metric: Estimate.in_row(row) for row in rows.itertuples()}
    notes = [_CAVEATS[method]] if method in _CAVEATS else []
    if task.name == "craigslist":
        notes.append(_SMALL_TRAINING)
    else:
        scores = {metric: in_percent(found) for metric, found in scores.items()}
    if n < whole:
        notes.append(f"Only the first {n} of {task.title}'s {whole} test dialogues.")
    model = NO_MODEL if method in _BASELINES else card.manifest.model.short_name
    return Entry(
        task, model, _title(method, depth), OURS, n, scores, (*notes,), origin, "-" in method
    )
