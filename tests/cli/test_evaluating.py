import json
from collections import Counter
from functools import partial
from pathlib import Path

import pytest

from tests.cli.commands import assert_refused
from tomviz.cli import papers
from tomviz.errors import TomvizError
from tomviz.evaluation import reproduce
from tomviz.store.jobs import CancelledError

pytestmark = pytest.mark.slow


def test_train_then_eval_then_results(tomviz, made_up_datasets, model):
    status, _, err = tomviz("eval", "steering", *model)
    assert (status, "tomviz train agent --model" in err) == (2, True)
    agent = json.loads(tomviz("train", "agent", *model, "--json")[1])
    assert (agent["dialogues"], agent["layers"]) == (16, [1, 2])
    card = json.loads(tomviz("eval", "steering", "--limit", 1, *model, "--json")[1])
    assert card["manifest"]["part"] == agent["id"]
    assert {row["method"] for row in card["figures"]} == {"plain", "steered", "random", "prompted"}
    assert "Random direction − plain" in tomviz("results", card["id"])[1]


def test_latentqa_is_scored_beside_its_controls(tomviz, decoded, model):
    for task in ("casino", "craigslist", "negotiationtom"):
        options = ("--method", "latentqa", "--by-layer", "--limit", 2)
        out = tomviz("eval", task, *options, *model, "--json")[1]
        figures = json.loads(out)["figures"]
        assert {"latentqa-other", "latentqa-none"} < {row["method"] for row in figures}
        assert {row["layer"] for row in figures} == {None, *decoded.decoder.manifest.layers}


def test_reproduce_estimates_survives_a_stop_and_skips_what_is_done(
    tomviz, made_up_datasets, made_up_fantom, short_replies, model, monkeypatch
):
    monkeypatch.setattr(papers, "_download_datasets", lambda: None)
    monkeypatch.setattr(reproduce, "_STORIES", "builtin")
    monkeypatch.setattr(reproduce, "QUICK", reproduce.Preset(40, 2, 20, 5, 1, 1, 3, 1, 1))
    taken = []

    def faltering(runner, request, *rest):
        taken.append(request.command)
        if len(taken) in (6, 8):
            raise (CancelledError if len(taken) == 6 else TomvizError)("Stopped.")
        return runner(request, *rest)

    for kind, runner in reproduce._RUNNERS.items():
        monkeypatch.setitem(reproduce._RUNNERS, kind, partial(faltering, runner))
    command = ("reproduce", "--quick", *model, "--json")
    steps = json.loads(tomviz(*command, "--estimate")[1])["steps"]
    assert (taken, min(steps.values()) > 0) == ([], True)
    assert (tomviz(*command)[0], len(taken)) == (2, 6)
    status, _, err = tomviz(*command)
    assert (status, f"`{taken[7]}`: Stopped." in err, "fantom" in taken[-1]) == (2, True, True)
    status, out, err = tomviz(*command)
    assert (status, list(json.loads(out))) == (0, list(steps)), err
    again = [name for name, count in Counter(taken).items() if count > 1]
    assert again == [taken[5], taken[7]]
    assert json.loads(tomviz(*command, "--estimate")[1])["seconds"] == 0
    assert not any("--train-on-fantom" in name for name in steps)

    name = Path(model[1]).name
    for number, rows in ((1, 10), (2, 5), (3, 2), (4, 5)):
        scores = json.loads(tomviz("table", number, "--json")[1])
        assert len({score["method"] for score in scores if score["model"] == name}) >= rows


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["eval", "casino", "--strength", "1"], "Only steering"),
        (["eval", "casino", "--method", "dials"], "is probe"),
        (["eval", "hints", "--split", "valid"], "no valid split"),
        (["eval", "fantom"], "isn't downloaded"),
        (["eval", "fantom", "--method", "finetune"], "add --train-on-fantom"),
        (["eval", "fantom", "--method", "dials"], "one of probe"),
        (["eval", "negotiationtom", "--steps", "5"], "take --steps"),
        (["eval", "negotiationtom", "--service-model", "m"], "only be prompted"),
        (["eval", "negotiationtom", "--split", "valid"], "its test split"),
        (["eval", "fantom", "--by-layer"], "isn't scored by layer"),
        (["eval", "casino", "--steps", "5"], "already trained"),
        (["questions", "hints"], "has no questions"),
        (["questions", "casino", "--full-context"], "Only fantom"),
        (["eval", "casino", "--method", "cot"], "is probe or latentqa"),
    ],
)
def test_bad_input_gets_one_message_before_any_model_loads(tomviz, arguments, cause, monkeypatch):
    assert_refused(tomviz, arguments, cause, monkeypatch)
