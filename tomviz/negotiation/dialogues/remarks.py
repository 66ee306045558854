"""Who said what in typed lines or a table, before the speakers and the scenario are known."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from tomviz.data.files import parse_json_or_lines
from tomviz.data.records import check_names, table_in
from tomviz.data.tables import MAX_TITLE_LINES, Row, in_row, is_sentence, letters_of, tidy
from tomviz.errors import TomvizError

BACKSTAGE = {"system", "developer", "tool", "function"}
MAX_NAME_CHARACTERS = 40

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
_CUE = re.compile(rf"^(?:\d+\n)?{_TIME} --> {_TIME}.*", re.MULTILINE)  # of subtitles
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MISTYPED = re.compile(rf"([^;]{{1,{MAX_NAME_CHARACTERS}}}?)(?: ?[;>]| [-–—]) .+")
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
    "turn": ("turn", "turnid", "turnnumber", "turnindex", "order", "#", "no", "index", "line"),
    "time": ("timestamp", "datetime", "time", "date", "sent"),
}


@dataclass(frozen=True)
class Remark:
    """`place` is where a message should point: "Line 3" or "Message 3"."""

    place: str
    name: str
    text: str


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
    text = _CUE.sub(lambda cue: "\n" * cue[0].count("\n"), text)
    rows = ["" if _RULE.fullmatch(tidy(row)) else row for row in text.split("\n")]
    remarks = _on_stage([remark for remark in _from_lines(rows) if remark.text])
    if len(remarks) == 1 and f". {remarks[0].name}:" in re.sub("[?!]", ".", remarks[0].text):
        raise TomvizError(f"{remarks[0].place} holds several turns. Start each on a new line.")
    return remarks


def _on_stage(remarks: list[Remark]) -> list[Remark]:
    """A system that answers the only other speaker is the second one, as in task dialogues."""
    names = [remark.name.casefold() for remark in remarks]
    is_speaker = len(set(names) - BACKSTAGE) == 1 and "system" in names[1:]
    hidden = BACKSTAGE - {"system"} if is_speaker else BACKSTAGE
    return [remark for remark in remarks if remark.name.casefold() not in hidden]


def _from_lines(rows: list[str]) -> Iterator[Remark]:
    lines = [_line(number, row) for number, row in enumerate(rows, 1) if row.strip()]
    lines = [line for line in lines if line.text and not _ONLY_STAMP.fullmatch(line.text)]
    starts = _turn_starts(lines)
    speakers = {lines[start].name.casefold() for start in starts}
    for line in lines:
        if (typed := _MISTYPED.fullmatch(line.text)) and typed[1].casefold() in speakers:
            raise TomvizError(
                f'Line {line.number} may be a turn of "{typed[1]}". Put a colon after the name, '
                "or join the line to the turn above."
            )
    for start, end in pairwise([*starts, len(lines)]):
        first, *more = lines[start:end]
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
    if not (table := table_in(text, _is_header)):
        return None
    dialogues = _dialogues(table.rows)
    speakers = {remark.name.casefold() for own in dialogues.values() for remark in own}
    for title in table.titles:
        line = _line(title.number, " ".join(title.cells))
        is_said = is_sentence(line.rest) and not (
            _HEADING.search(line.name) or _is_prose(line.name)
        )
        if is_said or line.name.casefold() in speakers:
            raise TomvizError(
                f"Row {title.number} reads like a turn, but the header is below it. Move it into "
                "the table or, if it is a title, delete it."
            )
    return dialogues


def split_objects(document: object) -> dict[str, list[Remark]] | None:
    """The same for a table that was saved as JSON. Messages with a role are no table."""
    records = document if isinstance(document, list) else []
    if not all(isinstance(own, dict) and {"role", "from"}.isdisjoint(own) for own in records):
        return None
    rows = [
        Row(at, tuple(map(_cell, own.values())), tuple(own)) for at, own in enumerate(records, 1)
    ]
    return _dialogues(rows) if all(_is_header(row.header) for row in rows) else None


def _cell(value: object) -> str:
    return (
        f"{value:.15g}"
        if isinstance(value, float)
        else tidy(value)
        if isinstance(value, str)
        else ""
    )


def _is_header(names: Sequence[str]) -> bool:
    keys = set(map(letters_of, names))
    if any(keys.isdisjoint(_COLUMN_NAMES[column]) for column in ("speaker", "text")):
        return False
    used = {names[at] for at in _columns(tuple(names)).values()}
    check_names([name for name in names if name in used])
    return True


@lru_cache(maxsize=16)
def _columns(header: tuple[str, ...]) -> dict[str, int]:
    found = [letters_of(cell) or cell for cell in header]
    present = {
        column: [name for name in names if name in found] for column, names in _COLUMN_NAMES.items()
    }
    return {column: found.index(names[0]) for column, names in present.items() if names}


def _dialogues(rows: Iterable[Row]) -> dict[str, list[Remark]]:
    dialogues, current = defaultdict(list), ""
    times = defaultdict[str, list[tuple[int, str]]](list)
    spellings, latest_turns = dict[str, str](), dict[str, int]()
    for row in rows:
        fields = row.fields
        cells = {column: fields[row.header[at]] for column, at in _columns(row.header).items()}
        if typed := cells.get("dialogue"):  # merged cells name only their first row
            key = unicodedata.normalize("NFKC", typed).casefold().rstrip(".")
            current = spellings.setdefault(key, typed)
        name = cells["speaker"].rstrip(": ")
        if not cells["text"] and name.casefold() in {"", *BACKSTAGE}:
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
        if time := cells.get("time"):
            times[current].append((row.number, time))
    for own in times.values():
        _check_times(own)
    return {name: _on_stage(remarks) for name, remarks in dialogues.items()}


def _check_times(times: Sequence[tuple[int, str]]) -> None:
    """A clock alone comes round again, so it shows the wrong order only if it mostly runs back."""
    moments = [(row, [*map(int, re.findall(r"\d{1,15}", time))]) for row, time in times]
    steps = [(row, now < before) for (_, before), (row, now) in pairwise(moments) if now != before]
    back = [row for row, is_earlier in steps if is_earlier]
    is_dated = all(_ISO_DATE.match(time) for _, time in times)
    if len(back) > (0 if is_dated else max(1, len(steps) / 2)):
        raise TomvizError(
            f"Row {back[0]} is earlier than the turn above it. Sort the rows by time, oldest "
            "first, or tell the dialogues apart with a `dialogue` column."
        )
