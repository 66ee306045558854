"""Turning a question into tokens, for any tokenizer with or without a chat template."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np
from transformers import PreTrainedTokenizerBase

from tomviz.backends.huggingface import templates
from tomviz.backends.protocol import Conversation, Prompt, Question, Tokens


def encode(tokenizer: PreTrainedTokenizerBase, question: Question) -> Prompt | None:
    """The tokens that all replies share. None if one token must tell them apart, and none does."""
    opening = templates.opening(tokenizer, (question.text,))
    if question.replies[0].startswith(templates.CUE):
        opening = opening.removesuffix(templates.CUE)
    texts = [opening + templates.as_text(tokenizer, reply) for reply in question.replies]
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
        reply_at=bisect_right(ends, len(opening)),
    )


def encode_conversation(
    tokenizer: PreTrainedTokenizerBase, conversation: Conversation
) -> tuple[int, ...]:
    opening = templates.opening(tokenizer, conversation)
    if not tokenizer.chat_template:
        opening = opening.rstrip()  # the space belongs to the reply's first token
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


def encode_branch(
    tokenizer: PreTrainedTokenizerBase, lines: tuple[str, ...], is_chat: bool
) -> tuple[int, ...]:
    return encode_conversation(tokenizer, lines) if is_chat else encode_lines(tokenizer, lines).ids


def decode(tokenizer: PreTrainedTokenizerBase, ids: tuple[int, ...]) -> list[str]:
    return [str(tokenizer.decode([token])) for token in ids]


def shared_length(*sequences: Sequence[object]) -> int:
    parted = (i for i, own in enumerate(zip(*sequences, strict=False)) if len(set(own)) > 1)
    return next(parted, min(map(len, sequences)))
