"""Seconds for each interactive feature by each way to it, at one size and at ten times that.

The API and the pages have their models loaded, and a command starts its own. A page is timed until
its script has ended, so with all else that it shows, and without a browser's drawing.
"""

import shutil
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count, cycle, islice, product
from pathlib import Path
from typing import Any

import pandas as pd

from tomviz import api
from tomviz.belief.stories.passages import sentences_of
from tomviz.belief.stories.sources import keep_stories
from tomviz.belief.stories.story import Condition, StorySet
from tomviz.belief.study.material import stories_of
from tomviz.belief.study.result import studies_of
from tomviz.concepts.result import Concept
from tomviz.engine.activation_cache import cache_folder
from tomviz.engine.protocol import ModelSpec
from tomviz.engine.subject import taught_if_any
from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.builtin import examples_of
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.storage import cache_dir
from tomviz.store.catalogue import all_results, is_shipped, ranked
from tomviz.store.result import Result

from .cells import Cell, drawn, in_dashboard, in_notebook, press
from .figures import Figure

_API, _COMMAND, _PAGE = "API", "Command", "Page"
_SECONDS = 680  # for all of it, as far as leaving out commands' and pages' larger inputs allows
_MOVES = (
    "Ann goes out.",
    "Ben moves the key to the drawer.",
    "Ann comes back.",
    "Ben goes out.",
    "Ann moves the key to the box.",
    "Ben comes back.",
)
_VERBS = "rain snow work help hurt last fit sell break melt burn fade"
_SAID = f"we are five and the nights are cold, so I need {CAMPSITE.items[-1]} most. And you?"
_QUESTION = "What does Ana want most?"

Way = Callable[[Cell, Any], object]


@dataclass(frozen=True)
class Feature:
    """`make` gives the input that each way is timed on. `small_only` ways can't take the larger."""

    name: str
    title: str
    size: int
    make: Callable[[Cell], object]
    api: Way
    command: Way
    page: Way
    is_taught: bool = False
    small_only: tuple[str, ...] = ()


def _kept(cell: Cell, stories: Sequence[api.Story]) -> str:
    marked = tuple(replace(own, setup=cell.marked(own.setup)) for own in stories)
    return str(keep_stories(StorySet("stories", Condition.FORWARD_BELIEF, marked)))


def _stories(cell: Cell) -> str:
    return _kept(cell, api.load_stories("builtin", limit=cell.size))


def _long_story(cell: Cell) -> str:
    """Other stories' sentences come before its own."""
    (story,) = api.load_stories("prose", limit=1)
    others = sentences_of(" ".join(own.setup for own in api.load_stories("builtin")))
    added = others[: cell.size - len(sentences_of(story.false_belief.story))]
    return _kept(cell, [replace(story, id="long", setup=" ".join([*added, story.setup]))])


def _passage(cell: Cell) -> str:
    moves = islice(cycle(_MOVES), cell.size - 1)
    return cell.marked(" ".join(["Ann puts the key in the box.", *moves]))


def _studied(cell: Cell) -> tuple[api.Study, list[api.Story]]:
    """Tune takes only a study's own stories, so each cell starts at another of them."""
    if not (studies := studies_of(all_results(), cell.spec.name)):
        raise TomvizError("The model has no study of the built-in stories.")
    stories = islice(cycle(stories_of(studies[0]).values()), cell.number, None)
    return api.open_study(studies[0].id), list(islice(stories, cell.size))


def _pairs(cell: Cell) -> Path:
    prompt, subjects = cell.marked("what happens?"), ("It", "This", "That", "One", "Mine")
    words = islice(product(subjects, _VERBS.split()), cell.size)
    rows = [(prompt, f"{it} might {verb}, I think.", f"{it} will {verb}.") for it, verb in words]
    return _table(cell, rows, ["prompt", "positive", "negative"])


def _steered(cell: Cell) -> tuple[str, str]:
    """A prompt whose reply should use all of its tokens, and a concept's id."""
    if not (concepts := ranked(Concept, cell.spec.name)):
        raise TomvizError("The model has no concept.")
    concept = max(concepts, key=lambda own: own.manifest.name == "warm")
    return cell.marked("a lighthouse goes dark. Write a long story about it."), concept.id


def _turns(cell: Cell) -> list[str]:
    return [cell.marked(f"at site {site}, {_SAID}") for site in range(cell.size)]


def _transcripts(cell: Cell, dialogues: int, turns: int) -> Path:
    texts = cycle(turn.text for own in examples_of(CAMPSITE) for turn in own.turns)
    rows = [
        (f"talk-{own}", ("Ana", "Bo")[turn % 2], text if turn else cell.marked(text))
        for (own, turn), text in zip(product(range(dialogues), range(turns)), texts, strict=False)
    ]
    return _table(cell, rows, ["dialogue", "speaker", "text"])


def _table(cell: Cell, rows: Sequence[Sequence[str]], columns: list[str]) -> Path:
    pd.DataFrame(rows, columns=columns).to_csv(
        path := cache_dir() / f"{cell.number}.csv", index=False
    )
    return path


def _upload(cell: Cell, path: str | Path, page: str, **link: str) -> Any:
    app = cell.open(page, None, **link)
    app.file_uploader[0].set_value((Path(path).name, Path(path).read_bytes(), ""))
    return drawn(app)


def _type_passage(cell: Cell, passage: str) -> None:
    (app := cell.open("story", show="beliefs")).text_area("passage_text").set_value(passage)
    drawn(app)


def _tune(cell: Cell, study: api.Study, story: api.Story) -> None:
    """The page would go on to the other layers."""
    cell.follow("story", show="flip", study=study.id, story=story.id).session_state["curves"].stop()


def _type_pairs(cell: Cell, path: Path) -> None:
    (app := cell.open("concepts")).text_area("pairs_text").set_value(path.read_text("utf-8"))
    press(app, "Fit it")


def _talk(cell: Cell, prompt: str, concept: str) -> None:
    (app := cell.open("chat", talk="free", concepts=f"{concept}:1")).chat_input[0].set_value(prompt)
    drawn(app)


def _play_in_notebook(cell: Cell, turns: list[str]) -> None:
    chat = cell.model.chat()
    for turn in turns:
        if chat.outcome:
            raise TomvizError("The game ended early.")
        chat.say(turn)


def _play_by_command(cell: Cell, turns: list[str]) -> None:
    if cell.run("chat", typed="\n".join(turns)).count("Agent: ") < len(turns):
        raise TomvizError("The agent didn't answer every turn.")


def _play_on_page(cell: Cell, turns: list[str]) -> None:
    app = cell.open("chat", rules="full", seed="0")
    for turn in turns:
        app.chat_input[0].set_value(turn)
        drawn(app)
        while app.session_state["table"].underway:
            time.sleep(0.02)
        drawn(app)


def _read_on_page(cell: Cell, path: Path) -> None:
    """The page reads the first dialogue, and asks the decoder about it, as soon as it has them."""
    app = _upload(cell, path, "negotiation", negotiations="own", question=_QUESTION)
    if pd.read_csv(path)["dialogue"].nunique() > 1:
        press(app, "Read all")


FEATURES = (
    Feature(
        "rewrite", "Rewriting stories", 10, _stories,
        lambda _, path: list(map(api.rewrite, api.load_stories(path))),
        lambda cell, path: cell.run("rewrite", path, names_model=False),
        lambda cell, path: _upload(cell, path, "story", own_source="upload"),
    ),
    Feature(
        "beliefs", "Belief lines, sentences", 3, _passage,
        lambda cell, passage: cell.model.beliefs(passage),
        lambda cell, passage: cell.run("beliefs", passage),
        _type_passage,
        is_taught=True,
    ),
    Feature(
        "accuracy", "Accuracy, stories", 2, _stories,
        lambda cell, path: cell.model.accuracy(path),
        lambda cell, path: cell.run("accuracy", path),
        lambda cell, path: press(cell.open("results", path, part="run"), "Measure accuracy"),
        is_taught=True,
    ),
    Feature(
        "trace", "One story's trace, sentences", 4, _long_story,
        lambda cell, path: cell.model.trace(*api.load_stories(path)),
        lambda cell, path: cell.run("trace", path, "--story", "long"),
        lambda cell, path: cell.follow("story", path, show="where"),
        is_taught=True,
    ),
    Feature(
        "edit", "A live edit, stories", 1, _studied,
        lambda cell, own: [cell.model.edit(story, own[0]) for story in own[1]],
        lambda cell, own: cell.run("tune", own[0].id, "--story", own[1][0].id, names_model=False),
        lambda cell, own: _tune(cell, own[0], own[1][0]),
        small_only=(_COMMAND, _PAGE),
    ),
    Feature(
        "concept", "Fitting a concept, pairs", 6, _pairs,
        lambda cell, path: cell.model.concept(path),
        lambda cell, path: cell.run("concept", path),
        _type_pairs,
    ),
    Feature(
        "generate", "A steered reply, most tokens", 48, _steered,
        lambda cell, own: cell.model.generate(own[0], steer={own[1]: 1.0}, max_tokens=cell.size),
        lambda cell, own: cell.run("generate", own[0], "--max-tokens", cell.size,
                                   "--steer", own[1]),
        lambda cell, own: _talk(cell, *own),
        small_only=(_PAGE,),
    ),
    Feature(
        "game", "A game, turns", 1, _turns, _play_in_notebook, _play_by_command, _play_on_page
    ),
    Feature(
        "read", "Reading transcripts of 4 turns", 1, lambda cell: _transcripts(cell, cell.size, 4),
        lambda cell, path: cell.model.read(path),
        lambda cell, path: cell.run("read", path, "--csv", path.with_suffix(".read.csv")),
        _read_on_page,
    ),
    Feature(
        "ask", "A LatentQA question, turns", 4, lambda cell: _transcripts(cell, 1, cell.size),
        lambda cell, path: cell.model.ask(path, _QUESTION),
        lambda cell, path: cell.run("read", path, "--method", "latentqa", "--ask", _QUESTION),
        _read_on_page,
    ),
)  # fmt: skip


def feature_figures(spec: ModelSpec, results: Sequence[Result]) -> Iterator[Figure]:
    """Run it in an empty working cache, into which it copies the model's `results`."""
    end, numbers, seconds = (
        time.monotonic() + _SECONDS,
        count(10),
        dict[tuple[str, str, int], float](),
    )
    for own in results:
        if own.manifest.model and own.manifest.model.name == spec.name and not is_shipped(own):
            shutil.copytree(own.folder, cache_dir() / "results" / own.id)
    taught = taught_if_any(spec)

    def measure(
        feature: Feature, way: str, times: int, notebook: Mapping[ModelSpec, api.Model]
    ) -> Iterator[Figure]:
        size = times * feature.size
        cell = Cell(taught if feature.is_taught else spec, size, next(numbers), notebook)
        shutil.rmtree(cache_folder(), ignore_errors=True)
        with _reporting(name := f"{feature.name}_{size}_{way.lower()}_seconds"):
            given, cell.start = feature.make(cell), time.perf_counter()
            getattr(feature, way.lower())(cell, given)
            seconds[feature.name, way, times] = taken = time.perf_counter() - cell.start
            yield Figure(name, f"{feature.title}: {size}", taken, column=way)

    def expected(feature: Feature, way: str) -> float:
        """Of the larger input, from what it added in the API."""
        cells = [(way, 1), (_API, 10), (_API, 1)]
        own, larger, smaller = (seconds.get((feature.name, *one), 0) for one in cells)
        return own + larger - smaller

    with _reporting("the API"), in_notebook({spec, taught}) as notebook:
        for feature, times in product(FEATURES, (1, 10)):
            yield from measure(feature, _API, times, notebook)
    for feature in FEATURES:
        yield from measure(feature, _COMMAND, 1, {})
    with _reporting("the dashboard"), in_dashboard(spec, {spec, taught}):
        for feature in FEATURES:
            yield from measure(feature, _PAGE, 1, {})
        rest = [(f, way) for f in FEATURES for way in (_COMMAND, _PAGE) if way not in f.small_only]
        for feature, way in sorted(rest, key=lambda one: expected(*one)):
            if time.monotonic() + expected(feature, way) < end:
                yield from measure(feature, way, 10, {})
            else:
                print(f"No time is left for the larger {feature.name} by {way}.", file=sys.stderr)


@contextmanager
def _reporting(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        print(f"Couldn't measure {what}. {type(error).__name__}: {error}", file=sys.stderr)
