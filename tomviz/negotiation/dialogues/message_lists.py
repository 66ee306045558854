"""Conversations in JSON, as OpenAI's and ShareGPT's lists of messages."""

from collections.abc import Iterator
from typing import Any

from tomviz.data.tables import tidy
from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.remarks import BACKSTAGE, MAX_NAME_CHARACTERS, Remark

_LISTS = ("messages", "conversations", "conversation")
_SHAREGPT = {"human": "user", "gpt": "assistant", "function_call": "tool", "observation": "tool"}


def conversations_in(document: object) -> dict[str, list[Remark]]:
    """Each by its id or number, or a single one under ""."""
    if not (isinstance(document, list) and document and _messages(document[0]) is not None):
        return {"": list(remarks_of(document))}
    ids = [own.get("id") if isinstance(own, dict) else None for own in document]
    names = [_string(f"{own:.0f}" if isinstance(own, float) else own) for own in ids]
    if not all(names) or len(set(names)) < len(names):
        names = [str(number) for number in range(1, len(document) + 1)]
    named = zip(names, document, strict=True)
    return {name: list(remarks_of(own, f"Conversation {name}, message")) for name, own in named}


def remarks_of(conversation: object, where: str = "Message") -> Iterator[Remark]:
    """What was said, without empty turns or a chat's system and tool messages."""
    if (messages := _messages(conversation)) is None:
        raise TomvizError('The JSON must be a list of messages, or have one under "messages".')
    for number, message in enumerate(messages, 1):
        place, role = f"{where} {number}", ""
        if isinstance(message, dict):
            sender = _string(message.get("from"))
            role = _string(message.get("role")) or _SHAREGPT.get(sender.lower(), sender)
        if not role:
            raise TomvizError(f'{place}: it must be an object with a "role" and a "content".')
        if role.casefold() not in BACKSTAGE:
            name = _string(message.get("name")) or role
            if len(name) > MAX_NAME_CHARACTERS:
                raise TomvizError(f"{place}: the name is over {MAX_NAME_CHARACTERS} characters.")
            if text := _content(message, place):
                yield Remark(place, name, text)


def _messages(conversation: object) -> list[Any] | None:
    if isinstance(conversation, dict):
        conversation = next((conversation[key] for key in _LISTS if key in conversation), None)
    return conversation if isinstance(conversation, list) else None


def _content(message: dict[str, Any], place: str) -> str:
    content = message.get("content", message.get("value"))
    if content is None and ("content" in message or "tool_calls" in message):
        return ""
    parts = content if isinstance(content, list) else [content]
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    if not all(isinstance(text, str) for text in texts):
        raise TomvizError(f'{place}: its "content" must be a string or a list of text parts.')
    return _string(" ".join(map(str, texts)))


def _string(value: object) -> str:
    return tidy(value) if isinstance(value, str) else ""
