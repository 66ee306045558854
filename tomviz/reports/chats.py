"""A game as a JSON file, which is also a transcript: its `messages` are in the usual chat form."""

import json
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from tomviz.agent.chat import MAX_TURN_CHARACTERS, Bid, Negotiation, Talk
from tomviz.agent.speech import Role
from tomviz.data.files import check_size, decoded, parse_json
from tomviz.data.tables import tidy
from tomviz.errors import TomvizError
from tomviz.scenarios.scenario import Scenario

_FORMAT = 1
_CHAT = TypeAdapter(Negotiation)
_OPENING = b'{"format"'
_DAMAGED = "This chat is damaged. Save it again from its own tab."
_ROLES = ("user", "assistant")
_MAX_REPLY_CHARACTERS = 2_000


def export_chat(chat: Negotiation, model: str) -> bytes:
    messages = [{"role": _ROLES[turn.speaker], "content": turn.text} for turn in chat.turns]
    game = _CHAT.dump_python(chat, mode="json")
    document = {"format": _FORMAT, "model": model, "messages": messages, "game": game}
    return json.dumps(document, ensure_ascii=False).encode()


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
        chat = _CHAT.validate_python(document["game"])
        if not _could_be_played(chat):
            raise ValueError("no game goes like this")
    except (ValueError, TypeError, OverflowError) as error:
        raise TomvizError(_DAMAGED) from error
    return chat


def _could_be_played(chat: Negotiation) -> bool:
    scenario, bids = chat.scenario, [one for one in chat.exchanges if isinstance(one, Bid)]
    orders = [bid.agent_order for bid in bids]
    shares = [share for bid in bids for share in (bid.asked, bid.granted)]
    if ending := chat.ending:
        orders += [ending.agent_order, ending.guess or ending.agent_order]
        shares += filter(None, [ending.user_takes])
    talks = [(at, one) for at, one in enumerate(chat.exchanges) if isinstance(one, Talk)]
    return (
        0 <= chat.seed < 2**64
        and not scenario.is_priced
        and all(bid.scenario == scenario for bid in bids)
        and set(orders) <= set(scenario.orders)
        and set(shares) <= set(chat.game.shares())
        and all(talk.reading.dropped in range(0, 2 * at + 1, 2) for at, talk in talks)
        and all(_could_be_said(talk, scenario) for _, talk in talks)
    )


def _could_be_said(talk: Talk, scenario: Scenario) -> bool:
    desire, replies = talk.reading.desire, talk.replies.values()
    chances = np.array([*desire.orders.flat, *desire.rankings.flat, *talk.reading.intents.values()])
    items = {
        item for own in (talk.controls.dials, talk.plan.dials) for item in (own.desire, own.belief)
    }
    return (
        0 <= talk.seed < 2**64
        and desire.scenario == scenario
        and {*items, talk.reading.pinned} <= {None, *scenario.items}
        and _is_one_line(talk.controls.steerer, MAX_TURN_CHARACTERS)
        and {Role.PLAIN, Role.STEERED, talk.chosen} <= talk.replies.keys()
        and _is_one_line(talk.said, MAX_TURN_CHARACTERS)
        and _is_one_line(talk.plan.reason or "", MAX_TURN_CHARACTERS)
        and all(_is_one_line(reply.text, _MAX_REPLY_CHARACTERS) for reply in replies)
        and all(reply.surprisals and np.isfinite(reply.surprisals).all() for reply in replies)
        and desire.orders.shape == (len(scenario.orders),)
        and desire.rankings.shape == (len(scenario.rankings),)
        and bool(np.all(abs(chances - 0.5) < 0.501))
    )


def _is_one_line(text: str, limit: int) -> bool:
    return len(text) <= limit and text == tidy(text)
