"""A client for any OpenAI-compatible chat service, with usable replies cached on disk."""

import json
import os
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from time import sleep
from typing import TYPE_CHECKING, Any, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, ValidationError

from tomviz.backends.protocol import Conversation, messages_of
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
_A_RATE_LIMITS_SECONDS, _LONGEST_WAIT_SECONDS = 61.0, 600.0
# What a service says when it turns down one prompt, and would take the next.
_ABOUT_THE_PROMPT = re.compile(
    r"content.?(?:filter|policy|management)|responsibleai|invalid_prompt|flagged|moderation|safety"
    r"|prohibited|inappropriate|context.?(?:length|size|window)|too long",
    re.IGNORECASE,
)

_fixed_temperature: set[tuple[str, str]] = set()
"""The addresses and models that have refused a temperature, as reasoning models do."""

T = TypeVar("T")


class ServiceError(TomvizError):
    """The service isn't set up, can't be reached, or gave no usable reply."""


class UnusableReplyError(ServiceError):
    """The service works, but refused this prompt, or its reply is empty, cut or off-format."""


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
    calls: Iterable[tuple[str, str | Conversation]], parse: Callable[[str], T]
) -> Iterator[T | None]:
    """`ask` for each model and prompt, a few at once. An unusable reply gives None."""

    def answer(call: tuple[str, str | Conversation]) -> T | None:
        with suppress(UnusableReplyError):
            return ask(*call, parse)
        return None

    with ThreadPoolExecutor(_CALLS_AT_ONCE) as pool:
        yield from pool.map(answer, calls)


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
        reply = choice.message.answer
        if choice.message.refusal or choice.finish_reason == "content_filter":
            fault = "is a refusal"
        elif choice.finish_reason == "length":
            fault = "was cut off at the service's length limit"
        elif not reply:
            fault = "is empty"
        # A placeholder key, as local servers take, can be an ordinary word of the prompt.
        elif self.key in reply and self.key not in "".join(conversation):
            fault = "holds the API key, so it was discarded"
        else:
            return reply
        raise UnusableReplyError(f"The reply from {model} {fault}. {_TRY_AGAIN}")

    def _request(self, model: str, conversation: Conversation) -> _Choice:
        import openai  # Takes a second or more, which only a request should pay.

        kind, seconds = ServiceError, _timeout()
        try:
            with openai.OpenAI(
                base_url=self.address,
                api_key=self.key or "none",
                timeout=openai.Timeout(seconds, connect=min(seconds, 10)),
                max_retries=RETRIES,
            ) as client:
                return _Completion.model_validate_json(_send(client, model, conversation)).choices[
                    0
                ]
        except openai.APITimeoutError:
            fault = f"didn't answer within {seconds:g} seconds. Set TOMVIZ_SERVICE_SECONDS to wait "
            fault += f"longer. {_TRY_AGAIN}"
        except openai.APIConnectionError:
            fault = "can't be reached. Check OPENAI_BASE_URL and that the server is running."
        except openai.APIStatusError as error:
            fault = self._describe(error, model)
            if error.status_code in (400, 413, 422) and _ABOUT_THE_PROMPT.search(str(error.body)):
                kind = UnusableReplyError
        except (openai.OpenAIError, ValidationError):
            fault = "didn't send a chat completion. Check OPENAI_BASE_URL, which often ends in /v1."
        # Raised outside the handlers so as not to chain the cause, which can quote the key.
        raise kind(f"The service at {host()} {fault}")

    def _describe(self, error: "openai.APIStatusError", model: str) -> str:
        match error.status_code:
            case 401 | 403:
                return f"denied access to {model}. Check OPENAI_API_KEY."
            case 404:
                return f"has no model {model!r}. Check the name, and OPENAI_BASE_URL."
            case 429:
                return f"is still over its rate limit or quota after retries. {_TRY_AGAIN}"
        said = _message_in(error.body)
        if self.key:
            said = said.replace(self.key, "[key]")
        detail = f" ({textwrap.shorten(said, 300)})" if said else ""
        return f"answered with status {error.status_code}{detail}. {_TRY_AGAIN}"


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
    """Services wrap an error's message in objects, and some in a list."""
    match body:
        case [inner, *_] | {"error": inner}:
            return _message_in(inner)
        case {"message": message}:
            return str(message)
    return ""


def _is_web_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        is_web = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return is_web and not re.search(r"\s", address)
