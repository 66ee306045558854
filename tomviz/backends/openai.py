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
from typing import TYPE_CHECKING, Any, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, ValidationError

from tomviz.backends.protocol import Conversation, messages_of
from tomviz.errors import TomvizError
from tomviz.storage import cache_dir, digest, write_atomically

if TYPE_CHECKING:
    import openai

TIMEOUT_SECONDS = 120.0
RETRIES = 3

_OPENAI_ADDRESS = "https://api.openai.com/v1"
_CACHE_FORMAT = 1
_CALLS_AT_ONCE = 4
_TRY_AGAIN = "Finished replies are kept: try again, or name another model."

T = TypeVar("T")


class ServiceError(TomvizError):
    """The service isn't set up, can't be reached, or gave no usable reply."""


class UnusableReplyError(ServiceError):
    """The service works, but this reply was refused, empty, cut off or off-format."""


def is_set_up() -> bool:
    return any(os.environ.get(name, "").strip() for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY"))


def address() -> str:
    return _Service.from_environment().address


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


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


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
        # Local reasoning models put their thinking in the content, ahead of the answer.
        reply = (choice.message.content or "").rpartition("</think>")[2].strip()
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

        try:
            with openai.OpenAI(
                base_url=self.address,
                api_key=self.key or "none",
                timeout=TIMEOUT_SECONDS,
                max_retries=RETRIES,
            ) as client:
                # No temperature or token limit is sent: reasoning models refuse them.
                messages: Any = messages_of(conversation)
                response = client.chat.completions.with_raw_response.create(
                    model=model, messages=messages
                )
            return _Completion.model_validate_json(response.content).choices[0]
        except openai.APITimeoutError:
            fault = f"didn't answer within {TIMEOUT_SECONDS:g} seconds. {_TRY_AGAIN}"
        except openai.APIConnectionError:
            fault = "can't be reached. Check OPENAI_BASE_URL and that the server is running."
        except openai.APIStatusError as error:
            fault = self._describe(error, model)
        except (openai.OpenAIError, ValidationError):
            fault = "didn't send a chat completion. Check OPENAI_BASE_URL, which often ends in /v1."
        # Raised outside the handlers so as not to chain the cause, which can quote the key.
        host = urlsplit(self.address).netloc.rpartition("@")[2]
        raise ServiceError(f"The service at {host} {fault}")

    def _describe(self, error: "openai.APIStatusError", model: str) -> str:
        match error.status_code:
            case 401 | 403:
                return f"denied access to {model}. Check OPENAI_API_KEY."
            case 404:
                return f"has no model {model!r}. Check the name, and OPENAI_BASE_URL."
            case 429:
                return f"is still over its rate limit or quota after retries. {_TRY_AGAIN}"
        said = str(error.body.get("message", "") if isinstance(error.body, dict) else "")
        if self.key:
            said = said.replace(self.key, "[key]")
        detail = f" ({textwrap.shorten(said, 300)})" if said else ""
        return f"answered with status {error.status_code}{detail}. {_TRY_AGAIN}"


def _is_web_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        is_web = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return is_web and not re.search(r"\s", address)
