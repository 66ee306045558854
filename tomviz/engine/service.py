"""A client for any OpenAI-compatible chat service, with usable replies cached on disk."""

import json
import logging
import os
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from time import sleep
from typing import TYPE_CHECKING, Any, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, ValidationError

from tomviz.engine.protocol import Conversation, messages_of
from tomviz.errors import TomvizError
from tomviz.storage import cache_dir, digest, write_atomically

if TYPE_CHECKING:
    import openai

TIMEOUT_SECONDS = 900.0  # a local server on a CPU can take minutes
RETRIES = 3
RATE_LIMIT_WAITS = 5

_OPENAI_ADDRESS = "https://api.openai.com/v1"
_CACHE_FORMAT = 1
_CALLS_AT_ONCE = 4
_TRY_AGAIN = "Finished replies are kept: try again, or name another model."
_CHECK_ADDRESS = "Check OPENAI_BASE_URL, which often ends in /v1."
_A_RATE_LIMITS_SECONDS, _LONGEST_WAIT_SECONDS = 61.0, 600.0
_FILTERED = re.compile(
    r"content.?(?:filter|policy|management)|responsibleai|invalid_prompt|flagged|moderation|safety"
    r"|prohibited|inappropriate",
    re.IGNORECASE,
)
_NO_SUCH_MODEL = re.compile(
    r"\bmodel[ _].*(?:not.found|(?:not|n't) exist)|(?:no such|unknown) model", re.IGNORECASE
)
# The names that services have for a reply that the model itself ended.
_FINISHED = re.compile(r"|stop(?:_sequence)?|eos(?:_token)?|end(?:_turn)?|completed?|normal")

_fixed_temperature: set[tuple[str, str]] = set()
"""The addresses and models that have refused a temperature, as reasoning models do."""

T = TypeVar("T")


class ServiceError(TomvizError):
    """The service isn't set up, can't be reached, or gave no usable reply."""


class UnusableReplyError(ServiceError):
    """The service works, but it filtered this prompt, or the reply is a refusal or off-format."""


class RefusalError(UnusableReplyError):
    """The model itself declined to answer."""


def is_set_up() -> bool:
    return any(os.environ.get(name, "").strip() for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY"))


def address() -> str:
    return _Service.from_environment().address


def host() -> str:
    """The address without any name or password in it, for showing."""
    return urlsplit(address()).netloc.rpartition("@")[2]


def is_cached(model: str, prompt: str | Conversation) -> bool:
    return _cache_path(_Service.from_environment(), model, prompt).exists()


def ask(model: str, prompt: str | Conversation, parse: Callable[[str], T]) -> T:
    """`parse` applied to `model`'s reply to `prompt`.

    `parse` rejects an off-format reply by raising a ValueError that says what is wrong. Only a
    reply that it accepts is cached, so a failure is asked afresh next time.
    """
    service = _Service.from_environment()
    path = _cache_path(service, model, prompt)
    try:
        return parse(_CachedReply.model_validate_json(path.read_bytes()).reply)
    except (OSError, ValueError):
        pass  # An absent or damaged entry only costs a request.

    reply = service.complete(model, (prompt,) if isinstance(prompt, str) else prompt)
    try:
        result = parse(reply)
    except ValueError as error:
        fault = f"The reply from {model} is off-format: {error} {_TRY_AGAIN}"
        raise UnusableReplyError(fault) from None
    write_atomically(path, json.dumps({"format": _CACHE_FORMAT, "reply": reply}).encode())
    return result


def ask_each(
    calls: Sequence[tuple[str, str | Conversation]],
    parse: Callable[[str], T],
    excused: type[ServiceError] = UnusableReplyError,
) -> Iterator[T | None]:
    """`ask` for each model and prompt, a few at once.

    An `excused` error is logged and gives None, unless no call at all is answered.
    """
    faults: list[ServiceError] = []

    def answer(call: tuple[str, str | Conversation]) -> T | None:
        try:
            return ask(*call, parse)
        except excused as error:
            faults.append(error)
            return None

    with ThreadPoolExecutor(_CALLS_AT_ONCE) as pool:
        yield from pool.map(answer, calls)
    if faults and len(faults) == len(calls):
        raise faults[-1]
    for fault, count in Counter(map(str, faults)).items():
        logging.getLogger(__name__).warning("%d of %d requests: %s", count, len(calls), fault)


def _cache_path(service: "_Service", model: str, prompt: str | Conversation) -> Path:
    return cache_dir() / "replies" / f"{digest(_CACHE_FORMAT, service.address, model, prompt)}.json"


class _CachedReply(BaseModel):
    format: int = Field(ge=_CACHE_FORMAT, le=_CACHE_FORMAT)
    reply: str


class _Part(BaseModel):
    type: str = "text"
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None

    @property
    def answer(self) -> str:
        """Reasoning models put their thinking ahead of it, as a part or between tags."""
        text = self.content or ""
        if isinstance(text, list):
            text = "".join(part.text for part in text if part.type == "text")
        return text.rpartition("</think>")[2].strip()


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    """The part of a chat completion that is read. The openai package doesn't validate it."""

    choices: list[_Choice] = Field(min_length=1)


@dataclass(frozen=True)
class _Service:
    """An address and its key."""

    address: str
    key: str = field(repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        address = os.environ.get("OPENAI_BASE_URL", "").strip().rstrip("/")
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not is_set_up():
            raise ServiceError(
                "No service is set up. Set OPENAI_API_KEY to use OpenAI, or OPENAI_BASE_URL to "
                "the address of a compatible server."
            )
        if address and not _is_web_address(address):
            raise ServiceError("OPENAI_BASE_URL must be an address like http://localhost:8000/v1.")
        if not (key.isascii() and key.isprintable()):
            raise ServiceError("OPENAI_API_KEY holds a character that no key has. Copy it again.")
        return cls(address or _OPENAI_ADDRESS, key)

    def complete(self, model: str, conversation: Conversation) -> str:
        choice = self._request(model, conversation)
        kind, reply, end = ServiceError, choice.message.answer, (choice.finish_reason or "").lower()
        if refusal := choice.message.refusal:
            kind, fault = RefusalError, f"is a refusal{self._quoted(refusal)}"
        elif _FILTERED.search(end):
            kind, fault = UnusableReplyError, "is a refusal by the service's filter"
        elif end == "length":
            fault = "was cut off at the service's length limit, which needs raising"
        elif not _FINISHED.fullmatch(end):
            fault = f"was cut off{self._quoted(end)}"
        elif reply.startswith("<think>"):
            fault = "was cut off while it reasoned"
        elif not reply:
            fault = "is empty"
        # A placeholder key, as local servers take, can be an ordinary word of the prompt.
        elif self.key in reply and self.key not in "".join(conversation):
            fault = "holds the API key, so it was discarded"
        else:
            return reply
        raise kind(f"The reply from {model} {fault}. {_TRY_AGAIN}")

    def _request(self, model: str, conversation: Conversation) -> _Choice:
        import openai  # Takes a second or more, which only a request should pay.

        kind, seconds, content = ServiceError, _timeout(), b""
        try:
            with openai.OpenAI(
                base_url=self.address,
                api_key=self.key or "none",
                timeout=openai.Timeout(seconds, connect=min(seconds, 10)),
                max_retries=RETRIES,
            ) as client:
                content = _send(client, model, conversation)
            return _Completion.model_validate_json(content).choices[0]
        except openai.APITimeoutError:
            fault = f"didn't answer within {seconds:g} seconds. Set TOMVIZ_SERVICE_SECONDS to wait "
            fault += f"longer. {_TRY_AGAIN}"
        except openai.APIConnectionError:
            fault = "can't be reached. Check OPENAI_BASE_URL and that the server is running."
        except openai.APIStatusError as error:
            fault = self._describe(error, model)
            if error.status_code in (400, 422) and _FILTERED.search(str(error.body)):
                kind = UnusableReplyError
        except (openai.OpenAIError, ValidationError):
            said = self._quoted(_message_in(content.decode(errors="replace")))
            fault = f"didn't send a chat completion{said}. {_CHECK_ADDRESS}"
        # Raised outside the handlers so as not to chain the cause, which can quote the key.
        raise kind(f"The service at {host()} {fault}")

    def _describe(self, error: "openai.APIStatusError", model: str) -> str:
        said = self._quoted(_message_in(error.body))
        match error.status_code:
            case 401 | 403:
                return f"denied access to {model}{said}. Check OPENAI_API_KEY."
            case 404 if _NO_SUCH_MODEL.search(f"{error.code} {said}"):
                return f"has no model {model!r}{said}. Check the name."
            case 404:
                return f"answered with status 404{said}. {_CHECK_ADDRESS}"
            case 429:
                return f"is still over its rate limit or quota after retries{said}. {_TRY_AGAIN}"
        return f"answered with status {error.status_code}{said}. {_TRY_AGAIN}"

    def _quoted(self, said: str) -> str:
        """The service's words in brackets, without the key, which some quote in part."""
        if len(self.key) >= 16:
            ends = f"{re.escape(self.key[:8])}|{re.escape(self.key[-4:])}"
            said = re.sub(r"\S+", lambda w: "[key]" if re.search(ends, w[0]) else w[0], said)
        elif self.key:
            said = re.sub(rf"(?<![^\W_]){re.escape(self.key)}(?![^\W_])", "[key]", said)
        printable = "".join(c if c.isprintable() else " " for c in said)
        return f" ({shown})" if (shown := textwrap.shorten(printable, 300)) else ""


def _send(client: "openai.OpenAI", model: str, conversation: Conversation) -> bytes:
    """Asks for the likeliest reply where the model allows it, and waits out a rate limit."""
    import openai

    messages: Any = messages_of(conversation)
    waits, named = 0, (str(client.base_url), model)
    while True:
        temperature: Any = openai.omit if named in _fixed_temperature else 0
        try:
            create = client.chat.completions.with_raw_response.create
            return create(model=model, messages=messages, temperature=temperature).content
        except openai.RateLimitError as error:
            asked = error.response.headers.get("retry-after", "")
            seconds = float(asked) if asked.isdecimal() else _A_RATE_LIMITS_SECONDS
            is_spent = error.code == "insufficient_quota" or seconds > _LONGEST_WAIT_SECONDS
            if is_spent or (waits := waits + 1) > RATE_LIMIT_WAITS:
                raise
            sleep(seconds)
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            if temperature != 0 or "temperature" not in str(error.body).lower():
                raise
            _fixed_temperature.add(named)


def _timeout() -> float:
    setting = os.environ.get("TOMVIZ_SERVICE_SECONDS") or TIMEOUT_SECONDS
    with suppress(ValueError):
        if 0 < float(setting) <= 86_400:
            return float(setting)
    raise ServiceError(f"TOMVIZ_SERVICE_SECONDS must be up to a day's seconds, not {setting!r}.")


def _message_in(body: object) -> str:
    """Services wrap an error's message in objects and lists, and proxies send bare text."""
    match body:
        case [inner, *_] | {"message": inner} | {"error": inner} | {"detail": inner} if inner:
            return _message_in(inner)
        case str():
            with suppress(ValueError, RecursionError):
                return _message_in(json.loads(body))
    return str(body or "")


def _is_web_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        is_web = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return is_web and not re.search(r"\s", address)
