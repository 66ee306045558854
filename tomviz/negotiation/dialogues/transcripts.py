"""A user's own conversations: typed, in a table, exported from an app or as published."""

import json
import math
import re
import string
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import accumulate, chain
from pathlib import Path
from statistics import median

from tomviz.core.text import listed
from tomviz.data import files
from tomviz.data.files import MAX_CORPUS_BYTES, check_size, existing_file, read_bytes
from tomviz.data.tables import NoTableError
from tomviz.data.workbooks import parse_sheets
from tomviz.errors import TomvizError, prefixed
from tomviz.negotiation.dialogues import exports, published
from tomviz.negotiation.dialogues.dialogue import Dialogue, Turn
from tomviz.negotiation.dialogues.remarks import (
    Remark,
    json_in,
    split_objects,
    split_remarks,
    split_table,
)
from tomviz.negotiation.scenarios.builtin import BARGAIN, DEFAULT_SCENARIO
from tomviz.negotiation.scenarios.definitions import stored_scenario
from tomviz.negotiation.scenarios.scenario import (
    SCENARIOS,
    Scenario,
    items_cued,
    items_in,
    numbers_in,
)

UNNAMED = "transcript"
MAX_DIALOGUES = 20_000
MAX_TURNS = 60
MAX_TURN_CHARACTERS = 1_000
MAX_CHARACTERS = 12_000
# Leaves room for what is read but not kept: markup, timestamps, system and tool messages.
MAX_INPUT_CHARACTERS = 200_000
MAX_SAVED_TURNS = 1_000  # of a chat that tomviz saved, which has no limit on its characters

_EXPORT = re.compile(r"(?:^|/)(?:_chat|[^/]*WhatsApp[^/]*)\.txt$")
_FOR_SALE = re.compile(r"\b(?:sale|sell|selling|buy|buying|price|asking|still available)\b", re.I)
_SILENT_SPEAKER = "The other"
_SAVED_CHAT_STARTS = tuple(b'{"format": %d, "model": ' % number for number in (1, 2, 3))


def read_transcripts(path: str | Path, scenario: Scenario | None = None) -> tuple[Dialogue, ...]:
    """With no `scenario`, each dialogue is in the one that it is recognised as."""
    path = existing_file(path, "Give the path of a transcript.")
    with prefixed(f"Can't use {path}."):
        return in_scenario(parse_transcript_file(read_bytes(path, MAX_CORPUS_BYTES)), scenario)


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
    check_size(len(content), MAX_CORPUS_BYTES)
    if texts := files.texts_in(content):  # a chat's export also holds the files sent in it
        content = files.the_only({n: t for n, t in texts.items() if _EXPORT.search(n)} or texts)
    sheets = parse_sheets(content, parse_transcripts, MAX_CORPUS_BYTES)
    if len(sheets) == 1:
        return next(iter(sheets.values()))
    dialogues = tuple(
        replace(one, id=sheet if one.id == UNNAMED else f"{sheet}/{one.id}")
        for sheet, own in sheets.items()
        for one in own
    )
    _check_sizes({one.id: [] for one in dialogues}, len(dialogues))
    return dialogues


def _parse_saved_chat(content: bytes) -> tuple[Dialogue, ...]:
    check_size(len(content))
    try:
        saved = json.loads(content)
        messages, name = saved["messages"], saved.get("game", {}).get("scenario")
    except (ValueError, KeyError, AttributeError, RecursionError) as error:
        raise TomvizError("This chat is damaged. Save it again from its own tab.") from error
    if not (remarks := list(exports.remarks_of(messages))):
        raise TomvizError("No turns were found in this chat.")
    _check_limits(remarks, MAX_SAVED_TURNS, math.inf)
    scenario = stored_scenario(name) if name else DEFAULT_SCENARIO
    return in_scenario([_dialogue(UNNAMED, remarks)], scenario)


def parse_transcripts(text: str) -> tuple[Dialogue, ...]:
    check_size(len(text), MAX_CORPUS_BYTES)
    text = re.sub(r"\r\n?", "\n", text)
    document = json_in(text)
    if labelled := published.dialogues_in_json(document) or published.dialogues_in_lines(text):
        _check_sizes({one.id: _as_remarks(one) for one in labelled}, len(labelled))
        return tuple(labelled)
    if document is None:
        found = _in_text(text)
    else:
        found = split_objects(document) or exports.conversations_in(document)
    found = {name: remarks for name, remarks in found.items() if remarks}
    if not found:
        raise NoTableError(
            "No turns were found. Start each with its speaker's name and a colon, as in "
            "`Ana: Good morning`, or give a table with `speaker` and `text` columns, or a JSON "
            "list of messages with `role` and `content`."
        )
    _check_sizes(found, len(found))
    return tuple(_dialogue(name or UNNAMED, remarks) for name, remarks in found.items())


def _in_text(text: str) -> Mapping[str, list[Remark]]:
    """An exported chat that is too long for one dialogue gives one for each day."""
    if (table := split_table(text)) is not None:
        return table
    if (days := exports.whatsapp_days(text)) is not None:
        return days if sum(map(len, days.values())) > MAX_TURNS else {"": [*chain(*days.values())]}
    if len(text) > MAX_INPUT_CHARACTERS:
        limit = f"the limit of {MAX_CHARACTERS:,} characters"
        raise TomvizError(f"The transcript is far over {limit}. Shorten it.")
    return {"": split_remarks(text)}


def _as_remarks(dialogue: Dialogue) -> list[Remark]:
    turns = enumerate(dialogue.turns, 1)
    return [Remark(f"{dialogue.id}, turn {number}", "", turn.text) for number, turn in turns]


def _check_sizes(dialogues: Mapping[str, list[Remark]], count: int) -> None:
    if count > MAX_DIALOGUES:
        raise TomvizError(f"The file has more than {MAX_DIALOGUES:,} dialogues. Split it.")
    if count > len(dialogues):
        raise TomvizError("Two of its dialogues have the same id. Change one.")
    for remarks in dialogues.values():
        _check_limits(remarks, MAX_TURNS, MAX_CHARACTERS)


def _dialogue(name: str, remarks: list[Remark]) -> Dialogue:
    """Speaker 0 is whoever speaks first, except that a buyer comes before a seller."""
    scenario, keys = _recognised(_speaker_keys(remarks), remarks)
    names = [_spelling(r.name for r in remarks if r.name.casefold() == key) for key in keys]
    turns = tuple(Turn(keys.index(remark.name.casefold()), remark.text) for remark in remarks)
    return Dialogue(name, turns, (names[0], names[1] if names[1:] else _SILENT_SPEAKER), scenario)


def _recognised(speakers: list[str], remarks: list[Remark]) -> tuple[Scenario, list[str]]:
    """Its scenario, and the speakers in that scenario's order."""
    for scenario in SCENARIOS.values():
        roles = [speaker.casefold() for speaker in scenario.speakers]
        if scenario.is_priced and set(speakers) == set(roles):
            return scenario, roles
    text = " ".join(remark.text for remark in remarks)
    named = {one: items_in(text, one) for one in (DEFAULT_SCENARIO, *SCENARIOS.values())}
    if not named[DEFAULT_SCENARIO] and _FOR_SALE.search(text):
        said = {key: [r.text for r in remarks if r.name.casefold() == key] for key in speakers}
        prices = {key: [one.what for one in numbers_in(" ".join(own))] for key, own in said.items()}
        if len(speakers) == 2 and all(prices.values()):
            return BARGAIN, sorted(speakers, key=lambda key: median(prices[key]))
    # One stray word, as in "book a table", doesn't put a talk in another scenario.
    fitting = (one for one, own in named.items() if len({mention.what for mention in own}) > 1)
    return max([DEFAULT_SCENARIO, *fitting], key=lambda one: len(named[one])), speakers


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
