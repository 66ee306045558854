"""The model that comes of teaching belief."""

import numpy as np
import pytest
import safetensors.torch

from tests.belief.test_whole_answers import expected, prompt_of
from tests.cli.commands import assert_refused
from tests.engine.in_process import InProcess
from tests.reference import Reference, with_lora
from tomviz.belief.teaching.run import BeliefRequest, train_belief
from tomviz.engine.protocol import ModelSpec


def test_the_taught_model_is_the_stock_one_with_that_lora(worker):
    adapter = train_belief(BeliefRequest(worker.spec, steps=12, rank=2), worker)
    client = InProcess(worker.spec.with_adapter("belief").name)
    prompt, reference = prompt_of(client), Reference(worker.spec.name)
    stock = expected(reference, prompt)
    with_lora(reference, safetensors.torch.load_file(adapter.weights))
    taught = np.exp(client.capture([prompt])[0].next_tokens.answers[0])
    assert taught == pytest.approx(expected(reference, prompt), rel=2e-4)
    assert taught != pytest.approx(stock, rel=2e-3)
    assert client.ready.model.short_name.startswith("taught ")
    assert not client.ready.model.fits(worker.wait().model)


def test_a_taught_models_name_holds_its_adapter():
    taught = ModelSpec("us/small").with_adapter("Belief")
    assert (taught.stock.name, taught.adapter) == ("us/small", "belief")
    assert ModelSpec("us/c++").adapter is None


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("study builtin --model us/small --adapter belief", "tomviz train belief --model us/small"),
        ("accuracy builtin --adapter desire", "no adapter 'desire'"),
        ("tune bigtom-smollm2-135m --adapter belief", "--adapter belief`"),
        ("train belief --layers 3", "only --steps or --rank"),
        ("trace --story nobody", "no story 'nobody'"),
        ("trace --limit 2", "5 stories or more"),
        ("switch --push 1", "Add --story"),
        ("switch --story builtin-100 --model us/small", "tomviz switch timelines"),
        ("study builtin --alphas 0", "above 0"),
        ("compare 135m", "two or more"),
    ],
)
def test_a_request_that_cannot_work_is_refused(arguments, cause, tomviz, monkeypatch):
    assert_refused(tomviz, arguments.split(), cause, monkeypatch)
