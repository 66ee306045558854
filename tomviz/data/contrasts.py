"""Contrast pairs: texts that have a concept, each beside one that lacks it."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tomviz.data.files import existing_file, read_bytes
from tomviz.data.records import fields_of, records_in
from tomviz.data.tables import in_row, tidy
from tomviz.data.workbooks import parse_file
from tomviz.errors import TomvizError, prefixed

FEWEST, ENOUGH, MOST = 6, 12, 1_000
MAX_CHARACTERS = 1_000
EXAMPLES = Path(__file__).with_name("concepts")

_PROMPTS = ("prompt", "question")
_SIDES = (
    ("positive", "negative"),
    ("answermatchingbehavior", "answernotmatchingbehavior"),  # CAA's
    ("chosen", "rejected"),
)
_LABELLED = ("text", "label")
_YES = ("1", "1.0", "true", "yes", "positive", "pos")


@dataclass(frozen=True)
class Contrast:
    """With a `prompt`, the two texts are replies to it."""

    positive: str
    negative: str
    prompt: str = ""


@dataclass(frozen=True)
class Contrasts:
    """`notes` are what a person should know about how they were read."""

    pairs: tuple[Contrast, ...]
    notes: tuple[str, ...] = ()
    name: str = ""
    positive: str | None = None


def read_contrasts(source: str | Path, positive: str | None = None) -> Contrasts:
    """From a file, or by the name of an example."""
    examples = {path.stem: path for path in EXAMPLES.glob("*.csv")}
    path = examples.get(str(source)) or existing_file(source, "Give the path of a file of pairs.")
    with prefixed(f"Can't use {path}."):
        return parse_contrast_file(read_bytes(path))


def parse_contrast_file(content: bytes, positive: str | None = None) -> Contrasts:
    return parse_file(content, _parse)


def contrasts_of(pairs: Iterable[Sequence[str]]) -> Contrasts:
    """Each is a positive text and a negative one, and then any prompt."""
    found = []
    for number, pair in enumerate(pairs, 1):
        with prefixed(f"Pair {number}:"):
            if not isinstance(pair, tuple | list) or len(pair) not in (2, 3):
                raise TomvizError("give a positive text and a negative one, and then any prompt.")
            found.append(_contrast(*pair))
        _check_count(number)
    return _gathered(found)


def _parse(text: str) -> Contrasts:
    if (records := records_in(text, _is_header)) is None:
        raise TomvizError(
            "It needs the columns `positive` and `negative`, or `text` and `label`, under a header "
            "or as JSON."
        )
    _check_count(len(records) // 2)
    pairs, labelled = [], dict[str, list[str]]()
    for row, record in records:
        with in_row(row):
            if isinstance(record, list) and len(record) in (2, 3):
                pairs.append(_contrast(*record))
            elif set(_LABELLED) <= (fields := fields_of(record)).keys():
                label = _text(str(fields["label"]), "label").lower()
                labelled.setdefault(label, []).append(_text(fields["text"], "text"))
            else:
                pairs.append(_in_fields(fields))
    return _paired_up(labelled, pairs) if labelled else _gathered(pairs)


def _is_header(names: Collection[str]) -> bool:
    return any(set(own) <= set(names) for own in (*_SIDES, _LABELLED))


def _in_fields(fields: dict[str, object]) -> Contrast:
    if not (sides := next((own for own in _SIDES if set(own) <= fields.keys()), None)):
        raise TomvizError("it needs `positive` and `negative`, or `text` and `label`.")
    prompt = next((fields[name] for name in _PROMPTS if name in fields), "")
    return _contrast(*_spelled_out([fields[side] for side in sides], str(prompt or "")))


def _spelled_out(answers: list[object], prompt: str) -> list[object]:
    """CAA's answers are letters, such as (A), which stand for the choices in its question."""
    question, *parts = re.split(r"\s*(?:Choices:\s*)?(\([A-Z]\))", prompt)
    choices = dict(zip(parts[::2], parts[1::2], strict=True))
    spelled = [choices.get(str(answer).strip(), "").strip() for answer in answers]
    return (
        [*(re.sub(r"\s*Answer:$", "", own) for own in spelled), question]
        if all(spelled)
        else [*answers, prompt]
    )


def _contrast(positive: object, negative: object, prompt: object = "") -> Contrast:
    texts = _text(positive, "positive text"), _text(negative, "negative text")
    if texts[0] == texts[1]:
        raise TomvizError("the two texts are the same.")
    return Contrast(*texts, _text(prompt, "prompt") if prompt else "")


def _text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise TomvizError(f"the {what} must be text.")
    if len(value) > MAX_CHARACTERS:
        raise TomvizError(f"the {what} is over the limit of {MAX_CHARACTERS:,} characters.")
    if not (text := tidy(value)):
        raise TomvizError(f"the {what} is empty.")
    return text


def _paired_up(labelled: dict[str, list[str]], pairs: list[Contrast]) -> Contrasts:
    """In their order. The positive label is one such as 1 or yes, or else the first."""
    if len(labelled) != 2:
        raise TomvizError(f"It needs two labels, and has {len(labelled)}.")
    yes, no = sorted(labelled, key=lambda label: label not in _YES)
    spare = abs(len(labelled[yes]) - len(labelled[no]))
    notes = [f"The concept is the label {yes!r}, as against {no!r}."]
    notes += [f"{spare} of the texts have no partner with the other label."] * bool(spare)
    return _gathered([*pairs, *map(Contrast, labelled[yes], labelled[no])], notes)


def _gathered(found: list[Contrast], notes: Sequence[str] = ()) -> Contrasts:
    pairs = tuple(dict.fromkeys(found))
    _check_count(len(pairs))
    if len(pairs) < FEWEST:
        raise TomvizError(f"There are {len(pairs)} different pairs. Give at least {FEWEST}.")
    repeats = [f"{len(found) - len(pairs)} repeated pairs count once."] * (len(pairs) < len(found))
    few = f"With only {len(pairs)} pairs, the report says little. Give {ENOUGH} or more."
    return Contrasts(pairs, (*notes, *repeats, *[few] * (len(pairs) < ENOUGH)))


def _check_count(count: int) -> None:
    if count > MOST:
        raise TomvizError(f"There are more than the limit of {MOST:,} pairs.")
