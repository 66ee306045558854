from types import SimpleNamespace

import psutil
import pytest

from tests.reference import Reference
from tomviz.engine import cost
from tomviz.engine.protocol import Dtype, ModelSpec


def test_a_folders_size_is_counted_from_its_files(tiny_folder, monkeypatch):
    parameters = Reference(tiny_folder()).model.num_parameters()
    monkeypatch.setattr(cost, "_operations_a_second", lambda: parameters)
    said = cost.on_cost(ModelSpec(tiny_folder()))
    assert "about 260.0 s" in said and "downloads" not in said


def test_a_model_that_is_not_here_goes_by_its_name():
    said = cost.on_cost(ModelSpec("someone/Llama-3.1-405B-Instruct", Dtype.BFLOAT16))
    assert "downloads about 810.0 GB" in said and "--dtype int8" in said
    assert cost.on_cost(ModelSpec("someone/phi-4")) == "The first time, this downloads it."


@pytest.mark.parametrize(
    ("name", "asked", "gigabytes", "chosen"),
    [
        ("someone/Small-360M", Dtype.FLOAT32, 4, Dtype.FLOAT32),
        ("someone/Large-3B", Dtype.FLOAT32, 32, Dtype.FLOAT32),
        ("someone/Large-3B", Dtype.FLOAT32, 16, Dtype.BFLOAT16),
        ("someone/Large-3B", Dtype.FLOAT32, 8, Dtype.INT8),
        ("someone/Large-3B", Dtype.BFLOAT16, 64, Dtype.BFLOAT16),
        ("someone/Huge-70B", Dtype.FOUR_BIT, 8, Dtype.FOUR_BIT),
        ("someone/of-no-size", Dtype.FLOAT32, 1, Dtype.FLOAT32),
    ],
)
def test_a_precision_gives_way_only_where_memory_is_short(
    name, asked, gigabytes, chosen, monkeypatch
):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=gigabytes * 1e9))
    assert cost.affordable(ModelSpec(name, asked)) == ModelSpec(name, chosen)
