"""A conversation as text, up to where a reply's own words start, whatever the chat template."""

import re
from datetime import datetime
from functools import lru_cache

from transformers import PreTrainedTokenizerBase

from tomviz.backends.protocol import Conversation, messages_of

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


def opening(tokenizer: PreTrainedTokenizerBase, conversation: Conversation) -> str:
    """Everything before the reply. It has no system turn, which some templates refuse."""
    conversation = tuple(as_text(tokenizer, turn) for turn in conversation)
    if not tokenizer.chat_template:
        return "".join(turn + (f"\n{CUE}", "\n\n")[i % 2] for i, turn in enumerate(conversation))
    return _rendered(tokenizer, conversation) + past_reasoning(tokenizer)


@lru_cache(maxsize=2)
def past_reasoning(tokenizer: PreTrainedTokenizerBase) -> str:
    """What leads from a template's end to the answer, where the model would otherwise reason.

    That closes a block that the template opens, or else names the channel of a finished reply.
    """
    asked = _rendered(tokenizer, ("Hello",))
    if block := _OPEN_REASONING.search(asked):
        return f"\n</{block[1]}>\n\n"
    answered = _rendered(tokenizer, ("Hello", _REPLY)).partition(_REPLY)[0]
    lead = answered.removeprefix(asked) if answered.startswith(asked) else ""
    return lead if as_text(tokenizer, lead) != lead else ""


def as_text(tokenizer: PreTrainedTokenizerBase, text: str) -> str:
    """Break up any control token that a story spells, which would otherwise end the turn."""
    for token in tokenizer.added_tokens_decoder.values():
        if token.special:
            text = text.replace(token.content, " ".join(token.content))
    return text


def _rendered(tokenizer: PreTrainedTokenizerBase, conversation: Conversation) -> str:
    text = tokenizer.apply_chat_template(
        messages_of(conversation),
        chat_template=_FIXED_CLOCK + tokenizer.get_chat_template(),
        tokenize=False,
        add_generation_prompt=len(conversation) % 2 == 1,
        enable_thinking=False,  # Qwen3 would otherwise expect to reason before it answers
        date_string="1 Jan 2025",  # Llama 3 would otherwise get a new prompt every day
    )
    return str(text)
