"""A chat's turns as a part of its link: JSON, compressed with zlib, in URL-safe Base64."""

import base64
import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from pydantic import TypeAdapter

from tomviz.concepts.replies import EDITS
from tomviz.data.files import MAX_FILE_BYTES
from tomviz.errors import TomvizError
from tomviz.negotiation.agent.chat import MAX_TURN_CHARACTERS, Negotiation
from tomviz.negotiation.agent.chat_files import (
    MAX_REPLY_CHARACTERS,
    LongChatError,
    check_length,
    document_of,
    import_chat,
)

FreeExchange = tuple[str, dict[str, str]]
"""What the user said, and the reply under each edit, or no replies while it awaits them."""


@dataclass(frozen=True)
class _FreeTalk:
    format: Literal[1]
    exchanges: list[FreeExchange]


_FREE_TALK = TypeAdapter(_FreeTalk)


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
        if not all(_could_be_said(*one) for one in exchanges):
            raise ValueError("no conversation goes like this")
        return exchanges


def _could_be_said(said: str, replies: dict[str, str]) -> bool:
    return (
        0 < len(said.strip()) <= len(said) <= MAX_TURN_CHARACTERS
        and all(len(reply) <= MAX_REPLY_CHARACTERS for reply in replies.values())
        and replies.keys() == EDITS.keys()
    )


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
