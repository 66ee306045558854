"""An adapter gives unmerged PEFT's logits in every precision, or is refused with the cause."""

import json
import shutil
from functools import cache

import numpy as np
import pytest
import safetensors.torch
import torch
from peft import IA3Config, LoraConfig, PeftModel, get_peft_model
from transformers import AutoModel, AutoModelForCausalLM

from tests import tiny
from tests.engine.in_process import InProcess
from tests.engine.test_placing import TRAINING
from tests.engine.test_quantised import take_rounded_weights
from tomviz.core.sites import Add, Site
from tomviz.engine.forward import Forward, Input
from tomviz.engine.huggingface.blocks import find_blocks
from tomviz.engine.huggingface.kernels import from_halves
from tomviz.engine.huggingface.loader import load, twin
from tomviz.engine.huggingface.lora import attach, exported, load_adapter, new_adapter
from tomviz.engine.huggingface.quantised import Product
from tomviz.engine.peft_folder import check_peft
from tomviz.engine.protocol import Branch, Dtype, Generate, ModelSpec, Sampling
from tomviz.errors import TomvizError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

IDS = torch.tensor([[0, 40, 41, 300, 7, 900, 41, 12, 650, 88, 5, 1200]])
STRUCTURES = {
    "plain": {"target_modules": "all-linear"},
    "head": {"target_modules": ["lm_head"]},
    "embeddings": {"target_modules": ["embed_tokens"]},
    "both-tied": {"target_modules": ["embed_tokens", "q_proj"], "ensure_weight_tying": True},
    "bias": {"lora_bias": True},
    "dora": {"use_dora": True, "target_modules": ["v_proj", "up_proj", "lm_head"]},
    "patterns": {"use_rslora": True, "rank_pattern": {"q_proj": 6}, "alpha_pattern": {"v_proj": 9}},
    "saved-modules": {"modules_to_save": ["lm_head", "norm"]},
    "tokens": {"trainable_token_indices": [41, 7]},
    "some-layers": {"layers_to_transform": [1, 3], "target_modules": ["down_proj"]},
    "pissa": {"init_lora_weights": "pissa"},
    "olora": {"init_lora_weights": "olora"},
    "parameters": {"target_modules": [], "target_parameters": ["mlp.up_proj.weight"]},
}


@pytest.fixture(autouse=True)
def exact_inputs(monkeypatch):
    """A tiny random model magnifies the rounding of a product's input, which is tested apart."""
    monkeypatch.setattr(Product, "__call__", lambda self, rows: rows @ self.weight().T)


@pytest.fixture(scope="module")
def base(tiny_folder, tmp_path_factory):
    """A Llama with tied embeddings and 16-bit weights, as SmolLM2 is."""
    folder = shutil.copytree(tiny_folder(), tmp_path_factory.mktemp("tied") / "Tiny-1B")
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.bfloat16)
    model.config.tie_word_embeddings, model.lm_head.weight = True, model.model.embed_tokens.weight
    model.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def saved(base, tmp_path_factory):
    return cache(lambda name: save(base, tmp_path_factory.mktemp(name), **STRUCTURES[name]))


def save(base, folder, kind=AutoModelForCausalLM, **settings):
    """A LoRA with every trainable weight moved, as training in 16 bits would."""
    torch.manual_seed(0)
    model = kind.from_pretrained(base, dtype=torch.float32)
    adapted = get_peft_model(model, LoraConfig(r=4, lora_alpha=4, **settings))
    for weight in (weight for weight in adapted.parameters() if weight.requires_grad):
        weight.data = (weight + 0.15 * torch.randn_like(weight)).detach().bfloat16().float()
    adapted.save_pretrained(folder)
    return folder


def stock(base, dtype):
    kind = torch.bfloat16 if dtype is Dtype.BFLOAT16 else torch.float32
    return AutoModelForCausalLM.from_pretrained(base, dtype=kind)


@torch.no_grad()
def logits(model, ids=IDS):
    return model(ids).logits[0].float()


def ours(base, folder, dtype=Dtype.FLOAT32):
    return load(ModelSpec(base, dtype).with_adapter(str(folder)))


def assert_acts_as_peft(model, base, folder, dtype):
    """The error is a share of the adapter's effect. Sums in bfloat16 round in their own order."""
    adapted = PeftModel.from_pretrained(
        stock(base, Dtype.BFLOAT16 if dtype.bits else dtype), folder
    )
    if dtype.bits:  # which starts from the precision of the model's files
        take_rounded_weights(adapted.float().get_base_model(), model)
    expected = logits(adapted)
    effect = (expected - logits(stock(base, dtype))).norm()
    assert effect > 0.1 * expected.norm()
    with from_halves(model):
        error = (logits(model) - expected).norm()
    assert error / effect < (0.1 if dtype is Dtype.BFLOAT16 else 1e-4)


@pytest.mark.parametrize("dtype", Dtype)
@pytest.mark.parametrize("structure", STRUCTURES)
def test_a_lora_gives_unmerged_pefts_logits(base, saved, structure, dtype):
    folder = saved(structure)
    assert_acts_as_peft(twin(ours(base, folder, dtype)).model, base, folder, dtype)


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("gpt2", {"target_modules": ["c_attn", "c_proj", "wte"], "bias": "all"}),
        ("gpt2", {"use_dora": True}),
        ("qwen2", {"use_dora": True}),
        ("gemma3", {"target_modules": ["embed_tokens", "o_proj"]}),
    ],
)
def test_so_it_does_in_other_families(tiny_folder, tmp_path, family, settings):
    base = tiny_folder(family)
    save(base, tmp_path, **settings)
    assert_acts_as_peft(ours(base, tmp_path).model, base, tmp_path, Dtype.FLOAT32)


def test_with_weights_on_disk_it_is_refused_and_copies_nothing(base, saved, monkeypatch, tmp_path):
    monkeypatch.setenv("TOMVIZ_MAX_MEMORY", "cpu=0.00028")
    (working := tmp_path / "working").mkdir()
    monkeypatch.chdir(working)
    with pytest.raises(TomvizError, match="weights stay on disk"):
        ours(base, saved("plain"))
    assert not any(working.iterdir())


@pytest.mark.parametrize("structure", STRUCTURES)
def test_every_path_reads_the_adapted_logits(base, saved, structure):
    client = InProcess(ours(base, saved(structure)))
    theirs = PeftModel.from_pretrained(stock(base, Dtype.FLOAT32), saved(structure))
    *prompt, first, second = IDS[0].tolist()
    expected = logits(theirs).log_softmax(-1)[[-3, -2], [first, second]].sum()
    asked = Input(tuple(prompt), [(first, second)], [[Add(Site(1), np.zeros(32, np.float32))]])
    assert client.ready.packed_tokens > len(prompt)
    for plain in (False, True):
        (found,) = client.forward(Forward([asked], plain=plain))
        np.testing.assert_allclose(np.append(found.unedited, found.logprobs), expected, atol=2e-3)

    lines, greedy = ("A: The jug is blue.\n", "B:"), Sampling(1, 1, 5, 99)
    (reply,) = client.generate(Generate((Branch(lines, 0),), greedy))
    said = torch.tensor([[*client.tokenise(lines).ids, *reply.tokens[:-1]]])
    likeliest = logits(theirs, said)[-len(reply.tokens) :, 3:].argmax(-1) + 3  # none special
    assert reply.tokens == tuple(likeliest.tolist())


@pytest.mark.parametrize("dtype", Dtype)
def test_our_own_adapters_keep_their_effect_in_every_precision(base, tmp_path, dtype):
    model, path = load(ModelSpec(base, dtype)).model, tmp_path / "ours"
    weights = {name: own / 2 for name, own in tiny.lora(find_blocks(model), [0, 2]).items()}
    safetensors.torch.save_file(weights, path)
    for name, content in exported(model, base, path).items():
        (tmp_path / name).write_bytes(content)
    attach(find_blocks(model), load_adapter(path, model))
    assert_acts_as_peft(model, base, tmp_path, dtype)


def test_an_adapter_trained_on_top_has_the_maps_that_it_would_have_on_the_stock_model(base, saved):
    bare, adapted = load(ModelSpec(base)), ours(base, saved("plain"))
    fresh = [new_adapter(find_blocks(own.model), [1], 2, 0) for own in (bare, adapted)]
    torch.testing.assert_close(*fresh)


@pytest.mark.parametrize("structure", ["head", "saved-modules"])
def test_an_agent_learns_through_an_adapted_head_as_through_the_merged_one(
    base, saved, tmp_path, structure
):
    untied = stock(base, Dtype.FLOAT32)
    untied.config.tie_word_embeddings = False
    untied.lm_head.weight = torch.nn.Parameter(untied.lm_head.weight.clone())
    PeftModel.from_pretrained(untied, saved(structure)).merge_and_unload().save_pretrained(tmp_path)
    tiny.tokenizer().save_pretrained(tmp_path)
    clients = InProcess(ours(base, saved(structure))), InProcess(str(tmp_path))
    np.testing.assert_allclose(*(own.train(TRAINING).losses for own in clients), rtol=1e-3)


def test_a_lora_saved_from_a_bare_transformer_is_refused(base, tmp_path):
    with pytest.raises(TomvizError, match=r"doesn't fit.*missing adapter keys"):
        ours(base, save(base, tmp_path, AutoModel))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda own: dict(list(own.items())[1:]), "missing adapter keys"),
        (lambda own: own | {"base_model.model.score.weight": torch.ones(2)}, "unexpected.*score"),
        (lambda own: {name: w.repeat(2, 2) for name, w in own.items()}, "size mismatch"),
    ],
)
def test_a_lora_whose_weights_match_only_in_part_is_refused(base, tmp_path, change, cause):
    path = save(base, tmp_path) / "adapter_model.safetensors"
    safetensors.torch.save_file(change(safetensors.torch.load(path.read_bytes())), path)
    with pytest.raises(TomvizError, match=cause):
        ours(base, tmp_path)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"layer_replication": [(0, 3), (2, 4)]}, "repeats layers"),
        ({"alora_invocation_tokens": [41], "task_type": "CAUSAL_LM"}, "after certain tokens"),
        ({"init_lora_weights": "pissa_niter_2"}, "randomised PiSSA"),
    ],
)
def test_a_lora_that_could_not_act_as_in_peft_is_refused(base, tmp_path, settings, cause):
    with pytest.raises(TomvizError, match=cause):
        ours(base, save(base, tmp_path, **settings))


def test_another_kind_of_adapter_is_refused(base, tmp_path):
    get_peft_model(stock(base, Dtype.FLOAT32), IA3Config()).save_pretrained(tmp_path)
    with pytest.raises(TomvizError, match="isn't a LoRA"):
        ours(base, tmp_path)


@pytest.mark.parametrize(
    ("name", "fits"),
    [
        ("/root/.cache/huggingface/hub/models--Us--Tiny-1B-Chat/snapshots/a10cc15/", True),
        (r"C:\Users\me\hub\models--Us--Tiny-1B-Chat\snapshots\a10cc15", True),
        ("/hub/models--them--tiny-1b-chat-bnb-4bit/snapshots/a10cc15", True),
        ("unsloth/tiny-1b-chat-unsloth-bnb-4bit", True),
        ("them/Meta-Tiny-1B-Chat-GPTQ-Int4", True),
        ("them/Tiny-1B-Chat-quantized.w8a8", True),
        ("them/Tiny-1B-Chat-FP8-dynamic", True),
        ("../models/Tiny-1B-Chat-bf16/", True),
        ("Us/Tiny-1B", False),
        ("Us/Tiny-4B-Chat-AWQ", False),
        ("/hub/models--Us--Tiny-1B/snapshots/a10cc15", False),
    ],
)
@pytest.mark.parametrize("model", ["Us/Tiny-1B-Chat", "/hub/models--Us--Tiny-1B-Chat/snapshots/0"])
def test_the_base_model_is_known_in_any_cache_or_precision(tmp_path, model, name, fits):
    (tmp_path / "adapter_model.safetensors").touch()
    config = {"peft_type": "LORA", "base_model_name_or_path": name}
    (tmp_path / "adapter_config.json").write_text(json.dumps(config))
    if fits:
        check_peft(tmp_path, model)
    else:
        with pytest.raises(TomvizError, match="correct base_model_name_or_path"):
            check_peft(tmp_path, model)
