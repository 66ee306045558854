"""Turning a question into tokens, for any tokenizer with or without a chat template."""

from os.path import commonprefix

from transformers import PreTrainedTokenizerBase

from tomviz.serving.protocol import Prompt, Question


def encode(tokenizer: PreTrainedTokenizerBase, question: Question) -> Prompt | None:
    """The tokens that both replies share, or None when one reply merely extends the other."""
    opening = _opening(tokenizer, question.text)
    # A chat template writes its own BOS, and the tokenizer must not add a second.
    first, second = tokenizer(
        [opening + reply for reply in question.replies],
        add_special_tokens=not tokenizer.chat_template,
    )["input_ids"]
    shared = len(commonprefix([first, second]))
    if shared in (len(first), len(second)):
        return None
    answers = (first[shared], second[shared])
    texts = decode(tokenizer, answers)
    stem = commonprefix(list(question.replies)).rpartition(" ")[0]
    return Prompt(tuple(first[:shared]), answers, (texts[0], texts[1]), stem)


def decode(tokenizer: PreTrainedTokenizerBase, ids: tuple[int, ...]) -> list[str]:
    return [str(tokenizer.decode([token])) for token in ids]


def _opening(tokenizer: PreTrainedTokenizerBase, text: str) -> str:
    """Everything before the reply: a single user turn, since some templates refuse a system one."""
    for marker in tokenizer.all_special_tokens:
        # A story that spells a control token must stay text, and not end the user's turn.
        text = text.replace(marker, " ".join(marker))
    if not tokenizer.chat_template:
        return f"{text}\nAnswer: "
    opening = tokenizer.apply_chat_template(
        [{"role": "user", "content": text}],
        tokenize=False,
        add_generation_prompt=True,
        enable_thinking=False,  # Qwen3 would otherwise expect to reason before it answers
        date_string="1 Jan 2025",  # Llama 3 would otherwise get a new prompt every day
    )
    return str(opening)
