"""A user's own conversations: `Name: text` lines, a JSON list of chat messages, or a table."""

import json
import math
import string
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from tomviz.data.dialogues import Dialogue, Turn
from tomviz.data.files import check_size, existing_file, read_bytes
from tomviz.data.transcript_forms import Remark, split_remarks, split_table
from tomviz.data.workbooks import parse_file
from tomviz.errors import TomvizError, prefixed
from tomviz.scenarios.mentions import items_cued, items_in
from tomviz.scenarios.migrations import DEFAULT_SCENARIO, stored_scenario
from tomviz.scenarios.scenario import SCENARIOS, Scenario, listed

UNNAMED = "transcript"
MAX_DIALOGUES = 500
MAX_TURNS = 60
MAX_TURN_CHARACTERS = 1_000
MAX_CHARACTERS = 12_000
# Leaves room for what is read but not kept: markup, timestamps, system and tool messages.
MAX_INPUT_CHARACTERS = 200_000
MAX_SAVED_TURNS = 1_000  # of a chat that tomviz saved, which has no limit on its characters

_SILENT_SPEAKER = "The other"
_SAVED_CHAT_STARTS = (b'{"format": 1, "model": ', b'{"format": 2, "model": ')


def read_transcripts(path: str | Path, scenario: Scenario | None = None) -> tuple[Dialogue, ...]:
    """With no `scenario`, each dialogue is in the one that it is recognised as."""
    path = existing_file(path, "Give the path of a transcript.")
    with prefixed(f"Can't use {path}."):
        return in_scenario(parse_transcript_file(read_bytes(path)), scenario)


def in_scenario(dialogues: Iterable[Dialogue], scenario: Scenario | None) -> tuple[Dialogue, ...]:
    return tuple(replace(one, scenario=scenario or one.scenario) for one in dialogues)


def on_misfit(dialogue: Dialogue) -> str | None:
    """A warning, if nothing in it is about the scenario that it would be read in."""
    scenario, text = dialogue.scenario, " ".join(turn.text for turn in dialogue.turns)
    if scenario.is_priced or dialogue.mentions or items_cued(text, scenario):
        return None
    return (
        f"This talk fits no scenario. It says nothing of {listed(scenario.items, 'or')}, so a "
        "reading of those needs means nothing. For a haggle over a price, call the speakers Buyer "
        "and Seller. For other issues, define a scenario and train its probes."
    )


def parse_transcript_file(content: bytes) -> tuple[Dialogue, ...]:
    if len(content) > 2 and any(own.startswith(content[: len(own)]) for own in _SAVED_CHAT_STARTS):
        return _parse_saved_chat(content)
    return parse_file(content, parse_transcripts)


def _parse_saved_chat(content: bytes) -> tuple[Dialogue, ...]:
    check_size(len(content))
    try:
        saved = json.loads(content)
        messages, name = saved["messages"], saved.get("game", {}).get("scenario")
    except (ValueError, KeyError, AttributeError, RecursionError) as error:
        raise TomvizError("This chat is damaged. Save it again from its own tab.") from error
    if not (remarks := split_remarks(json.dumps(messages))):
        raise TomvizError("No turns were found in this chat.")
    _check_limits(remarks, MAX_SAVED_TURNS, math.inf)
    scenario = stored_scenario(name) if name else DEFAULT_SCENARIO
    return in_scenario([_dialogue(UNNAMED, remarks)], scenario)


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
            "`Ana: Good morning`, or give a table with `speaker` and `text` columns, or a JSON "
            "list of messages with `role` and `content`."
        )
    if len(found) > MAX_DIALOGUES:
        raise TomvizError(f"The file has more than {MAX_DIALOGUES} dialogues. Split it.")
    for remarks in found.values():
        _check_limits(remarks, MAX_TURNS, MAX_CHARACTERS)
    return tuple(_dialogue(name or UNNAMED, remarks) for name, remarks in found.items())


def _dialogue(name: str, remarks: list[Remark]) -> Dialogue:
    """Speaker 0 is whoever speaks first, except between a buyer and a seller."""
    keys = _speaker_keys(remarks)
    scenario = _recognised(keys, " ".join(remark.text for remark in remarks))
    if scenario.is_priced:
        keys = [speaker.casefold() for speaker in scenario.speakers]
    names = [_spelling(r.name for r in remarks if r.name.casefold() == key) for key in keys]
    turns = tuple(Turn(keys.index(remark.name.casefold()), remark.text) for remark in remarks)
    return Dialogue(name, turns, (names[0], names[1] if names[1:] else _SILENT_SPEAKER), scenario)


def _recognised(speakers: list[str], text: str) -> Scenario:
    """A priced scenario by its speakers' names, or else the one whose items are named most."""
    for scenario in SCENARIOS.values():
        if scenario.is_priced and set(speakers) == set(map(str.casefold, scenario.speakers)):
            return scenario
    return max([DEFAULT_SCENARIO, *SCENARIOS.values()], key=lambda one: len(items_in(text, one)))


def _check_limits(remarks: list[Remark], max_turns: int, max_characters: float) -> None:
    totals = accumulate(len(remark.text) for remark in remarks)
    for number, (remark, total) in enumerate(zip(remarks, totals, strict=True), 1):
        passes = f"{remark.place}: the transcript passes the limit of"
        if number > max_turns:
            raise TomvizError(f"{passes} {max_turns:,} turns. End it before this.")
        if len(remark.text) > MAX_TURN_CHARACTERS:
            raise TomvizError(
                f"{remark.place}: the turn has {len(remark.text):,} characters, and the limit is "
                f"{MAX_TURN_CHARACTERS:,}. Shorten or split it."
            )
        if total > max_characters:
            raise TomvizError(f"{passes} {max_characters:,} characters. End it before this.")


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
