"""Patching between two prompts, against one plain hook and one whole pass for each place."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests import tiny
from tests.conftest import real_model
from tests.engine.in_process import InProcess
from tomviz import api
from tomviz.engine.protocol import DEFAULT_MODEL, Dtype
from tomviz.storage import APP_ROOT

SOURCE = "The door is shut. She sees the change. She believes it is"
TARGET = "The door is shut. He does not see the change. She believes it is"
ANSWERS = (" shut for the night", " open")
ARCHITECTURES = sorted({*tiny.FAMILIES, *tiny.UNUSUAL, *tiny.NESTED} - {"gemma3n"})
HYBRIDS = ("lfm2", "granite-hybrid")


def ids_of(text):
    return tiny.tokenizer().encode(text)


def log_odds(stock, text, *hooks):
    tails = [ids_of(text + answer)[len(ids_of(text)) :] for answer in ANSWERS]
    return np.subtract(*stock.scores(ids_of(text), tails, *hooks))


def patched(stock, by, layer, sources, targets, head=slice(None)):
    theirs = stock.read(ids_of(SOURCE), by, layer)

    def change(found):
        found[targets, head] = theirs[sources, head]

    return log_odds(stock, TARGET, stock.hook(by, layer, change))


@pytest.mark.parametrize("family", ARCHITECTURES)
def test_patching_by_layer_head_and_mlp_equals_plain_hooks(family, pair):
    (model, stock), source, target = pair(family), ids_of(SOURCE), ids_of(TARGET)
    first = next(at for at, own in enumerate(source) if own != target[at])
    targets = [first, first + 1, len(target) - 3, len(target) - 1]
    sources = [max(at + len(source) - len(target), first) for at in targets]
    ends = log_odds(stock, SOURCE), log_odds(stock, TARGET)
    for by in ("layer", "head", "mlp"):
        layers = [1, 3] if by == "head" and family in HYBRIDS else [0, 1, 3]
        found = model.patch(SOURCE, TARGET, ANSWERS, by, layers=layers, tokens=targets)
        if by == "head":
            places = [(at, sources, targets, head) for at in layers for head in range(4)]
        else:
            places = [(at, *own) for at in layers for own in zip(sources, targets, strict=True)]
        expected = np.array([patched(stock, by, *place) for place in places])
        assert (found.source, found.target) == pytest.approx(ends, abs=1e-4)
        np.testing.assert_allclose(found.table["log_odds"], expected, atol=1e-4, rtol=0)
        shifts = found.table["moved"] * (ends[0] - ends[1])
        np.testing.assert_allclose(shifts, expected - ends[1], atol=1e-4)
        assert np.abs(shifts).max() > 1e-2


def test_heads_and_mlps_are_patched_without_running_earlier_tokens_or_lower_blocks(pair):
    model, _ = pair()
    model.run(TARGET, answers=ANSWERS)
    rows = model._client.count_rows()
    model.run(
        TARGET, edits=[api.Replace(api.Site(2, heads=1), 0), api.Add(api.Site(3, part="mlp"), 1)]
    )
    assert rows == [(2, 2), (3, 2)]


def test_by_default_every_layer_is_patched_from_the_first_difference_on(pair):
    table = pair()[0].patch(SOURCE, TARGET, ANSWERS).table
    own = table[table["layer"] == 3]
    assert "".join(own["token"]) == " He does not see the change. She believes it is"
    assert own["source_token"].tolist()[-6:] == own["token"].tolist()[-6:]
    assert table["layer"].unique().tolist() == [0, 1, 2, 3]
    np.testing.assert_allclose(own[["moved", "noise"]][:-1], 0, atol=1e-4)


def test_spans_are_patched_whole_and_paired_from_their_ends(pair):
    model, stock = pair()
    found = model.patch(
        SOURCE, TARGET, ANSWERS, layers=1, spans=[("sees", "does not see"), (-1, -1)]
    )
    start, stop = (len(ids_of(TARGET.partition(own)[0])) for own in (" does", " the change"))
    sees = len(ids_of("The door is shut. She sees")) - 1
    expected = patched(stock, "layer", 1, [sees] * (stop - start), list(range(start, stop)))
    assert found.table["log_odds"][0] == pytest.approx(expected, abs=1e-4)
    assert found.table[["token", "source_token"]].to_numpy().tolist() == [
        [" does not see", " sees"],
        [" is", " is"],
    ]
    assert np.shape(found.figure().data[1].z) == (1, 2)
    assert "Patching “ does not see” at layer 1" in repr(found)


@pytest.mark.parametrize(
    ("source", "target"), [("She is", "She is here and is"), ("She is here and is", "She is")]
)
def test_one_prompt_may_be_the_start_of_the_other(source, target, pair):
    table = pair()[0].patch(source, target, (" in", " on"), layers=-1).table
    assert table["moved"].iloc[-1] == pytest.approx(1, abs=1e-3)


def test_a_patch_that_makes_no_sense_says_why(pair):
    for changed, message in (
        ({"source": TARGET}, "no gap"),
        ({"source": ""}, "empty"),
        ({"answers": " open"}, "two answers"),
        ({"answers": ["", " open"]}, "Each answer"),
        ({"by": "neuron"}, "layer, head, mlp"),
        ({"layers": [4]}, "layers 0 to 3"),
        ({"layers": []}, "nothing to patch"),
        ({"tokens": []}, "nothing to patch"),
        ({"tokens": "window"}, "doesn't have the words"),
        ({"tokens": "is"}, "more than once"),
        ({"tokens": -1, "spans": [(-1, -1)]}, "not both"),
        ({"spans": ["sees"]}, "is a pair"),
        ({"spans": [([], -1)]}, "token of both"),
        ({"spans": [(-1, -1), (-2, -1)]}, "share a token"),
    ):
        with pytest.raises(api.TomvizError, match=message):
            pair()[0].patch(**{"source": SOURCE, "target": TARGET, "answers": ANSWERS} | changed)
    with pytest.raises(api.TomvizError, match=r"Layer 0 has no attention heads.* are 1, 3"):
        pair("lfm2")[0].patch(SOURCE, TARGET, ANSWERS, "head")


@pytest.mark.slow
def test_patching_a_real_model_equals_transformer_lens():
    """benchmarks/lens_patching.py recorded the figures."""
    theirs = json.loads(Path(__file__).with_name("transformer_lens.json").read_bytes())
    asked = (*theirs["prompts"], theirs["answers"])
    with api.Model(real_model(theirs["model"])) as model:
        for by in ("layer", "head", "mlp"):
            tokens = None if by == "head" else theirs["tokens"]
            ours = model.patch(*asked, by, layers=theirs["layers"], tokens=tokens)
            assert [ours.source, ours.target] == pytest.approx(theirs["unedited"], abs=1e-4)
            np.testing.assert_allclose(ours.table["log_odds"], theirs[by], atol=1e-4, rtol=0)
            assert ours.table["moved"].abs().max() > 0.05


@pytest.mark.slow
def test_the_notebook_finds_shows_and_knocks_out_heads_in_under_thirty_lines():
    real_model(DEFAULT_MODEL)
    cells = json.loads((APP_ROOT / "examples" / "heads.ipynb").read_bytes())["cells"]
    code = "\n".join("".join(one["source"]) for one in cells if one["cell_type"] == "code")
    exec(code, made := {})
    assert len(code.splitlines()) < 30
    strongest, looks, run = made["strongest"], made["looks"], made["run"]
    assert strongest["moved"].iloc[0] > 2 * made["patching"].table["noise"].abs().max()
    for tokens, weights, answer in zip(looks.tokens, looks.activations, run.answers, strict=True):
        assert tokens[1 + weights.argmax()] == answer
    scores = np.stack([run.unedited, run.scores, run.control])
    unedited, knocked_out, control = np.subtract(*(scores[..., 0] - scores[..., 1]).T)
    assert unedited - knocked_out > 2 * abs(unedited - control)


@pytest.mark.parametrize("dtype", [Dtype.BFLOAT16, Dtype.INT8])
def test_every_part_is_edited_in_a_lower_precision_too(dtype, pair, tiny_folder):
    exact, rough = pair()[0], api.Model.__new__(api.Model)
    rough._client = InProcess(tiny_folder(), dtype)
    for part in ("head", "mlp", "attention"):
        edit = api.Replace(api.Site([0, 2], part=part), 0)
        expected, found = (
            model.run(TARGET, edits=edit, answers=" open") for model in (exact, rough)
        )
        assert np.corrcoef(expected.logits, found.logits)[0, 1] > 0.98
        assert np.isfinite(found.control).all()
