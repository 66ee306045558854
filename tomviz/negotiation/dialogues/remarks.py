"""A turn as a file has it, before its speaker and scenario are known."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from tomviz.data.files import parse_json_or_lines
from tomviz.data.records import check_names, rows_under_header
from tomviz.data.tables import (
    MAX_TITLE_LINES,
    Row,
    in_row,
    letters_of,
    tidy,
)
from tomviz.errors import TomvizError

BACKSTAGE = {"system", "developer", "tool", "function"}
MAX_NAME_CHARACTERS = 40


@dataclass(frozen=True)
class Remark:
    """`place` is where a message should point: "Line 3" or "Message 3"."""

    place: str
    name: str
    text: str


_MAX_NAME_WORDS = 3
_NARROWEST_WRAP = 30
_CHARACTERS_SEARCHED = 10_000

_JSON_START = re.compile(r"""\{ ?(?:["'}]|$)|\[ ?(?:[\[\]{"]|$)""")
_ROLE_KEY = re.compile(r"""["'](?:role|from|chat_logs|events)["'] ?:""", re.IGNORECASE)
_RULE = re.compile(r"```\w*|[-=_*~#]{3,}")

_DATE = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}"
_TIME = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d+)?(?: ?[ap]\.?m\b\.?)?(?:Z|[+-]\d\d:?\d\d)?"
_WHEN = rf"(?:{_DATE},?[ T])?{_TIME}(?:,? {_DATE})?"
_STAMP = rf"(?:\[[^\]]{{0,20}}{_WHEN}[^\]]{{0,20}}\]|\({_WHEN}\)|{_WHEN})"
_ONLY_STAMP = re.compile(rf"\[{_WHEN}\]|\({_WHEN}\)", re.IGNORECASE)
_BULLETS = r"(?:(?:[-*•>]|#+|\d{1,3}[.)]) ){0,2}"
_COLON = r"(?!(?<=\d):\d\d|://|:-?[()DP](?!\w))[:：]"  # not that of a time, a link or a smiley
_LABELLED = re.compile(
    # Atomic groups, because early Python 3.11 mismatches a possessive repeat of a group.
    rf"(?>{_BULLETS})(?>(?:{_STAMP} ?[-–—|:]? ?)?)"
    rf"(?P<mark>[*_]{{0,3}}+)(?P<name>[^:：]{{1,{MAX_NAME_CHARACTERS}}}?)[*_]{{0,3}}"
    rf"(?: ?[\[(]{_WHEN}[\])][*_]{{0,3}})? ?{_COLON}(?P<text>.*)",
    re.IGNORECASE,
)
_HEADING = re.compile(
    r"\b(?:title|subject|topic|date|time|participants|speakers|setting|scene|notes?|source|"
    r"transcript|chat|conversation|dialogue|negotiation|export(?:ed)?|generated)\b",
    re.IGNORECASE,
)

# What each column may be called, the surest name first.
_COLUMN_NAMES = {
    "speaker": ("speaker", "name", "author", "sender", "from", "who", "role"),
    "text": ("text", "utterance", "message", "content"),
    "dialogue": ("dialogueid", "dialogue", "conversationid", "conversation", "chatid", "chat"),
    "turn": ("turn", "turnid", "turnnumber", "turnindex", "order"),
}


@dataclass(frozen=True)
class _Line:
    """`name` is what stands before a colon, which needn't be a speaker, and `rest` follows it."""

    number: int
    indent: int
    text: str
    name: str
    rest: str


def json_in(text: str) -> object | None:
    """Its JSON or JSON Lines, which may stand below a title or in a fence. None if it has none."""
    head = text.split("\n", MAX_TITLE_LINES)
    clean = ["" if _RULE.fullmatch(row) else row for row in (tidy(row[:200]) for row in head)]
    start = next((index for index, row in enumerate(clean) if _JSON_START.match(row)), None)
    if start is None:
        return None
    source = "\n".join(head[start:])
    # Below a title, only a role tells JSON from a turn that runs on with a bracket.
    if any(clean[:start]) and not _ROLE_KEY.search(tidy(source[:_CHARACTERS_SEARCHED])):
        return None
    body, _, last = source.rstrip().rpartition("\n")
    source = body if _RULE.fullmatch(tidy(last)) else source
    # Blank lines stand in for a title, so that an error's line number is still the user's.
    return parse_json_or_lines("\n" * start + source.removeprefix("\ufeff"), parse_int=float)


def split_remarks(text: str) -> list[Remark]:
    """What was said in `Name: text` lines, without titles, empty turns or a system's messages."""
    rows = ["" if _RULE.fullmatch(tidy(row)) else row for row in text.split("\n")]
    return [remark for remark in _from_lines(rows) if remark.text]


def _from_lines(rows: list[str]) -> Iterator[Remark]:
    lines = [_line(number, row) for number, row in enumerate(rows, 1) if row.strip()]
    lines = [line for line in lines if line.text and not _ONLY_STAMP.fullmatch(line.text)]
    for start, end in pairwise([*_turn_starts(lines), len(lines)]):
        first, *more = lines[start:end]
        if first.name.casefold() not in BACKSTAGE:
            text = " ".join([first.rest, *(line.text for line in more)])
            yield Remark(f"Line {first.number}", first.name, text.strip())


def _line(number: int, row: str) -> _Line:
    text, name, rest = tidy(row), "", ""
    if (match := _LABELLED.fullmatch(text)) and any(map(str.isalnum, match["name"])):
        name, rest, mark = match["name"].strip(), match["text"], match["mark"]
        if mark and text[: match.start("text")].count(mark) == 1:  # it closes after the colon
            rest = rest.removeprefix(mark) if rest.startswith(mark) else rest.removesuffix(mark)
    return _Line(number, len(row) - len(row.lstrip()), text, name, rest.strip())


def _turn_starts(lines: list[_Line]) -> list[int]:
    """A name that comes twice is a speaker. One that comes once may be a title, or mid-turn."""
    counts = Counter(line.name.casefold() for line in lines)
    starts: list[int] = []
    doubtful = []
    for index, line in enumerate(lines):
        if not line.name:
            continue
        if counts[line.name.casefold()] > 1:
            starts.append(index)
        elif _is_prose(line.name) or (not starts and _HEADING.search(line.name)):
            continue
        elif starts and _runs_on(line, lines[index - 1], lines[starts[-1]]):
            doubtful.append(line)
        else:
            starts.append(index)
    if doubtful and len({lines[index].name.casefold() for index in starts} - BACKSTAGE) < 2:
        raise TomvizError(
            f'Line {doubtful[0].number}: "{doubtful[0].name}" could be the second speaker or part '
            "of the turn above. Start a name with a capital and no indent, or join the two lines."
        )
    return starts


def _is_prose(name: str) -> bool:
    words = name.split()
    ends_like_a_name = words[0][0].isupper() and not words[-1].islower() and words[-1] != "I"
    return not ends_like_a_name and (len(words) > _MAX_NAME_WORDS or bool(set(name) & set(",!?")))


def _runs_on(line: _Line, above: _Line, opening: _Line) -> bool:
    wrapped = (
        line.number == above.number + 1
        and len(above.text) >= _NARROWEST_WRAP
        and above.text[-1] not in ".!?"
        and line.name[0].islower()
        and not opening.name[0].islower()
    )
    return wrapped or line.indent > opening.indent


def split_table(text: str) -> dict[str, list[Remark]] | None:
    """Each dialogue's remarks, by its id or under "". None for text that has no such header."""
    rows = rows_under_header(text, _is_header)
    return None if rows is None else _dialogues(rows)


def _is_header(names: Sequence[str]) -> bool:
    keys = set(map(letters_of, names))
    if any(keys.isdisjoint(_COLUMN_NAMES[column]) for column in ("speaker", "text")):
        return False
    used = {names[at] for at in _columns(tuple(names)).values()}
    check_names([name for name in names if name in used])
    return True


@lru_cache(maxsize=16)
def _columns(header: tuple[str, ...]) -> dict[str, int]:
    found = [letters_of(cell) for cell in header]
    present = {
        column: [name for name in names if name in found] for column, names in _COLUMN_NAMES.items()
    }
    return {column: found.index(names[0]) for column, names in present.items() if names}


def _dialogues(rows: Iterable[Row]) -> dict[str, list[Remark]]:
    dialogues, current = defaultdict(list), ""
    spellings, latest_turns = dict[str, str](), dict[str, int]()
    for row in rows:
        fields = row.fields
        cells = {column: fields[row.header[at]] for column, at in _columns(row.header).items()}
        if typed := cells.get("dialogue"):  # merged cells name only their first row
            key = unicodedata.normalize("NFKC", typed).casefold().rstrip(".")
            current = spellings.setdefault(key, typed)
        name = cells["speaker"].rstrip(": ")
        if name.casefold() in BACKSTAGE or not (name or cells["text"]):
            continue
        with in_row(row.number):
            if not 0 < len(name) <= MAX_NAME_CHARACTERS:
                raise TomvizError(f"name the speaker, in up to {MAX_NAME_CHARACTERS} characters.")
            if not cells["text"]:
                raise TomvizError("the text is empty. Fill it in, or delete the row.")
            if re.fullmatch(r"\d{1,9}", turn := cells.get("turn", "")):
                if int(turn) < latest_turns.get(current, 0):
                    raise TomvizError(
                        f"turn {turn} comes after turn {latest_turns[current]}. Sort the rows by "
                        "turn, or tell the dialogues apart with a `dialogue` column."
                    )
                latest_turns[current] = int(turn)
        dialogues[current].append(Remark(f"Row {row.number}", name, cells["text"]))
    return dialogues
