"""A user's own conversations: `Name: text` lines, a JSON list of chat messages, or a table."""

import string
from collections.abc import Iterable
from pathlib import Path

from tomviz.data.dialogues import Dialogue, Scene, Turn
from tomviz.data.files import check_size, existing_file, read_bytes
from tomviz.data.transcript_forms import Remark, split_remarks
from tomviz.data.transcript_table import split_table
from tomviz.data.workbooks import parse_file
from tomviz.errors import TomvizError, prefixed

UNNAMED = "transcript"
MAX_DIALOGUES = 500
MAX_TURNS = 60
MAX_TURN_CHARACTERS = 1_000
MAX_CHARACTERS = 12_000
# Leaves room for what is read but not kept: markup, timestamps, system and tool messages.
MAX_INPUT_CHARACTERS = 200_000

_SILENT_SPEAKER = "The other"


def read_transcripts(path: str | Path) -> tuple[Dialogue, ...]:
    path = existing_file(path, "Give the path of a transcript.")
    with prefixed(f"Can't use {path}."):
        return parse_file(read_bytes(path), parse_transcripts)


def parse_transcripts(text: str) -> tuple[Dialogue, ...]:
    """Several for a table with a `dialogue` column, and otherwise one."""
    check_size(len(text))
    if (found := split_table(text)) is None:
        if len(text) > MAX_INPUT_CHARACTERS:
            limit = f"the limit of {MAX_CHARACTERS:,} characters"
            raise TomvizError(f"The transcript is far over {limit}. Shorten it.")
        found = {"": split_remarks(text)}
    if not any(found.values()):
        raise TomvizError(
            "No turns were found. Start each with its speaker's name and a colon, as in "
            "`Ana: I need water`, or give a table with `speaker` and `text` columns, or a JSON "
            "list of messages with `role` and `content`."
        )
    if len(found) > MAX_DIALOGUES:
        raise TomvizError(f"The file has more than {MAX_DIALOGUES} dialogues. Split it.")
    return tuple(_dialogue(name or UNNAMED, remarks) for name, remarks in found.items())


def _dialogue(name: str, remarks: list[Remark]) -> Dialogue:
    """Speaker 0 is whoever speaks first, except that between Buyer and Seller it is the buyer."""
    _check_limits(remarks)
    keys = _speaker_keys(remarks)
    is_bargain = sorted(keys) == ["buyer", "seller"]
    if is_bargain:
        keys.sort()
    names = [_spelling(r.name for r in remarks if r.name.casefold() == key) for key in keys]
    return Dialogue(
        name,
        tuple(Turn(keys.index(remark.name.casefold()), remark.text) for remark in remarks),
        (names[0], names[1] if len(names) == 2 else _SILENT_SPEAKER),
        Scene.BARGAIN if is_bargain else Scene.CAMPSITE,
    )


def _check_limits(remarks: list[Remark]) -> None:
    total = 0
    for number, remark in enumerate(remarks, 1):
        total += len(remark.text)
        if number > MAX_TURNS:
            fault = f"the transcript passes the limit of {MAX_TURNS} turns. End it before this."
        elif len(remark.text) > MAX_TURN_CHARACTERS:
            fault = (
                f"the turn has {len(remark.text):,} characters, and the limit is "
                f"{MAX_TURN_CHARACTERS:,}. Shorten or split it."
            )
        elif total > MAX_CHARACTERS:
            fault = (
                f"the transcript passes the limit of {MAX_CHARACTERS:,} characters. "
                "End it before this."
            )
        else:
            continue
        raise TomvizError(f"{remark.place}: {fault}")


def _speaker_keys(remarks: list[Remark]) -> list[str]:
    openers: dict[str, Remark] = {}
    for remark in remarks:
        openers.setdefault(remark.name.casefold(), remark)
    if len(openers) > 2:
        first, second, third, *_ = openers.values()
        raise TomvizError(
            f'{third.place}: "{third.name}" would be a third speaker, after "{first.name}" '
            f'({first.place.lower()}) and "{second.name}" ({second.place.lower()}). Keep to two: '
            "mend a misspelt name, delete a title, or join a stray line to the turn above it."
        )
    return list(openers)


def _spelling(typed: Iterable[str]) -> str:
    """One spelling, whichever cases a name was typed in. McKay and AI keep their capitals."""
    names = list(typed)
    for name in names:
        if name[0].isupper() and not name.isupper():
            return name
    return names[0] if len(names[0]) <= 2 and names[0].isupper() else string.capwords(names[0])
