"""A chat as a JSON file, or as a part of a link.

The file is also a transcript, since its `messages` are in the usual chat form. A link's JSON is
compressed with zlib, and is in URL-safe Base64.
"""

import base64
import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pydantic import TypeAdapter

from tomviz.concepts.steering import EDITS
from tomviz.data.files import MAX_FILE_BYTES, check_size, decoded, parse_json
from tomviz.data.tables import tidy
from tomviz.errors import TomvizError
from tomviz.negotiation.agent.chat import MAX_EXCHANGES, MAX_TURN_CHARACTERS, Negotiation
from tomviz.negotiation.agent.exchanges import Act, Bid, Controls, Role, Talk
from tomviz.negotiation.probes.desires import Desire
from tomviz.negotiation.scenarios.game import Share
from tomviz.negotiation.scenarios.scenario import Scenario

MAX_REPLY_CHARACTERS = 2_000

_FORMAT = 3  # earlier formats are the same without the fields that came later
_CHAT = TypeAdapter(Negotiation)
_OPENING = b'{"format"'
_DAMAGED = "This chat is damaged. Save it again from its own tab."
_ROLES = ("user", "assistant")


FreeExchange = tuple[str, dict[str, str]]
"""What the user said, and the reply under each edit, or no replies while it awaits them."""


class LongChatError(TomvizError):
    """It has more than MAX_EXCHANGES."""


@dataclass(frozen=True)
class _FreeTalk:
    format: Literal[1]
    exchanges: list[FreeExchange]


_FREE_TALK = TypeAdapter(_FreeTalk)


def check_length(exchanges: int) -> None:
    if exchanges > MAX_EXCHANGES:
        raise LongChatError(
            f"This chat has {exchanges:,} exchanges, and the limit is {MAX_EXCHANGES:,}."
        )


def export_chat(chat: Negotiation, model: str) -> bytes:
    messages = [{"role": _ROLES[turn.speaker], "content": turn.text} for turn in chat.turns]
    document = document_of(chat, model=model, messages=messages)
    return json.dumps(document, ensure_ascii=False).encode()


def document_of(chat: Negotiation, **beside: object) -> dict[str, object]:
    return {"format": _FORMAT, **beside, "game": _CHAT.dump_python(chat, mode="json")}


def import_chat(content: bytes) -> Negotiation:
    check_size(len(content))
    try:
        document: Any = parse_json(decoded(content))
    except TomvizError as error:
        was_saved_here = _OPENING.startswith(content[: len(_OPENING)])
        raise TomvizError(_DAMAGED) if was_saved_here else error from None
    if not (isinstance(document, dict) and {"format", "game"} <= document.keys()):
        raise TomvizError("This isn't a chat that tomviz saved. Open transcripts in Negotiations.")
    try:
        if document["format"] > _FORMAT:
            raise TomvizError("This chat was saved by a newer tomviz. Upgrade it to open the chat.")
        check_length(len(dict(document["game"]).get("exchanges", ())))
        chat = _CHAT.validate_python(document["game"])
        if not _could_be_played(chat):
            raise ValueError("no game goes like this")
    except (ValueError, TypeError, OverflowError) as error:
        raise TomvizError(_DAMAGED) from error
    return chat


def game_link(chat: Negotiation) -> str:
    """As in a saved chat, but with five digits to a number."""
    text = json.dumps(document_of(chat))
    return _packed(json.loads(text, parse_float=lambda number: float(f"{float(number):.5g}")))


def game_in(link: str) -> Negotiation:
    with _unpacked(link) as content:
        return import_chat(content)


def free_talk_link(exchanges: Sequence[FreeExchange]) -> str:
    answered = [(said, replies) for said, replies in exchanges if replies]
    return _packed(_FREE_TALK.dump_python(_FreeTalk(1, answered)))


def free_talk_in(link: str) -> list[FreeExchange]:
    with _unpacked(link) as content:
        exchanges = _FREE_TALK.validate_json(content).exchanges
        check_length(len(exchanges))
        if not all(_could_be_chatted(*one) for one in exchanges):
            raise ValueError("no conversation goes like this")
        return exchanges


def _packed(document: object) -> str:
    content = json.dumps(document, separators=(",", ":")).encode()
    return base64.urlsafe_b64encode(zlib.compress(content, 9)).decode().rstrip("=")


@contextmanager
def _unpacked(link: str) -> Iterator[bytes]:
    try:
        yield zlib.decompressobj().decompress(base64.urlsafe_b64decode(f"{link}=="), MAX_FILE_BYTES)
    except LongChatError:
        raise
    except (ValueError, zlib.error, TomvizError) as error:
        raise TomvizError(
            "This link's turns can't be read. It may be cut short, or from a newer tomviz."
        ) from error


def _could_be_played(chat: Negotiation) -> bool:
    scenario, bids = chat.scenario, [one for one in chat.exchanges if isinstance(one, Bid)]
    orders = [bid.agent_order for bid in bids]
    shares = [share for bid in bids for share in (bid.asked, bid.granted)]
    if ending := chat.ending:
        orders += [ending.agent_order, ending.guess or ending.agent_order]
        shares += filter(None, [ending.user_takes])
    talks = [(at, one) for at, one in enumerate(chat.exchanges) if isinstance(one, Talk)]
    speeches = [speech for _, talk in talks for speech in talk.replies.values()]
    shares += [share for speech in speeches for share, _ in speech.splits]
    acts = [*(talk.heard for _, talk in talks), *(speech.act for speech in speeches)]
    controls = [chat.controls, *(talk.controls for _, talk in talks)]
    return (
        0 <= chat.seed < 2**64
        and scenario.is_playable
        and (chat.talk_turns is None or (chat.talk_turns > 0 and not scenario.is_priced))
        and all(bid.scenario == scenario for bid in bids)
        and set(orders) <= set(scenario.orders)
        and all(map(chat.game.allows, shares))
        and all(_could_be_done(act, chat) for act in acts if act)
        and all(_could_be_set(own, scenario) for own in controls if own)
        and all(talk.reading.dropped in range(0, 2 * at + 1, 2) for at, talk in talks)
        and all(_could_be_said(talk, scenario) for _, talk in talks)
    )


def _could_be_done(act: Act, chat: Negotiation) -> bool:
    named = Share(tuple(1 if count is None else count for count in act.takes or ()))
    is_placed = act.takes is None or chat.game.allows(named)
    is_placed &= _are_chances([act.confidence or 0])
    return is_placed and {act.about, *act.needs, *act.spares} <= {None, *chat.scenario.items}


def _could_be_set(controls: Controls, scenario: Scenario) -> bool:
    items = {controls.dials.desire, controls.dials.belief}
    names = (controls.steerer, *controls.concepts)
    return items <= {None, *scenario.items} and all(
        _is_one_line(name, MAX_TURN_CHARACTERS) for name in names
    )


def _could_be_said(talk: Talk, scenario: Scenario) -> bool:
    reading, replies, dials = talk.reading, talk.replies.values(), talk.plan.dials
    chances = [*reading.intents.values(), *(p for reply in replies for _, p in reply.splits)]
    return (
        0 <= talk.seed < 2**64
        and (reading.desire is None or _could_be_read(reading.desire, scenario))
        and np.isfinite(reading.price or 0)
        and {dials.desire, dials.belief, reading.pinned} <= {None, *scenario.items}
        and {Role.STEERED, talk.chosen} <= talk.replies.keys()
        and _is_one_line(talk.said, MAX_TURN_CHARACTERS)
        and _is_one_line(talk.plan.reason or "", MAX_TURN_CHARACTERS)
        and all(_is_one_line(reply.text, MAX_REPLY_CHARACTERS) for reply in replies)
        and all(reply.own in reply.text for reply in replies)
        and all(np.isfinite(reply.surprisals).all() for reply in replies)
        and _are_chances(chances)
    )


def _could_be_read(desire: Desire, scenario: Scenario) -> bool:
    return (
        desire.scenario == scenario
        and desire.orders.shape == (len(scenario.orders),)
        and desire.rankings.shape == (len(scenario.rankings),)
        and _are_chances([*desire.orders, *desire.rankings])
    )


def _are_chances(numbers: list[float]) -> bool:
    return all(abs(number - 0.5) < 0.501 for number in numbers)


def _is_one_line(text: str, limit: int) -> bool:
    return len(text) <= limit and text == tidy(text)


def _could_be_chatted(said: str, replies: dict[str, str]) -> bool:
    return (
        0 < len(said.strip()) <= len(said) <= MAX_TURN_CHARACTERS
        and all(len(reply) <= MAX_REPLY_CHARACTERS for reply in replies.values())
        and replies.keys() == EDITS.keys()
    )
