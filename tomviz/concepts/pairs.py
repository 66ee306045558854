"""Contrast pairs: texts that have a concept, each beside one that lacks it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from tomviz.data.files import existing_file, read_bytes
from tomviz.data.records import Record, fields_of, records_in
from tomviz.data.tables import (
    DELIMITERS,
    MAX_TITLE_LINES,
    NoTableError,
    in_row,
    letters_of,
    split_rows,
    tidy,
    tidy_lines,
    wrong_width,
)
from tomviz.data.workbooks import in_sheet, parse_sheets
from tomviz.errors import TomvizError, prefixed

FEWEST, ENOUGH, MOST = 6, 12, 1_000
MAX_CHARACTERS = 1_000
EXAMPLES = Path(__file__).with_name("examples")

_UNNAMED = ("positive", "negative", "prompt")  # what a list's items are
_MOST_LISTED = 10

PROMPTS = ("prompt", "question", "instruction", "input")
LABELLED = ("text", "label")
SIDES = (
    ("positive", "negative"),
    ("answermatchingbehavior", "answernotmatchingbehavior"),  # CAA's
    ("chosen", "rejected"),
)

_NO_SIDE = ("", "id", "index", "note", "notes", *PROMPTS)
_NAME = re.compile(r"[^\W\d][\w'-]{0,29}( [\w'-]{1,20})?")
_PHRASE = re.compile(r"[A-Z][a-z']* (?!text|example|version|reply|response|sentence)[a-z']+")
_LABEL = re.compile(r"\S{1,30}( \S{1,20})?(?<![.?!])")
_YES = re.compile(r"1|\+|y|yes|t|true|p|present|(pos|positive|with)([ _-].+)?|(label|class)[ _-]?1")
_NO = re.compile(r"0|-1?|false|absent|(no|neg|negative|without)([ _-].+)?|(not|non)[ _-].+")


@dataclass(frozen=True)
class Contrast:
    """With a `prompt`, the two texts are replies to it."""

    positive: str
    negative: str
    prompt: str = ""


@dataclass(frozen=True)
class Contrasts:
    """`notes` are what a person should know about how they were read.

    `name` is what their own header calls the concept, and `positive` any side that was asked for.
    """

    pairs: tuple[Contrast, ...]
    notes: tuple[str, ...] = ()
    name: str = ""
    positive: str | None = None


@dataclass(frozen=True)
class _Labelled:
    sheet: str
    row: int
    prompt: str
    text: str
    label: str


def read_contrasts(source: str | Path, positive: str | None = None) -> Contrasts:
    """From a file, or by the name of an example."""
    examples = {path.stem: path for path in EXAMPLES.glob("*.csv")}
    path = examples.get(str(source)) or existing_file(source, "Give the path of a file of pairs.")
    with prefixed(f"Can't use {path}."):
        return parse_contrast_file(read_bytes(path), positive)


def parse_contrast_file(content: bytes, positive: str | None = None) -> Contrasts:
    """`positive` is the label, or the name of the column, whose texts have the concept."""
    sheets = parse_sheets(content, _records)
    own = next((names for _, names in sheets.values() if names), ())
    pairs, labelled, unused = list[Contrast](), list[_Labelled](), dict[str, None]()
    for sheet, (records, _) in sheets.items():
        for row, record in records:
            with in_sheet(sheet), in_row(row):
                fields = fields_of(record)
                prompt = next((fields.pop(name) for name in PROMPTS if fields.get(name)), "")
                if set(LABELLED) <= fields.keys():
                    labelled.append(_labelled(sheet, row, prompt, *map(fields.pop, LABELLED)))
                else:
                    names = in_order(_sides_in(fields, own), positive)
                    texts = [fields.pop(letters_of(name)) for name in names]
                    pairs.append(_contrast(*_spelled_out(texts, prompt)))
            unused |= dict.fromkeys(name for name, value in fields.items() if name and value)
    paired, notes = _paired_up(labelled, positive) if labelled else ([], [])
    if own:
        refuse_labels((pair.positive, pair.negative) for pair in pairs)
        own = in_order(own, positive)
        notes += [f"By the header, the concept is {own[0]!r}, as against {own[1]!r}."]
    notes += [f"These columns aren't used: {_listed(unused)}."] * bool(unused)
    return replace(_gathered(pairs + paired, notes), name=own[0] if own else "", positive=positive)


def contrasts_of(pairs: Iterable[Sequence[str]]) -> Contrasts:
    """Each is a positive text and a negative one, and then any prompt."""
    found = []
    for number, pair in enumerate(pairs, 1):
        with prefixed(f"Pair {number}:"):
            if not isinstance(pair, tuple | list) or len(pair) not in (2, 3):
                raise TomvizError("give a positive text and a negative one, and then any prompt.")
            found.append(_contrast(*pair))
        _check_count(number)
    refuse_labels((pair.positive, pair.negative) for pair in found)
    return _gathered(found)


def _records(text: str) -> tuple[list[Record], Sequence[str]]:
    """Each with named fields, if it is whole, and the user's own names for the sides, if any."""
    records, own = records_in(text, is_known, tidy_lines), tuple[str, ...]()
    if records is None and (own := own_header_in(text)):
        records = records_in(text, set(map(letters_of, own)).issubset, tidy_lines)
    if records is None:
        raise NoTableError(
            "It needs the columns `positive` and `negative`, or `text` and `label`, under a header "
            "or as JSON. Two columns of sentences may have your own names, as in `formal | casual`."
        )
    _check_count(len(records) // 2)
    if lists := [record for _, record in records if isinstance(record, list)]:
        own = own_header(lists)
        records = list(_with_names(records, lists, own))
    first = next((record for _, record in records if isinstance(record, dict)), {})
    if lists or not text.lstrip().startswith(("[", "{")):
        _refuse_other_headers(records)
    return records, () if is_known(list(map(letters_of, first))) else own or own_sides(first)


def _with_names(
    records: list[Record], lists: list[list[object]], own: Sequence[str]
) -> Iterator[Record]:
    """JSON's lists are the rows of a table, which needn't have a header."""

    def is_header(cells: list[object]) -> bool:
        names = {letters_of(str(cell)) for cell in cells}
        return is_known(names) or bool(own and names.issuperset(map(letters_of, own)))

    if not (header := lists[0] if is_header(lists[0]) else []):
        refuse_labels(lists)
    for number, record in records:
        with in_row(number):
            if not isinstance(record, list):
                yield number, record
            elif is_header(record):
                if not header:
                    raise TomvizError("it is a header, and the rows above it have none.")
                header = record
            elif len(record) in ([len(header)] if header else [2, 3]):
                yield number, dict(zip(map(str, header or _UNNAMED), record, strict=False))
            else:
                raise wrong_width(len(record), len(header) or 2, "a pair")


def _sides_in(fields: Collection[str], own: Sequence[str]) -> Sequence[str]:
    for names in (*SIDES, own):
        if names and all(letters_of(name) in fields for name in names):
            return names
    names = " and ".join(f"`{name}`" for name in own or SIDES[0])
    raise TomvizError(f"it needs {names}, or `text` and `label`.")


def _spelled_out(answers: list[object], prompt: object) -> list[object]:
    """CAA's answers are letters, such as (A), which stand for the choices in its question."""
    question, *parts = re.split(r"\s*(?:Choices:\s*)?(\([A-Z]\))", _prompt(prompt))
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
    return Contrast(*texts, _prompt(prompt))


def _labelled(sheet: str, row: int, prompt: object, text: object, label: object) -> _Labelled:
    return _Labelled(
        sheet, row, _prompt(prompt), _text(text, "text"), _text(label_of(label), "label")
    )


def _prompt(value: object) -> str:
    return _text(value, "prompt") if value else ""


def _text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise TomvizError(f"the {what} must be text.")
    if len(value) > MAX_CHARACTERS:
        raise TomvizError(f"the {what} is over the limit of {MAX_CHARACTERS:,} characters.")
    if not (text := tidy_lines(value)):
        raise TomvizError(f"the {what} is empty.")
    return text


def _paired_up(texts: list[_Labelled], positive: str | None) -> tuple[list[Contrast], list[str]]:
    """Each with the next of the other label that has the same prompt, and what to note."""
    if len(labels := list(dict.fromkeys(one.label for one in texts))) != 2:
        raise TomvizError(f"It needs two labels, and has {len(labels)}: {_listed(labels)}.")
    yes, no = in_order(labels, positive)
    waiting, pairs = defaultdict[tuple[str, str], list[_Labelled]](list), []
    for one in texts:
        if not (partners := waiting[one.prompt, no if one.label == yes else yes]):
            waiting[one.prompt, one.label].append(one)
            continue
        by_label = {own.label: own.text for own in (one, partners.pop(0))}
        with in_sheet(one.sheet), in_row(one.row):
            pairs.append(_contrast(by_label[yes], by_label[no], one.prompt))
    notes = [f"The concept is the label {yes!r}, as against {no!r}."]
    if spare := sorted((one.sheet, one.row) for own in waiting.values() for one in own):
        rows = [f"{sheet} {row}".strip() for sheet, row in spare]
        lack = "have no partner with the other label and the same prompt"
        notes += [f"{len(spare)} of the texts {lack}. Their rows: {_listed(rows)}."]
    return pairs, notes


def _refuse_other_headers(records: list[Record]) -> None:
    """Two bare names among sentences may head another file, whose sides could be either way."""
    rows = {row: own_sides(own.values()) for row, own in records if isinstance(own, dict)}
    bare = {row: names for row, names in rows.items() if names}
    for row, (first, second) in bare.items():
        is_phrase = _PHRASE.fullmatch(first) or _PHRASE.fullmatch(second)
        if len(bare) <= len(rows) / FEWEST and not is_phrase:
            raise TomvizError(
                f"Row {row}: {first!r} and {second!r} look like another header. Give it the names "
                "of the first one or, if it is a pair, end its texts with full stops."
            )


def _gathered(found: list[Contrast], notes: Sequence[str] = ()) -> Contrasts:
    pairs = tuple(dict.fromkeys(found))
    _check_count(len(pairs))
    if len(pairs) < FEWEST:
        lack = f"There are {len(pairs)} different pairs. Give at least {FEWEST}."
        raise TomvizError(" ".join([lack, *notes]))
    repeats = [f"{len(found) - len(pairs)} repeated pairs count once."] * (len(pairs) < len(found))
    few = f"With only {len(pairs)} pairs, the report says little. Give {ENOUGH} or more."
    return Contrasts(pairs, (*notes, *repeats, *[few] * (len(pairs) < ENOUGH)))


def _listed(things: Collection[object]) -> str:
    shown = [*map(str, things)][:_MOST_LISTED]
    return ", ".join(shown + ["…"] * (len(things) > _MOST_LISTED))


def _check_count(count: int) -> None:
    if count > MOST:
        raise TomvizError(f"There are more than the limit of {MOST:,} pairs.")


def is_known(names: Collection[str]) -> bool:
    """Whether these names, as `letters_of` has them, are the header of a form that we know."""
    return any(set(own) <= set(names) for own in (*SIDES, LABELLED))


def own_sides(cells: Iterable[object]) -> tuple[str, ...]:
    """The two names, such as formal and casual, if the cells could be a header of the user's."""
    names = tuple(own for own in map(str, cells) if own and letters_of(own) not in _NO_SIDE)
    return names if len(names) == len(set(names)) == 2 and all(map(_NAME.fullmatch, names)) else ()


def own_header(rows: Sequence[Sequence[object]]) -> tuple[str, ...]:
    """The first row's two names, unless most rows are as slight, and so it may be a pair too."""
    if len(rows) < 2 or is_known([letters_of(str(cell)) for cell in rows[0]]):
        return ()
    first, *others = map(own_sides, rows)
    alike = [names for names in others if names and set(names) != set(first)]
    return first if 2 * len(alike) < len(others) else ()


def own_header_in(text: str) -> tuple[str, ...]:
    """The same for a table. Commas are tried last, since a title or a sentence may have them."""
    for delimiter in reversed(DELIMITERS):
        with suppress(TomvizError):
            rows = islice(split_rows(text, delimiter), 2 * MAX_TITLE_LINES)
            if names := own_header([row.cells for row in rows if row.filled > 1]):
                return names
    return ()


def label_of(value: object) -> str:
    """The same for every way of writing it, such as 1, +1 and 1.0."""
    label = tidy("" if value is None else str(value)).lower().replace("−", "-")
    with suppress(ValueError):
        return f"{float(label):g}"
    return label


def in_order(names: Sequence[str], positive: str | None) -> list[str]:
    """First the one that is asked for, or else one such as 1 or yes, or else the first."""
    labels = {name: label_of(name) for name in names}
    if positive is None:
        rank = {
            n: bool(_NO.fullmatch(own)) - bool(_YES.fullmatch(own)) for n, own in labels.items()
        }
        return sorted(names, key=rank.__getitem__)
    if label_of(positive) not in labels.values():
        raise TomvizError(
            f"The positive must be {' or '.join(map(repr, names))}, not {positive!r}."
        )
    return sorted(names, key=lambda name: labels[name] != label_of(positive))


def refuse_labels(rows: Iterable[Sequence[object]]) -> None:
    """Where no name says what a column holds, a few words that keep recurring may be labels."""
    columns = [list(dict.fromkeys(map(str, own))) for own in zip(*rows, strict=False)]
    for values in columns:
        if 1 < len(values) <= max(map(len, columns)) / 3 and all(map(_LABEL.fullmatch, values)):
            raise TomvizError(
                f"One column repeats {values[0]!r} and {values[1]!r}, which look like labels. Call "
                "the columns `text` and `label`, or if these are texts, `positive` and `negative`."
            )
