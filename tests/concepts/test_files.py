"""Vectors, adapters and activations, as other libraries read and write them."""

import json
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import gguf
import numpy as np
import peft
import pytest
import safetensors.numpy
import torch
from safetensors import safe_open

from tests.concepts.test_concepts import PAIRS, fit
from tests.engine.in_process import InProcess
from tests.reference import Reference
from tomviz import api
from tomviz.concepts import collection
from tomviz.concepts.vector_files import SUFFIXES, export_concept, import_concept
from tomviz.engine.client import Client
from tomviz.engine.huggingface.blocks import find_blocks
from tomviz.engine.huggingface.loader import load
from tomviz.engine.huggingface.lora import adapted, new_adapter
from tomviz.engine.protocol import Dtype, ExportAdapter, ModelSpec
from tomviz.engine.subject import subject
from tomviz.errors import TomvizError
from tomviz.storage import APP_ROOT

IDS = torch.tensor([[5, 9, 14, 7]])


@pytest.fixture
def concept(worker):
    return fit(Client(worker))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_concept_comes_back_the_same_but_never_to_another_model(worker, concept, suffix):
    content, model, client = export_concept(concept, suffix), concept.manifest.model, Client(worker)
    collection.delete(concept)
    stranger = SimpleNamespace(ready=replace(client.ready, model=replace(model, name="org/Other")))
    with pytest.raises(TomvizError, match=f"for {model.short_name}, and not Other"):
        import_concept(f"blue{suffix}", content, stranger)
    assert not list(concept.folder.parent.iterdir())
    back = import_concept(f"download (2){suffix}", content, client)
    np.testing.assert_equal(back.direction, concept.direction)
    assert back.manifest.name == "blue"
    assert import_concept(f"blue{suffix}", content, client, "Azure").manifest.name == "Azure"
    for length in range(0, len(content) - 32, 61):
        with pytest.raises(TomvizError):
            import_concept(f"blue{suffix}", content[:length], client)


def test_a_control_vector_has_llama_cpps_names(concept, tmp_path):
    (path := tmp_path / "blue.gguf").write_bytes(export_concept(concept, ".gguf"))
    file, ((layer, vector),) = gguf.GGUFReader(path), concept.direction.items()
    assert file.get_field("general.architecture").contents() == "controlvector"
    assert file.get_field("controlvector.model_hint").contents() == "llama"
    (tensor,) = file.tensors
    assert (tensor.name, tensor.tensor_type) == (
        f"direction.{layer}",
        gguf.GGMLQuantizationType.F32,
    )
    np.testing.assert_array_equal(tensor.data, vector)


@pytest.mark.parametrize(
    ("tensors", "cause"),
    [
        ({"layer_1": np.ones(64)}, "another model"),
        ({"99": np.ones(32)}, "another model"),
        ({"vector": np.ones(32)}, "layer in its name"),
        ({"1": np.full(32, np.nan)}, "aren't numbers"),
        ({"a.1": np.ones(32), "b.1": np.ones(32)}, "one vector for each layer"),
    ],
)
def test_someone_elses_vector_must_fit(worker, tensors, cause):
    with pytest.raises(TomvizError, match=cause):
        import_concept("theirs.safetensors", safetensors.numpy.save(tensors), Client(worker))


@pytest.mark.parametrize("family", ["llama", "gpt2"])
def test_an_exported_adapter_gives_the_same_logits_in_peft(family, tiny_folder, tmp_path):
    folder = tiny_folder(family)
    model = load(ModelSpec(folder)).model
    fresh, draws = new_adapter(find_blocks(model), [0, 2], 3, 0), torch.Generator().manual_seed(0)
    adapter = {name: 0.2 * torch.randn(own.shape, generator=draws) for name, own in fresh.items()}
    safetensors.numpy.save_file({n: w.numpy() for n, w in adapter.items()}, tmp_path / "ours")
    for name, content in InProcess(folder).call(ExportAdapter(tmp_path / "ours")).items():
        (tmp_path / name).write_bytes(content)
    theirs = peft.PeftModel.from_pretrained(Reference(folder).model, tmp_path)(IDS).logits
    with adapted(find_blocks(model), adapter):
        torch.testing.assert_close(model(IDS).logits, theirs, atol=1e-3, rtol=1e-3)
    assert not torch.allclose(model(IDS).logits, theirs, atol=0.1)


def test_any_peft_lora_is_a_model_to_study_and_another_models_is_refused(tiny_folder, tmp_path):
    torch.manual_seed(0)
    config = peft.LoraConfig(r=2, lora_alpha=7, use_dora=True, init_lora_weights=False)
    theirs = peft.get_peft_model(Reference(tiny_folder()).model, config).eval()
    theirs.save_pretrained(tmp_path / "Pirate")
    ours = load(subject(tiny_folder(), Dtype.FLOAT32, str(tmp_path / "Pirate")))
    torch.testing.assert_close(ours.model(IDS).logits, theirs(IDS).logits, atol=1e-3, rtol=1e-3)
    assert ours.info.short_name.endswith(" with Pirate")
    with pytest.raises(TomvizError, match="and not gpt2"):
        api.Model("gpt2", adapter=tmp_path / "Pirate")


def test_python_makes_steers_and_exports(tiny_folder, tmp_path):
    with api.Model(tiny_folder(), device="cpu") as model:
        concept = model.concept(PAIRS, name="<b>blue")
        assert concept.score(PAIRS[0][0]) > concept.score(PAIRS[0][1])
        assert "random direction" in repr(concept.report())
        assert "Plotly.newPlot" in concept._repr_html_()
        concept.save(tmp_path / "blue")
        assert model.concept(tmp_path / "blue").name == "<b>blue"
        said = [model.generate("Hi", steer=steer) for steer in ({concept: 3}, {concept: 0}, None)]
        assert said[0] != said[1] == said[2]

        read = model.activations(["The jug", "A door is"], layers=[0, 2], labels=["a", "b"])
        means = model.activations("The jug", layers=[2], tokens="mean")
    first = read.table["label"] == "a"
    assert "".join(read.table["token"][first]).strip() == "The jug"
    np.testing.assert_allclose(means.array[0, 0], read.array[first, 1].mean(0), atol=1e-4)
    read.save(tmp_path / "read.safetensors")
    with safe_open(tmp_path / "read.safetensors", "numpy") as file:
        assert json.loads(file.metadata()["table"]) == read.table.to_dict("records")
        np.testing.assert_array_equal(file.get_tensor("activations"), read.array)


@pytest.mark.parametrize(
    ("setting", "cause"), [({"device": "abacus"}, "abacus"), ({"revision": "v2"}, "no revisions")]
)
def test_a_device_or_a_revision_reaches_the_loader(tiny_folder, setting, cause):
    with api.Model(tiny_folder(), **setting) as model, pytest.raises(TomvizError, match=cause):
        model.generate("Hi")


def test_the_example_notebook_runs(tiny_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(api, "Model", partial(api.Model, tiny_folder()))
    cells = json.loads((APP_ROOT / "docs" / "concepts.ipynb").read_bytes())["cells"]
    exec("\n".join("".join(one["source"]) for one in cells if one["cell_type"] == "code"), {})
    assert len(gguf.GGUFReader("doubt.gguf").tensors) == 1
