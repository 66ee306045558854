"""Unusual architectures: each gives a stock model's results, or a refusal that says why."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from tests import tiny
from tests.engine import test_latentqa as latentqa
from tests.engine.in_process import InProcess
from tests.engine.test_completing import check_against_stock, ids_of
from tests.engine.test_forward import REQUEST, assert_matches
from tests.engine.test_prompts import QUESTION
from tests.reference import Reference
from tomviz.engine.huggingface.trainers import choices, vector
from tomviz.engine.latentqa import Answer
from tomviz.engine.protocol import (
    Branch,
    Contrasted,
    Dtype,
    Examine,
    Generate,
    Sampling,
    TrainChoices,
    TrainVector,
)
from tomviz.errors import TomvizError

CONTRAST = Contrasted((5, 6, 7), ((8, 1), (9, 1)), ((10, 1), (11, 1), (12, 1)))
SLOW_BECAUSE = {
    "gpt-oss": "sinks",
    "lfm2": "recurrent or convolutional",
    "granite-hybrid": "recurrent or convolutional",
    "gemma4-shared-keys": "keys and values of others",
}


@pytest.mark.parametrize("family", sorted({*tiny.UNUSUAL, *tiny.NESTED} - {"gemma3n"}))
def test_edits_replies_and_latentqa_match_a_stock_model(family, tiny_folder, tmp_path):
    folder, path = tiny_folder(family), tmp_path / "decoder.safetensors"
    client = check_against_stock(folder)
    assert_matches(client, Reference(folder), REQUEST)
    start = np.ones(32, np.float32)
    assert np.abs(client.call(TrainVector(1, start, (CONTRAST,) * 3)) - start).max() > 0
    checks = {check.topic: check for check in client.call(Examine())}
    weights, asked = latentqa.random_decoder(folder, path), Answer(path, latentqa.EXAMPLE, 5)
    if why := SLOW_BECAUSE.get(family):
        assert why in checks["Fast path"].finding
        with pytest.raises(TomvizError, match=f"LatentQA can't run .*{why}"):
            client.answer(asked)
    else:
        assert checks["Fast path"].ok
        plain = latentqa.PlainDecoder(folder, weights)
        assert client.answer(asked) == [plain.answer(query, 5) for query in latentqa.QUERIES]


@pytest.mark.parametrize("family", SLOW_BECAUSE)
def test_low_precision_does_not_let_one_onto_the_packed_path(family, tiny_folder):
    assert InProcess(tiny_folder(family), Dtype.BFLOAT16).ready.packed_tokens == 0


def test_a_vector_trains_the_same_with_its_prompt_read_each_time(tiny_folder, monkeypatch):
    client = InProcess(tiny_folder())
    request = TrainVector(1, np.ones(32, np.float32), (CONTRAST,) * 3)
    from_cache = client.call(request)
    monkeypatch.setattr(vector, "why_not_packed", lambda _: "a test says so")
    np.testing.assert_allclose(client.call(request), from_cache, atol=1e-4)


def test_a_token_of_no_weight_teaches_a_vector_nothing(tiny_folder):
    client, start = InProcess(tiny_folder()), np.ones(32, np.float32)
    short, unweighted, weighted = (
        client.call(TrainVector(1, start, (Contrasted((5, 6, 7), ((8, 1), *more)),) * 3))
        for more in ((), ((9, 0),), ((9, 1),))
    )
    np.testing.assert_allclose(unweighted, short, atol=1e-4)
    assert np.abs(weighted - short).max() > 0.01


def test_teaching_keeps_to_a_sliding_window_and_refuses_a_hybrid(tiny_folder):
    client, question = InProcess(tiny_folder("gemma3-windows")), replace(QUESTION, whole=True)
    (prompt,) = client.encode([question])
    reference = Reference(tiny_folder("gemma3-windows"))
    _, sums, _ = reference.intervene(prompt.ids, [], prompt.tails, REQUEST.read)
    found = choices.mean_logprobs(client.loaded, [question])[0]
    np.testing.assert_allclose(found, sums / list(map(len, prompt.tails)), atol=1e-3)
    with pytest.raises(TomvizError, match="Teaching can't run"):
        InProcess(tiny_folder("lfm2")).call(
            TrainChoices(latentqa.SCHEDULE, (1,), (), range(0), None)
        )


def test_several_residual_streams_are_refused(tiny_folder):
    with pytest.raises(TomvizError, match="several residual streams"):
        InProcess(tiny_folder("gemma3n"))


def test_longrope_is_kept_below_its_change_of_scale(tiny_folder):
    with pytest.raises(TomvizError, match="reads at most 128"):
        InProcess(tiny_folder("phi3")).complete([("Hello",)], 130)


@pytest.mark.parametrize("named_in", ["generation config", "added tokens"])
@pytest.mark.parametrize("family", ["gemma3", "phi3"])
def test_a_reply_ends_at_a_stop_token_wherever_it_is_named(family, named_in, tiny_folder, tmp_path):
    folder, ids = shutil.copytree(tiny_folder(family), tmp_path / "model"), ids_of(("Hello",))
    said = Reference(folder).model.generate(torch.tensor([ids]), max_new_tokens=6, do_sample=False)
    said = said[0, len(ids) :].tolist()
    stop = next(token for token in said if token != said[0] and token not in ids)
    if named_in == "generation config":
        (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": [1, stop]}))
    else:
        saved = json.loads((folder / "tokenizer.json").read_bytes())
        spelt = tiny.tokenizer().convert_ids_to_tokens(stop)
        saved["added_tokens"].append(saved["added_tokens"][-1] | {"id": stop, "content": spelt})
        (folder / "tokenizer.json").write_text(json.dumps(saved))
    client, before = InProcess(str(folder)), said[: said.index(stop)]
    assert client.complete([("Hello",)], 6) == [tiny.tokenizer().decode(before).strip()]
    turn = Branch(("Hello",), 0, is_chat=True)
    (reply,) = client.call(Generate((turn,), Sampling(1e-4, 0.5, 6, 99)))
    assert (list(reply.tokens), reply.ended) == (before, True)
