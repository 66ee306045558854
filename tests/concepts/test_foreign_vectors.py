"""Vectors as repeng, llama.cpp and torch write them."""

import json

import gguf
import numpy as np
import pytest
import safetensors.torch
import torch

from tests.cli.commands import use_worker
from tests.reference import Reference
from tomviz.api._concept import concept_from
from tomviz.concepts import activations, vector_files
from tomviz.concepts.vector_files import export_concept, import_concept
from tomviz.engine.client import Client
from tomviz.errors import TomvizError

UNIT = np.eye(32, dtype=np.float32)


@pytest.fixture
def client(worker):
    return Client(worker)


@pytest.fixture
def as_repeng(tmp_path):
    def write(directions, hint="llama"):
        writer = gguf.GGUFWriter(path := tmp_path / "happy.gguf", "controlvector")
        writer.add_string("controlvector.model_hint", hint)
        writer.add_uint32("controlvector.layer_count", len(directions))
        for layer, vector in directions.items():
            writer.add_tensor(f"direction.{layer}", vector)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        return path

    return write


def imported(path, client, **settings):
    return import_concept(path.name, path.read_bytes(), client, **settings)


def test_a_vector_of_another_family_is_refused(client, as_repeng):
    with pytest.raises(TomvizError, match=r"for a qwen2 model, and .* is a llama"):
        imported(as_repeng({1: UNIT[0]}, "qwen2"), client)


@pytest.mark.parametrize(
    ("family", "hint"),
    [("mistral", "mistral"), ("mistral", "llama"), ("gpt_neox", "gptneox"), (None, "llama")],
)
def test_a_family_may_be_named_as_llama_cpp_names_it(client, as_repeng, monkeypatch, family, hint):
    monkeypatch.setattr(vector_files, "model_type", lambda _: family)
    assert imported(as_repeng({1: UNIT[0]}, hint), client).manifest.name == "happy"


@pytest.mark.parametrize("layers", [[1], [0, 1]])
def test_vectors_of_length_one_together_get_a_fitted_vectors_share_of_the_activations(
    client, as_repeng, tiny_folder, layers
):
    steering = imported(as_repeng({at: UNIT[at] for at in layers}), client).direction
    (prompt,), own = (
        activations.prompt_ids(client, [""]),
        activations.text_ids(client, activations._ANY_REPLY),
    )
    states = Reference(tiny_folder()).model(torch.tensor([prompt + own]), output_hidden_states=True)
    lengths = {at: states.hidden_states[at + 1][0, len(prompt) :].norm(dim=-1) for at in layers}
    shares = [steering[at][at] / lengths[at].mean().item() for at in layers]
    assert np.linalg.norm(shares) == pytest.approx(0.4, rel=0.05)


def test_other_vectors_and_our_own_keep_their_size(client, as_repeng):
    assert imported(as_repeng({1: 7 * UNIT[0]}), client).direction[1][0] == 7
    ours = export_concept(imported(as_repeng({1: UNIT[0]}), client, scale=1), ".gguf")
    assert import_concept("ours.gguf", ours, client).direction[1][0] == 1


def test_the_command_and_python_take_a_scale(client, worker, as_repeng, tomviz, monkeypatch):
    path, model = as_repeng({1: UNIT[0]}), use_worker(worker, monkeypatch)
    made = json.loads(tomviz("concept", path, "--scale", "-60", *model, "--json")[1])
    concept = concept_from(client, path, None, None, -60, ())
    assert (made["id"], concept.direction[1][0]) == (concept.id, -60)
    assert "only for a vector's file" in tomviz("concept", "happy", "--scale", "2", *model)[2]


@pytest.mark.parametrize("scale", [0, 1e39, float("nan"), "2"])
def test_a_scale_that_would_spoil_the_vector_is_refused(client, as_repeng, scale):
    with pytest.raises(TomvizError, match="The scale must be"):
        imported(as_repeng({1: UNIT[0]}), client, scale=scale)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float64])
def test_a_vector_in_any_precision_has_torchs_values(client, dtype):
    vector = torch.randn(1, 32, generator=torch.Generator().manual_seed(0)).to(dtype)
    concept = import_concept("v.safetensors", safetensors.torch.save({"layer_2": vector}), client)
    np.testing.assert_array_equal(concept.direction[2], vector[0].float())


def test_a_precision_that_cannot_be_read_is_refused(client, as_repeng):
    small = safetensors.torch.save({"1": torch.ones(32).to(torch.float8_e4m3fn)})
    for content in (small, as_repeng({1: np.ones(32, np.int8)}).read_bytes()):
        with pytest.raises(TomvizError, match="16-bit or 32-bit floats"):
            import_concept("theirs", content, client)
