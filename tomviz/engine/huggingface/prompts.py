"""Conversations and questions as text and tokens, for any tokenizer, with or without a template."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from itertools import accumulate

import numpy as np
from jinja2 import TemplateError
from transformers import PreTrainedTokenizerBase

from tomviz.core.text import Messages, Text, shared_length
from tomviz.engine.protocol import Conversation, Prompt, Question, Tokens, messages_of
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


def encode(tokenizer: PreTrainedTokenizerBase, question: Question) -> Prompt | None:
    """The tokens that all replies share. None if one token must tell them apart, and none does."""
    start = opening(tokenizer, messages_of((question.text,)))
    if question.replies[0].startswith(CUE):
        start = start.removesuffix(CUE)
    texts = [start + as_text(tokenizer, reply) for reply in question.replies]
    # A chat template writes its own BOS, and the tokenizer must not add a second.
    encoded = tokenizer(
        texts, add_special_tokens=not tokenizer.chat_template, return_offsets_mapping=True
    )
    replies = encoded["input_ids"]
    shared = min(shared_length(*replies), *(len(reply) - 1 for reply in replies))
    answers = tuple(reply[shared] for reply in replies)
    if not question.whole and len(set(answers)) < len(answers):
        return None
    ends = tuple(end for _, end in encoded["offset_mapping"][0][:shared])
    return Prompt(
        tuple(replies[0][:shared]),
        answers,
        tuple(decode(tokenizer, answers)),
        stem=question.replies[0][: shared_length(*question.replies)].rpartition(" ")[0],
        tails=tuple(tuple(reply[shared:]) for reply in replies if question.whole),
        text=texts[0][: ends[-1]],
        ends=ends,
        reply_at=bisect_right(ends, len(start)),
    )


def encode_conversation(
    tokenizer: PreTrainedTokenizerBase, conversation: Conversation
) -> tuple[int, ...]:
    return spell(tokenizer, messages_of(conversation)).ids


def spell(
    tokenizer: PreTrainedTokenizerBase, prompt: str | Messages, answers: Sequence[str] = ()
) -> Text:
    """An answer has the tokens that it takes after the prompt, unless it would change the prompt's.

    A text that starts with a control token has been through a template, which writes its own BOS.
    """
    if isinstance(prompt, str):
        controls = (own.content for own in tokenizer.added_tokens_decoder.values() if own.special)
        text, adds = prompt, not prompt.startswith(tuple(controls))
    else:
        text, adds = opening(tokenizer, prompt), not tokenizer.chat_template
        text = text.rstrip() if adds else text  # the space belongs to the reply's first token
    encoded = tokenizer(text, add_special_tokens=adds, return_offsets_mapping=True)
    ids, ends = encoded["input_ids"], accumulate((end for _, end in encoded["offset_mapping"]), max)

    def tail(answer: str) -> tuple[int, ...]:
        whole = tokenizer.encode(text + answer, add_special_tokens=adds)
        if whole[: len(ids)] == ids:
            return tuple(whole[len(ids) :])
        return tuple(tokenizer.encode(answer, add_special_tokens=False))

    return Text(text, tuple(ids), tuple(ends), tuple(map(tail, answers)))


def encode_lines(tokenizer: PreTrainedTokenizerBase, lines: Sequence[str]) -> Tokens:
    """Each line is encoded alone, so that no token depends on a later line."""
    encoded = tokenizer(
        list(lines),
        add_special_tokens=False,
        split_special_tokens=True,
        return_offsets_mapping=True,
    )
    starts_with_bos = tokenizer("a")["input_ids"][0] == tokenizer.bos_token_id
    rows = [(tokenizer.bos_token_id, 0, 0)] if starts_with_bos else []
    for line, ids in enumerate(encoded["input_ids"]):
        spans = zip(ids, encoded["offset_mapping"][line], strict=True)
        rows += [(token, line, end) for token, (_, end) in spans]
    ids, numbers, ends = zip(*rows, strict=True)
    return Tokens(ids, np.array(numbers), np.array(ends))


def encode_branch(
    tokenizer: PreTrainedTokenizerBase, lines: tuple[str, ...], is_chat: bool
) -> tuple[int, ...]:
    return encode_conversation(tokenizer, lines) if is_chat else encode_lines(tokenizer, lines).ids


def decode(tokenizer: PreTrainedTokenizerBase, ids: tuple[int, ...]) -> list[str]:
    return [str(tokenizer.decode([token])) for token in ids]
