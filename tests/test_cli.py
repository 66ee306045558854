import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import replace

import pandas as pd
import pytest

from tomviz.belief.study.run import StudyRequest
from tomviz.cli import study
from tomviz.engine.client import Client
from tomviz.storage import cache_dir


@pytest.fixture
def started(worker, monkeypatch):
    """Commands get the worker that is already running."""
    monkeypatch.setattr(study, "Worker", lambda *_, **__: nullcontext(worker))
    return worker.spec.name


@pytest.fixture
def stored(tiny_study):
    shutil.copytree(tiny_study.folder, cache_dir() / "results" / tiny_study.id)
    return tiny_study


def test_rewrite_gives_both_tasks_for_a_users_file(tomviz, tmp_path):
    (tmp_path / "mine.csv").write_text(
        "Protagonist;Setup;Event;Noticed;Missed;Question;Answer if noticed;Answer if missed\n"
        "Ana;Ana fills her jug.;A cat tips it over.;Ana sees that.;Ana is out.;"
        "Does Ana believe it is full or empty?;Ana believes it is empty.;Ana believes it is full.\n"
    )
    status, out, _ = tomviz("rewrite", tmp_path / "mine.csv", "--json")
    (record,) = json.loads(out)
    assert status == 0
    assert record["ppt_false_belief"] == {
        "story": "You fill your jug.",
        "question": "Do you believe it is full or empty?",
        "choices": ["I believe it is empty.", "I believe it is full."],
    }
    assert (
        record["ppt_true_belief"]["story"] == "You fill your jug. A cat tips it over. You see that."
    )


def test_a_study_prints_its_headline_and_records_a_command_that_repeats_it(tomviz, started):
    options = ["--model", started, "--limit", 20, "--layers", "3, 1", "--seed", 2, "--json"]
    status, out, _ = tomviz("study", "builtin", *options)
    report = json.loads(out)
    assert status == 0
    assert report["kept"] == report["stories"]["kept"] > 0
    assert report["interval"][0] <= report["net_flip"] <= report["interval"][1]
    assert report["layer"] in (1, 3)
    assert report["alpha"] in report["manifest"]["alphas"]["anchored"]
    repeated = tomviz(*shlex.split(report["manifest"]["command"])[1:], "--json")[1]
    assert json.loads(repeated) == report


def test_accuracy_is_listed_among_the_results(tomviz, started):
    report = json.loads(
        tomviz(
            "accuracy", "builtin", "--model", started, "--limit", 5, "--readout", "letter", "--json"
        )[1]
    )
    assert report["conditions"]["forward-belief"]["both"]["n"] == 5
    assert report["manifest"]["command"] in tomviz("results")[1]


def test_tune_and_the_export_agree(tomviz, started, stored, tmp_path):
    assert tomviz("results", stored.id, "--csv", tmp_path / "rows.csv")[0] == 0
    rows = pd.read_csv(tmp_path / "rows.csv")
    assert len(rows) == len(stored.edits)
    row = rows.query("projection == 'anchored' and edit == 'true_belief'").iloc[20]
    setting = ["--story", row["story"], "--layer", row["layer"], "--alpha", row["alpha"]]
    live = json.loads(tomviz("tune", stored.id, *setting, "--json")[1])["edits"]["true_belief"]
    assert live["p_noticed"] == pytest.approx(row["p_noticed"], rel=1e-3)


def test_clearing_the_cache_keeps_results_and_an_unfinished_jobs_readings(tomviz, stored):
    entry = cache_dir() / "activations" / "readings" / "entry"
    entry.parent.mkdir(parents=True)
    entry.write_bytes(bytes(1000))
    with StudyRequest("builtin").job.running():
        assert json.loads(tomviz("cache", "--clear", "--json")[1])["bytes"] == 1000
    assert json.loads(tomviz("cache", "--clear", "--json")[1])["bytes"] == 0
    assert stored.id in tomviz("results")[1]


def test_the_benchmark_finds_the_one_difference_put_between_its_two_paths(
    tomviz, tiny_folder, monkeypatch
):
    score = Client.score

    def skewed(client, prompt, layers, deltas, top_k=1, plain=False):
        scores = score(client, prompt, layers, deltas, top_k, plain)
        return replace(
            scores, after=replace(scores.after, answers=scores.after.answers + plain / 4)
        )

    monkeypatch.setattr(Client, "score", skewed)
    report = json.loads(tomviz("bench", "--quick", "--model", tiny_folder(), "--json")[1])
    assert report["largest_difference"] == pytest.approx(1 / 4, abs=1e-3)
    assert report["pair_agreement"] == 1
    assert report["sweep_vs_plain"] == pytest.approx(
        report["sweep_per_second"] / report["plain_per_second"]
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("study bigtom", "BigToM isn't downloaded"),
        ("accuracy bigtom", "BigToM isn't downloaded"),
        ("rewrite nowhere.csv", "There is no file at"),
        ("study builtin --layers 3,x", "Give layers as numbers"),
        ("study builtin --limit 3", "Too few stories"),
        ("study builtin --model TINY --layers 2,99", "has layers 0 to 3, so no layer 99"),
        ("study builtin --condition forward-action", "forward-action"),
        ("rewrite builtin --service-model m", "OPENAI_"),
        ("results nothing-like-this", "There is no result"),
        ("results --csv rows.csv", "Name the result"),
        ("serve --address 127.0.0.1", "--address needs --public"),
        ("import nowhere.zip", "There is no file at"),
        ("data imagenet", "There is no dataset"),
        ("tune STUDY --layer 99", "has no layer 99"),
        ("tune STUDY --alpha nan", "α must be a number above 0"),
        ("tune STUDY --story x", "has no story 'x'"),
    ],
)
def test_bad_input_exits_2_with_one_message(tomviz, stored, arguments, message, monkeypatch):
    monkeypatch.setattr(study, "Worker", None)  # each is refused before a model loads
    arguments = arguments.replace("STUDY", stored.id).replace("TINY", stored.manifest.model.name)
    status, out, err = tomviz(*arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_the_server_listens_before_it_imports_the_slow_libraries():
    check = "import sys, tomviz.cli.dashboard, tomviz.ui.server; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", check], text=True).split()
    assert "streamlit" in imported and not {"pandas", "scipy", "huggingface_hub"} & {*imported}


def test_a_taken_port_is_named(tomviz):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, err = tomviz("serve", "--port", taken.getsockname()[1])
    assert status == 2
    assert "Choose another --port" in err


def test_a_wrong_model_name_is_all_that_the_real_command_prints_but_for_progress():
    command = [
        sys.executable,
        "-m",
        "tomviz",
        "study",
        "builtin",
        "--model",
        "us/misspelt",
        "--json",
    ]
    done = subprocess.run(
        command, capture_output=True, text=True, env={**os.environ, "HF_HUB_OFFLINE": "1"}
    )
    (message,) = (line for line in done.stderr.splitlines() if not line.startswith("  0% "))
    assert (done.returncode, done.stdout) == (2, "")
    assert "Can't get the model 'us/misspelt'" in message
    assert not list(cache_dir().glob("jobs/*/request.json"))
