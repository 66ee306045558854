"""Turning a question into tokens, for any tokenizer with or without a chat template."""

from collections.abc import Sequence

import numpy as np
from transformers import PreTrainedTokenizerBase

from tomviz.backends.protocol import Conversation, Prompt, Question, Tokens, messages_of


def encode(tokenizer: PreTrainedTokenizerBase, question: Question) -> Prompt | None:
    """The tokens that both replies share, or None when one reply merely extends the other."""
    opening = _opening(tokenizer, (question.text,))
    # A chat template writes its own BOS, and the tokenizer must not add a second.
    first, second = tokenizer(
        [opening + _as_text(tokenizer, reply) for reply in question.replies],
        add_special_tokens=not tokenizer.chat_template,
    )["input_ids"]
    shared = shared_length(first, second)
    if shared in (len(first), len(second)):
        return None
    answers = (first[shared], second[shared])
    texts = decode(tokenizer, answers)
    stem = question.replies[0][: shared_length(*question.replies)].rpartition(" ")[0]
    return Prompt(tuple(first[:shared]), answers, (texts[0], texts[1]), stem)


def encode_conversation(
    tokenizer: PreTrainedTokenizerBase, conversation: Conversation
) -> tuple[int, ...]:
    opening = _opening(tokenizer, conversation)
    return tuple(tokenizer.encode(opening, add_special_tokens=not tokenizer.chat_template))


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


def decode(tokenizer: PreTrainedTokenizerBase, ids: tuple[int, ...]) -> list[str]:
    return [str(tokenizer.decode([token])) for token in ids]


def shared_length(first: Sequence[object], second: Sequence[object]) -> int:
    parted = (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(parted, min(len(first), len(second)))


def _as_text(tokenizer: PreTrainedTokenizerBase, text: str) -> str:
    """Break up any control token that a story spells, which would otherwise end the turn."""
    for token in tokenizer.added_tokens_decoder.values():
        if token.special:
            text = text.replace(token.content, " ".join(token.content))
    return text


def _opening(tokenizer: PreTrainedTokenizerBase, conversation: Conversation) -> str:
    """Everything before the reply. It has no system turn, which some templates refuse."""
    conversation = tuple(_as_text(tokenizer, turn) for turn in conversation)
    if not tokenizer.chat_template:
        return "".join(turn + ("\nAnswer: ", "\n\n")[i % 2] for i, turn in enumerate(conversation))
    opening = tokenizer.apply_chat_template(
        messages_of(conversation),
        tokenize=False,
        add_generation_prompt=True,
        enable_thinking=False,  # Qwen3 would otherwise expect to reason before it answers
        date_string="1 Jan 2025",  # Llama 3 would otherwise get a new prompt every day
    )
    return str(opening)
