"""Conversations answered together, against a stock model that gets them one at a time."""

import numpy as np
import pytest
import torch

from tests import tiny
from tests.engine.in_process import InProcess, needs_cuda
from tests.reference import Reference
from tomviz.engine.huggingface import prefill
from tomviz.engine.huggingface.loader import load
from tomviz.engine.protocol import ModelSpec
from tomviz.errors import TomvizError

SHOTS = ("Where is the jug?", "By the door.")
STORY = "The water is in the blue jug, and Ana has gone to the market."
CONVERSATIONS = (
    (*SHOTS, f"{STORY} Who knows?"),
    (*SHOTS, f"{STORY} Does Ana know where it is?"),
    (*SHOTS, f"{STORY} Who knows?"),
    ("Hello",),
)


def ids_of(conversation):
    turns = (
        f"<turn>{('user', 'assistant')[i % 2]}\n{text}</s>" for i, text in enumerate(conversation)
    )
    return tiny.tokenizer().encode(f"{''.join(turns)}<turn>assistant\n")


def reply(reference, conversation, tokens):
    ids = torch.tensor([ids_of(conversation)])
    said = reference.model.generate(
        ids, max_new_tokens=tokens, do_sample=False, use_cache=False, eos_token_id=[0, 1, 2]
    )
    return tiny.tokenizer().decode(said[0, ids.shape[1] :], skip_special_tokens=True).strip()


def check_against_stock(folder):
    client, reference = InProcess(folder), Reference(folder)
    # Each request goes on from the one before, which it may repeat or leave at once.
    for conversations in (
        CONVERSATIONS,
        CONVERSATIONS[1:],
        CONVERSATIONS[1:2],
        CONVERSATIONS[::-1],
    ):
        assert client.complete(conversations, 6) == [reply(reference, c, 6) for c in conversations]
    expected = [reference.run(ids_of(conversation), 2)[0] for conversation in CONVERSATIONS]
    np.testing.assert_allclose(client.peek(CONVERSATIONS, 2), expected, atol=2e-3, rtol=1e-3)
    return client


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_each_conversation_gets_the_reply_that_it_would_alone(family, tiny_folder, monkeypatch):
    monkeypatch.setattr(prefill, "ROWS_A_PASS", 16)
    check_against_stock(tiny_folder(family))


@needs_cuda
def test_on_cuda_too(tiny_folder):
    assert check_against_stock(tiny_folder()).ready.device.startswith("cuda")


def test_a_shared_context_is_read_once_and_the_examples_once_for_all_requests(tiny_folder):
    loaded, rows = load(ModelSpec(tiny_folder())), []
    client = InProcess(loaded)
    loaded.model.register_forward_pre_hook(lambda _, inputs: rows.append(inputs[0].numel()))
    client.complete(CONVERSATIONS[:2], 1)
    prefixes = {
        tuple(ids[: n + 1]) for ids in map(ids_of, CONVERSATIONS[:2]) for n in range(len(ids))
    }
    assert sum(rows) == len(prefixes)
    client.complete(((*SHOTS, "Why?"),), 1)
    assert rows[-1] < len(ids_of(("Why?",)))
    with pytest.raises(TomvizError, match="reads at most 512"):
        client.complete(CONVERSATIONS, 500)
