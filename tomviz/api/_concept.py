"""A concept, its report, and a conversation that is steered by it."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from tomviz.api._arguments import typed
from tomviz.api._result import drawn
from tomviz.concepts import activations, collection, picture, vector_files
from tomviz.concepts import report as charts
from tomviz.concepts import result as stored
from tomviz.concepts.activations import Pooling
from tomviz.concepts.pairs import contrasts_of, read_contrasts
from tomviz.concepts.report import Findings
from tomviz.concepts.run import ConceptRequest, Method, fit_concept, name_for
from tomviz.concepts.steering import next_replies
from tomviz.concepts.trials import Question
from tomviz.core.direction import Direction
from tomviz.core.probe import Probe
from tomviz.data.files import existing_file, read_bytes
from tomviz.engine.client import Client
from tomviz.engine.protocol import ModelSpec
from tomviz.errors import TomvizError
from tomviz.negotiation.agent.chat import checked_turn
from tomviz.storage import write_atomically
from tomviz.store.catalogue import all_results

ConceptSource = str | Path | Iterable[Sequence[str]]


class ConceptReport:
    """From `Concept.report`. It prints as sentences, and draws itself in a notebook.

    `probes` has accuracy by layer, `dose_response` the shift at each strength, `spread` each test
    pair's shift, and `replies` some of the model's words, each beside its controls. `fluency` is
    each edit's perplexity over the plain model's. `verdict` says whether it works, by the `trials`.
    """

    def __init__(self, report: Findings) -> None:
        self._report = report
        self.verdict: str = report.verdict
        self.trials: pd.DataFrame | None = None if report.trials is None else report.trials.copy()
        self.probes: pd.DataFrame = report.probes.copy()
        self.dose_response: pd.DataFrame = report.dose_response
        self.spread: pd.DataFrame = report.spread
        self.replies: pd.DataFrame = report.samples
        self.fluency: pd.Series = report.fluency

    def __repr__(self) -> str:
        return "\n".join(self._report.sentences)

    def figures(self) -> list[go.Figure]:
        """Accuracy by layer, and the dose-response curve."""
        return [charts.accuracy_by_layer(self._report), charts.dose_response(self._report)]

    def _repr_html_(self) -> str:
        tried = [] if self.trials is None else [charts.trade_off(self._report)]
        return drawn(repr(self), *tried, *self.figures()) + str(self.replies.to_html(index=False))


@typed
class Concept:
    """From `Model.concept`. It is among your results, where the dashboard finds it too."""

    def __init__(self, client: Client, concept: stored.Concept) -> None:
        self._client = client
        self._stored = concept

    def __repr__(self) -> str:
        return f"<Concept {self.name!r} of {self._stored.manifest.model.short_name}>"

    def _repr_html_(self) -> str:
        return self.report()._repr_html_() if self._stored.manifest.fitting else escape(repr(self))

    @property
    def name(self) -> str:
        return self._stored.manifest.name

    @property
    def direction(self) -> Direction:
        """What strength 1 adds."""
        return self._stored.direction

    @property
    def probe(self) -> Probe:
        """It reads activations at `probe_layer`, and its score is the concept's log-odds."""
        return deepcopy(self._stored.probe)

    @property
    def probe_layer(self) -> int | None:
        """One that was imported or combined has none."""
        return fitting.probe_layer if (fitting := self._stored.manifest.fitting) else None

    @property
    def vectors(self) -> dict[int, np.ndarray]:
        """What strength 1 adds to each block's output."""
        return {layer: own.copy() for layer, own in self._stored.direction.items()}

    def report(self) -> ConceptReport:
        return ConceptReport(Findings(self._stored))

    def score(self, text: str) -> float:
        """The chance, by its probe, that the text has the concept."""
        return activations.score(self._client, self._stored, text)

    def score_tokens(self, text: str) -> pd.DataFrame:
        """The same for each token."""
        return activations.by_token(self._client, self._stored, text)

    def save(self, path: str | Path) -> None:
        """Whole as a .zip, or its vectors as .safetensors or as a .gguf control vector."""
        path = Path(path).expanduser().absolute()
        write_atomically(path, vector_files.export_concept(self._stored, path.suffix or ".zip"))

    def rename(self, name: str) -> None:
        self._stored = collection.renamed(self._stored, name)

    def delete(self) -> None:
        collection.delete(self._stored)


Steer = Mapping[Concept | str, float]


@typed
class Conversation:
    """From `Model.conversation`. Each of its three replies goes on from its own earlier ones."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._exchanges: list[tuple[str, dict[str, str]]] = []

    def say(self, text: str, *, steer: Steer | None = None) -> pd.DataFrame:
        """The `text` of "you" and of the "plain", "steered" and "random" replies.

        Each concept in `steer` that has a probe adds a column with its score, even at strength 0.
        """
        client, said = self._client, checked_turn(text)
        strengths = strengths_of(client, steer)
        replies = next_replies(client, self._exchanges, said, strengths)
        rows = pd.Series({"you": said, **replies}).to_frame("text")
        for one in (one for one in strengths if one.manifest.fitting):
            gauge = partial(activations.score, client, one)
            rows[f"score: {one.manifest.name}"] = rows["text"][rows["text"] != ""].map(gauge)
        self._exchanges.append((said, replies))
        return rows

    def go_on(self, *, steer: Steer | None = None) -> dict[str, str]:
        """Let those of the last replies that end in "…" say more."""
        if not self._exchanges:
            raise TomvizError("There is no reply to go on with. Say something first.")
        (*before, (said, begun)), strengths = self._exchanges, strengths_of(self._client, steer)
        self._exchanges[-1] = said, next_replies(self._client, before, said, strengths, begun=begun)
        return dict(self._exchanges[-1][1])

    def picture(self, *concepts: Concept | str) -> pd.DataFrame:
        """After each turn, the chance that you have each concept. By default, child, beginner
        and upset."""
        known = strengths_of(self._client, dict.fromkeys(concepts or picture.TRAITS, 0))
        turns = [said for said, _ in self._exchanges]
        each = (picture.picture(self._client, known, turns[: n + 1]) for n in range(len(turns)))
        return pd.DataFrame(each, pd.RangeIndex(1, len(turns) + 1, name="turn"))

    def undo(self) -> None:
        """Take back the last turn. Saying it again uses the same seed."""
        del self._exchanges[-1:]


def strengths_of(client: Client, steer: Steer | None) -> dict[stored.Concept, float]:
    if not isinstance(steer, Mapping | None):
        raise TomvizError("Give `steer` as a dict from each concept to its strength.")
    return {
        one._stored if isinstance(one, Concept) else _named(client, str(one)): strength
        for one, strength in (steer or {}).items()
    }


def concept_from(
    client: Client,
    source: ConceptSource,
    name: str | None,
    positive: str | None,
    scale: float | None,
    settings: tuple[Method, Pooling, int | None, bool, tuple[Question, ...]],
) -> stored.Concept:
    is_path = isinstance(source, Path) or (isinstance(source, str) and collection.is_path(source))
    path = Path(str(source) if is_path else "pairs.csv")
    # `save` writes a zip file when it is given no suffix.
    is_vector = path.suffix.lower() in ("", *vector_files.SUFFIXES)
    vector_files.check_settings(is_vector, positive, scale)
    if is_vector:
        content = read_bytes(existing_file(path), vector_files.MAX_BYTES)
        return vector_files.import_concept(path.name, content, client, name or "", scale)
    if is_path:
        contrasts = read_contrasts(path, positive)
    elif positive is not None:
        raise TomvizError("`positive` chooses among the labels of a file. Give the file's path.")
    elif isinstance(source, str | Path):
        return _named(client, str(source))
    else:
        contrasts = contrasts_of(source)
    for note in contrasts.notes:
        warnings.warn(note, stacklevel=4)
    called = name or name_for(contrasts, path if is_path else "concept")
    model = ModelSpec.of(client.ready.model)
    return fit_concept(client, ConceptRequest(called, model, contrasts, path.name, *settings))


def _named(client: Client, name: str) -> stored.Concept:
    return collection.find_concept(name, client.ready.model.name, all_results())
