"""Turning a question into tokens, for any tokenizer with or without a chat template."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from transformers import PreTrainedTokenizerBase

from tomviz.backends.huggingface import templates
from tomviz.backends.protocol import Conversation, Prompt, Question, Tokens, messages_of
from tomviz.core.text import Messages, Text, shared_length


def encode(tokenizer: PreTrainedTokenizerBase, question: Question) -> Prompt | None:
    """The tokens that all replies share. None if one token must tell them apart, and none does."""
    opening = templates.opening(tokenizer, messages_of((question.text,)))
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
        text, adds = templates.opening(tokenizer, prompt), not tokenizer.chat_template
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
