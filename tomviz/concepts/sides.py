"""What the two sides of some pairs are called, and which of them has the concept."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from itertools import islice

from tomviz.data.tables import DELIMITERS, MAX_TITLE_LINES, letters_of, split_rows, tidy
from tomviz.errors import TomvizError

PROMPTS = ("prompt", "question")
LABELLED = ("text", "label")
SIDES = (
    ("positive", "negative"),
    ("answermatchingbehavior", "answernotmatchingbehavior"),  # CAA's
    ("chosen", "rejected"),
)

_NO_SIDE = ("", "id", "index", "note", "notes", *PROMPTS)
_NAME = re.compile(r"[^\W\d][\w'-]{0,29}( [\w'-]{1,20})?")
_LABEL = re.compile(r"\S{1,30}( \S{1,20})?(?<![.?!])")
_YES = re.compile(r"1|\+|y|yes|t|true|p|pos|positive")
_NO = re.compile(r"0|-1?|no|false|neg|negative|(not|non|no)[ _-].+")


def is_known(names: Collection[str]) -> bool:
    """Whether these names, as `letters_of` has them, are the header of a form that we know."""
    return any(set(own) <= set(names) for own in (*SIDES, LABELLED))


def own_sides(cells: Iterable[object]) -> tuple[str, ...]:
    """The two names, such as formal and casual, if the cells could be a header of the user's."""
    names = tuple(own for own in map(str, cells) if own and letters_of(own) not in _NO_SIDE)
    return names if len(names) == 2 and all(map(_NAME.fullmatch, names)) else ()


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
