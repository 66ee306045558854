"""Conversations as apps export them: OpenAI's and ShareGPT's messages, and WhatsApp's chats."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from tomviz.data.tables import MAX_TITLE_LINES, tidy
from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.remarks import BACKSTAGE, MAX_NAME_CHARACTERS, Remark

_LISTS = ("messages", "conversations", "conversation")
_SHAREGPT = {"human": "user", "gpt": "assistant", "function_call": "tool", "observation": "tool"}

_DATE = r"\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}"
_TIME = r"[^\d\[\]]{0,8}\d{1,2}[:.]\d\d(?:[:.]\d\d)?[^\d\[\]:–-]{0,12}?"
_STAMPED = re.compile(
    rf"\[({_DATE}){_TIME}\] (.*)|\[{_TIME}, ({_DATE})\] (.*)|({_DATE}){_TIME} [-–] (.*)"
)
_SAID = re.compile(rf'~? ?([^:"]{{1,{MAX_NAME_CHARACTERS}}}):(?: (.*))?')
_BY_THE_APP = "\N{LEFT-TO-RIGHT MARK}"  # an iPhone puts it before whatever nobody typed
_NOTICE = re.compile(
    r"<[^<>]{1,60}>|null|(?:image|video|audio|sticker|GIF|document|Contact card) omitted"
    r"|\S+\.\w{3,4} \([^()]{1,30}\)|This message was deleted\.?|You deleted this message\.?"
    r"|Missed (?:voice|video) call|Messages and calls are end-to-end encrypted.*"
)
_EDITED = " <This message was edited>"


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


def whatsapp_days(text: str) -> dict[str, list[Remark]] | None:
    """By date, without the app's own notices. None for any other text."""
    lines = text.split("\n")
    if sum(bool(_STAMPED.fullmatch(tidy(line[:200]))) for line in lines[:MAX_TITLE_LINES]) < 2:
        return None
    messages: list[tuple[str, int, str, list[str]]] = []
    for number, line in enumerate(lines, 1):
        if stamped := _STAMPED.fullmatch(tidy(_as_typed(line))):
            date, rest = (group for group in stamped.groups() if group is not None)
            said = _SAID.fullmatch(rest)
            name, first = (said[1], said[2] or "") if said else ("", "")
            messages.append((date, number, name, ["" if _NOTICE.fullmatch(first) else first]))
        elif messages:
            messages[-1][3].append(line)
    dated = (
        (date, Remark(f"Line {number}", name, tidy(" ".join(own)).removesuffix(_EDITED)))
        for date, number, name, own in messages
    )
    spoken = (pair for pair in dated if pair[1].name and pair[1].text)
    days = defaultdict(list)
    for date, remark in spoken:
        days[date].append(remark)
    return days


def _as_typed(line: str) -> str:
    start, colon, said = line.partition(": ")
    return start + colon + said.partition(_BY_THE_APP)[0]
