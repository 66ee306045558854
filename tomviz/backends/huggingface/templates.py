"""A conversation as text, up to where a reply's own words start, whatever the chat template."""

import re
from datetime import datetime
from functools import lru_cache

from jinja2 import TemplateError
from transformers import PreTrainedTokenizerBase

from tomviz.backends.protocol import messages_of
from tomviz.core.text import Messages
from tomviz.errors import TomvizError

CUE = "Answer: "
"""What leads to each reply, for a model with no template."""

_TODAY = datetime(2025, 7, 1)
_FIELDS = {f"%{letter}": _TODAY.strftime(f"%{letter}") for letter in "aAbBdHIjmMpSyY"}
_FIELDS |= {"%-d": "1", "%e": " 1", "%-m": "7", "%F": "2025-07-01"}
# A template can't be passed a function, only define one.
_FIXED_CLOCK = (
    "{% macro strftime_now(format) %}{{ format"
    + "".join(f"|replace({field!r}, {value!r})" for field, value in _FIELDS.items())
    + " }}{% endmacro +%}"
)
_OPEN_REASONING = re.compile(r"<([\w:]*(?:think|thought|reason)\w*)>\s*\Z")
_REPLY = "\N{OBJECT REPLACEMENT CHARACTER}"


def opening(tokenizer: PreTrainedTokenizerBase, messages: Messages) -> str:
    """Everything before the reply's next word. A final turn of the assistant's starts the reply."""
    turns = [{**one, "content": as_text(tokenizer, one["content"])} for one in messages]
    begun = turns.pop()["content"] if turns[-1]["role"] == "assistant" else ""
    if not tokenizer.chat_template:
        ends = (f"\n{CUE}" if one["role"] == "user" else "\n\n" for one in turns)
        return "".join(one["content"] + end for one, end in zip(turns, ends, strict=True)) + begun
    return _rendered(tokenizer, turns) + past_reasoning(tokenizer) + begun


@lru_cache(maxsize=2)
def past_reasoning(tokenizer: PreTrainedTokenizerBase) -> str:
    """What leads from a template's end to the answer, where the model would otherwise reason.

    That closes a block that the template opens, or else names the channel of a finished reply.
    """
    asked = _rendered(tokenizer, messages_of(("Hello",)))
    if block := _OPEN_REASONING.search(asked):
        return f"\n</{block[1]}>\n\n"
    answered = _rendered(tokenizer, messages_of(("Hello", _REPLY))).partition(_REPLY)[0]
    lead = answered.removeprefix(asked) if answered.startswith(asked) else ""
    return lead if as_text(tokenizer, lead) != lead else ""


def as_text(tokenizer: PreTrainedTokenizerBase, text: str) -> str:
    """Break up any control token that a story spells, which would otherwise end the turn."""
    for token in tokenizer.added_tokens_decoder.values():
        if token.special:
            text = text.replace(token.content, " ".join(token.content))
    return text


def _rendered(tokenizer: PreTrainedTokenizerBase, messages: Messages) -> str:
    try:
        text = tokenizer.apply_chat_template(
            [dict(one) for one in messages],
            chat_template=_FIXED_CLOCK + tokenizer.get_chat_template(),
            tokenize=False,
            add_generation_prompt=messages[-1]["role"] != "assistant",
            enable_thinking=False,  # Qwen3 would otherwise expect to reason before it answers
            date_string="1 Jan 2025",  # Llama 3 would otherwise get a new prompt every day
        )
    except TemplateError as error:
        raise TomvizError(f"The model's chat template refuses these messages: {error}") from error
    return str(text)
