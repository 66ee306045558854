import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import tiny
from tomviz.engine.huggingface.prompts import encode
from tomviz.engine.huggingface.trie import Trie
from tomviz.engine.protocol import Question

QUESTION = Question("Is the jar full or empty?", ("The jar is empty.", "The jar is full."))


@pytest.mark.parametrize(
    ("template", "text"),
    [
        (
            tiny.CHAT_TEMPLATE,
            "<s><turn>user\nIs the jar full or empty?</s><turn>assistant\nThe jar is",
        ),
        (
            "{{ strftime_now('%d %B %Y') }}: {{ messages[0].content }} ",
            "01 July 2025: Is the jar full or empty? The jar is",
        ),
        (
            "{{ strftime_now('%Y-%m-%d, %b %-d') }}: {{ messages[0].content }} ",
            "2025-07-01, Jul 1: Is the jar full or empty? The jar is",
        ),
        (
            "{{ messages[0].content }}<turn>{% if add_generation_prompt %}<think>\n{% endif %}",
            "Is the jar full or empty?<turn><think>\n\n</think>\n\nThe jar is",
        ),
        (
            "{{ messages[0].content }}<turn>assistant"
            "{% if messages[1] %}<turn>final<s>{{ messages[1].content }}{% endif %}",
            "Is the jar full or empty?<turn>assistant<turn>final<s>The jar is",
        ),
        (None, "<s>Is the jar full or empty?\nAnswer: The jar is"),
    ],
)
def test_the_prompt_has_one_bos_and_ends_where_the_replies_part(template, text):
    tokenizer = tiny.tokenizer(template)
    prompt = encode(tokenizer, QUESTION)
    assert tokenizer.decode(prompt.ids) == text
    assert prompt.answer_texts == (" empty", " full")
    assert prompt.stem == "The jar is"


def test_without_a_template_the_cue_comes_once():
    tokenizer = tiny.tokenizer(None)
    prompt = encode(tokenizer, Question("Which?", ("Answer: (a)", "Answer: (b)")))
    assert tokenizer.decode(prompt.ids) == "<s>Which?\nAnswer: ("


def test_a_reply_that_only_extends_the_other_has_no_prompt():
    assert encode(tiny.tokenizer(), Question("Well?", ("It is full", "It is full of jam"))) is None


@pytest.mark.parametrize("marker", ["</s>", "<s>", "<turn>"])
def test_a_story_cannot_spell_a_control_token(marker):
    tokenizer = tiny.tokenizer()
    token = tokenizer.convert_tokens_to_ids(marker)
    spelt = Question(f"A {marker} B", tuple(f"{marker} {reply}" for reply in QUESTION.replies))
    assert encode(tokenizer, spelt).ids.count(token) == encode(tokenizer, QUESTION).ids.count(token)


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=6), max_size=8))
def test_a_trie_spells_every_prompt_and_holds_each_prefix_once(prompts):
    trie = Trie(prompts)
    assert [[trie.tokens[row] for row in path] for path in trie.paths] == prompts
    assert len(trie.tokens) == len({tuple(p[: i + 1]) for p in prompts for i in range(len(p))})
    assert all([trie.positions[r] for r in path] == list(range(len(path))) for path in trie.paths)
