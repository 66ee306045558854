"""The packed decoder and its training, against stock models asked one question at a time."""

from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer, LlamaConfig

from tests import tiny
from tests.conftest import real_model
from tests.engine.in_process import InProcess, needs_cuda
from tests.reference import Reference, gate_lora, with_lora
from tomviz.core.model import ModelInfo
from tomviz.core.recipes import Schedule
from tomviz.engine.huggingface.embedder import embed
from tomviz.engine.huggingface.loader import Loaded
from tomviz.engine.huggingface.lora import new_adapter
from tomviz.engine.latentqa import Answer, DecoderExample, Query, TrainAdapter, TrainDecoder
from tomviz.engine.protocol import Dtype
from tomviz.evaluation.judge.verdicts import EMBEDDER

LINES = ("Two people talk.\n", "A: The water is by the door.\n", "B: Is it far?\n")
QUERIES = (
    Query(3, "What does A want?", " the blue jug"),
    Query(2, "Where is it?", " the door"),
    Query(1, "Who?", " nobody"),
)
EXAMPLE = DecoderExample(LINES, (-1, 0, 1), 2, QUERIES)
SCHEDULE = Schedule(steps=10, rank=2, rate=0.03)
FAMILIES = ["llama", "qwen3", "gemma2", "mistral", "gpt2"]


def encode(text):
    return tiny.tokenizer().encode(text, add_special_tokens=False)


class PlainDecoder:
    """The target's pass over just the lines that a query sees, then the decoder's own."""

    def __init__(self, folder, weights):
        self.target, self.decoder = Reference(folder), Reference(folder)
        self.marks = weights["marks"]
        with_lora(self.decoder, weights)

    def patch(self, query):
        lines = [encode(line) for line in LINES[: query.lines]]
        ids = torch.tensor([[0, *(token for line in lines for token in line)]])
        states = self.target.model(ids, output_hidden_states=True).hidden_states
        by_line = states[EXAMPLE.layer + 1][0, 1:].split([len(line) for line in lines])
        taken = [self.taken(line) for line in by_line]
        marks = [torch.zeros(32), *self.marks]
        marked = torch.stack([marks[i] for i, line in enumerate(taken) for _ in line])
        patch = torch.cat(taken)
        return patch + marked * patch.detach().norm(dim=-1, keepdim=True) / 32**0.5

    def taken(self, line):
        return line

    def logprobs(self, query, said):
        patch = self.patch(query)
        asked = [0, *encode("?") * len(patch), *encode(query.question)]
        with self.written(patch, [*asked, *said]):
            logits = self.decoder.model(torch.tensor([[*asked, *said]])).logits
        return logits[0, len(asked) - 1 :].log_softmax(-1)

    def written(self, patch, ids):
        def write(_module, _inputs, output):
            return torch.cat([output[:, :1], patch[None], output[:, 1 + len(patch) :]], 1)

        return self.decoder.blocks[0].register_forward_hook(write)

    def loss(self, queries):
        answers = [encode(query.answer) for query in queries]
        rows = [self.logprobs(q, a[:-1]) for q, a in zip(queries, answers, strict=True)]
        targets = torch.tensor([token for answer in answers for token in answer])
        return torch.nn.functional.nll_loss(torch.cat(rows), targets)

    def answer(self, query, tokens):
        said = []
        while len(said) < tokens and not set(said) & {0, 1, 2}:
            said.append(int(self.logprobs(query, said)[-1].argmax()))
        return tiny.tokenizer().decode(said, skip_special_tokens=True).partition("\n")[0].strip()


class PlainLightDecoder(PlainDecoder):
    def taken(self, line):
        return torch.stack([run.mean(0) for run in line.split(4)])

    def written(self, patch, ids):
        rows = torch.tensor([0, *range(1 + len(patch), len(ids))])
        alone = self.target.model(
            torch.tensor(ids)[rows][None],
            position_ids=rows[None],
            attention_mask=torch.ones(1, len(rows)),
            output_hidden_states=True,
        ).hidden_states[EXAMPLE.layer + 1]
        entering = torch.cat([alone[:, :1], patch[None], alone[:, 1:]], 1)
        return self.decoder.blocks[EXAMPLE.layer].register_forward_hook(lambda *_: entering)


def random_decoder(folder, path, light=False):
    weights = tiny.lora(Reference(folder).blocks, range(EXAMPLE.layer + 1 if light else 0, 4))
    weights["marks"] = torch.randn(2, 32, generator=torch.Generator().manual_seed(1))
    safetensors.torch.save_file(weights, path)
    return weights


def tensors(trained):
    return {name: torch.from_numpy(array) for name, array in trained.weights.items()}


@pytest.mark.parametrize("light", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
def test_packed_questions_get_the_answers_and_the_loss_that_each_would_alone(
    family, light, tiny_folder, tmp_path
):
    folder, path = tiny_folder(family), tmp_path / "decoder.safetensors"
    client, reference = InProcess(folder), PlainLightDecoder if light else PlainDecoder
    plain = reference(folder, random_decoder(folder, path, light))
    answers = client.answer(Answer(path, EXAMPLE, 5))
    assert answers == [plain.answer(query, 5) for query in QUERIES]
    assert len(set(answers)) > 1

    before = client.train(TrainDecoder(SCHEDULE, (EXAMPLE,) * 10, range(3), None, light))
    after = client.train(TrainDecoder(SCHEDULE, (EXAMPLE,) * 10, range(3, 4), before.state, light))
    expected = reference(folder, tensors(before)).loss(QUERIES).item()
    assert after.losses[0] == pytest.approx(expected, rel=2e-3)
    assert after.losses[0] < (1 if light else 0.95) * before.losses[0]


def test_a_decoders_run_can_begin_from_anothers_weights(tiny_folder):
    client, examples = InProcess(tiny_folder("llama")), (EXAMPLE,) * 10
    first = client.train(TrainDecoder(SCHEDULE, examples, range(3), None, True))
    went_on = client.train(TrainDecoder(SCHEDULE, examples, range(3, 4), first.state, True))
    begun = client.train(TrainDecoder(SCHEDULE, examples, range(1), None, True, first.weights))
    assert begun.losses == pytest.approx(went_on.losses)


@pytest.mark.parametrize("light", [False, True])
def test_an_adapter_follows_the_gradient_through_the_frozen_decoder(light, tiny_folder, tmp_path):
    folder, path = tiny_folder(), tmp_path / "decoder.safetensors"
    client, reference = InProcess(folder), PlainLightDecoder if light else PlainDecoder
    plain = reference(folder, random_decoder(folder, path, light))
    example = replace(EXAMPLE, queries=QUERIES[:1])
    request = TrainAdapter(SCHEDULE, path, len("B:"), 0.0, (example,) * 10, range(1), None)
    stepped, fresh = client.call(request), new_adapter(plain.target.blocks, range(3), 2, 0)
    assert set(stepped.weights) == set(fresh)

    layers = with_lora(plain.target, fresh)
    gate_lora(layers, start=len(encode("".join(LINES[:2]) + "B:")))
    loss = plain.loss(example.queries)
    loss.backward()
    assert stepped.losses[0] == pytest.approx(loss.item(), rel=1e-4)
    for key, layer in layers.items():  # Adam's first step goes against each gradient's sign
        gradient = layer.lora_B["default"].weight.grad
        clear = gradient.abs() > 1e-4
        assert torch.equal(tensors(stepped)[f"{key}.up"].sign()[clear], -gradient.sign()[clear])
        assert clear.any()


def test_restraint_charges_for_the_drift_of_the_spoken_tokens_alone(tiny_folder, tmp_path):
    folder, path = tiny_folder(), tmp_path / "decoder.safetensors"
    client, plain = (
        InProcess(folder),
        PlainDecoder(folder, random_decoder(folder, path)),
    )
    example = replace(EXAMPLE, queries=QUERIES[:1])
    request = TrainAdapter(SCHEDULE, path, len("B:"), 5.0, (example,) * 10, range(3), None)
    before = client.call(request)
    after = client.call(replace(request, steps=range(3, 4), state=before.state))

    ids, start = [0, *encode("".join(LINES))], len(encode("".join(LINES[:2]) + "B:"))

    def spoken():
        states = plain.target.model(torch.tensor([ids]), output_hidden_states=True).hidden_states
        return states[EXAMPLE.layer + 1][0, start:]

    bare = spoken()
    gate_lora(with_lora(plain.target, tensors(before)), start=start)
    drift = ((spoken() - bare).norm(dim=-1) / bare.norm(dim=-1)).square().mean().item()
    assert drift > 0.01
    assert after.losses[0] == pytest.approx(
        plain.loss(example.queries).item() + 5 * drift, rel=1e-3
    )


def learn_to_read_and_steer(client, path, layer=2, rate=0.02):
    """A decoder learns which word was said, and an adapter then changes what it hears."""
    examples = tuple(
        DecoderExample(
            ("Talk.\n", f"A: {word}\n"), (-1, 0), layer, (Query(2, "Which?", f" {word}\n"),)
        )
        for word in ("water", "door")
    )
    schedule = Schedule(steps=80, rank=4, rate=rate)
    trained = client.train(TrainDecoder(schedule, examples * 40, range(80), None))
    safetensors.torch.save_file(tensors(trained), path)
    assert [client.answer(Answer(path, example, 4)) for example in examples] == [
        ["water"],
        ["door"],
    ]
    wished = (replace(examples[0], queries=examples[1].queries),) * 30
    losses = client.train(TrainAdapter(schedule, path, 2, 0.0, wished, range(30), None)).losses
    assert losses[-1] < losses[0] - 0.3


def test_a_decoder_learns_to_read_and_an_adapter_to_mislead_it(tiny_folder, tmp_path):
    learn_to_read_and_steer(InProcess(tiny_folder()), tmp_path / "decoder")


@needs_cuda
@pytest.mark.parametrize("dtype", Dtype)
def test_on_cuda_they_do_the_same(dtype, tiny_folder, tmp_path):
    client = InProcess(tiny_folder(), dtype)
    assert client.ready.device.startswith("cuda")
    learn_to_read_and_steer(client, tmp_path / "decoder")


@needs_cuda
def test_on_cuda_a_model_of_llama_8bs_shape_trains_a_decoder_and_an_adapter(tmp_path):
    if torch.cuda.mem_get_info()[0] < 24e9:
        pytest.skip("needs 24 GB of GPU memory")
    config = LlamaConfig(vocab_size=128_256, intermediate_size=14_336, num_key_value_heads=8)
    with torch.device("cuda"):
        model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    assert round(model.num_parameters() / 1e9) == 8
    info = ModelInfo("8b", "random", Dtype.BFLOAT16, 32, 4096)
    client = InProcess(Loaded(model.eval().requires_grad_(False), tiny.tokenizer(), info))
    learn_to_read_and_steer(client, tmp_path / "decoder", layer=15, rate=6e-4)


@pytest.mark.slow
def test_batched_embeddings_are_each_texts_own_mean_and_follow_meaning():
    folder = real_model(EMBEDDER)
    texts = ["We are thirsty.", "My family has nothing left to drink today.", "Logs burn well.", ""]
    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    vectors = embed(folder, texts)
    for text, vector in zip(texts, vectors, strict=True):
        mean = model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0).detach()
        np.testing.assert_allclose(vector, mean / mean.norm(), atol=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.1
