import json

from tests.engine.in_process import InProcess
from tomviz.engine.protocol import Examine


def findings(tomviz, *arguments):
    status, out, _ = tomviz("doctor", *arguments, "--json")
    assert status == 0
    return {check["topic"]: (check["ok"], check["finding"]) for check in json.loads(out)}


def test_it_says_what_a_model_can_do_and_how_to_get_what_it_lacks(tomviz, model):
    found = findings(tomviz, *model)
    assert found["Model"][0] and found["Fast path"][0] and found["Working cache"][0]
    assert not found["Decoder"][0] and "tomviz train decoder" in found["Decoder"][1]
    assert not found["Datasets"][0] and "tomviz data" in found["Datasets"][1]


def test_a_model_that_cannot_load_is_a_finding(tomviz, tmp_path):
    found = findings(tomviz, "--model", tmp_path)
    assert not found["Model"][0] and "Machine" in found and "Fast path" not in found


def test_a_hybrid_model_is_told_why_it_is_slow(tiny_folder):
    checks = {one.topic: one for one in InProcess(tiny_folder("lfm2")).call(Examine())}
    assert not checks["Fast path"].ok and "convolutional" in checks["Fast path"].finding
    assert not checks["LatentQA and teaching"].ok
