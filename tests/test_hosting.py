"""Installing and serving: what a wheel holds, where pages are, and what visitors leave behind."""

import os
import subprocess
import sys
import tomllib
import zipfile
from unittest import mock

import numpy as np
import pytest
import requests

from benchmarks.speed import servers
from tests.engine.in_process import InProcess
from tomviz import extras
from tomviz.engine.activation_cache import cache_size
from tomviz.engine.protocol import Question
from tomviz.errors import TomvizError
from tomviz.storage import APP_ROOT, cache_dir

PROJECT = tomllib.loads((APP_ROOT / "pyproject.toml").read_text())


def test_a_public_dashboards_worker_caches_visitors_activations_in_memory_alone(
    tomviz, tiny_folder, monkeypatch
):
    def use(client, text):
        (prompt,) = client.encode([Question(text, ("Yes", "No"))])
        client.capture([prompt], to_edit=[prompt])
        client.score(prompt, np.array([1]), np.ones((1, 32)))
        return client.trace([text], [2]).residuals

    use(InProcess(tiny_folder()), "The host's story")
    files = set(cache_dir().rglob("*"))
    monkeypatch.setattr("tomviz.ui.server.run", lambda *_: None)
    monkeypatch.setattr("gc.disable", lambda: None)
    with mock.patch.dict(os.environ):
        port = ("--address", "127.0.0.1", "--port", servers.free_port())
        assert tomviz("serve", "--public", *port)[0] == 0
        client = InProcess(tiny_folder())
    first, passes = use(client, "A visitor's secret"), client.count_rows()
    assert (set(cache_dir().rglob("*")), cache_size() > 0) == (files, True)

    client.trace(["The host's story"], [2])
    np.testing.assert_array_equal(client.trace(["A visitor's secret"], [2]).residuals, first)
    assert passes == []


def test_a_pages_link_is_served_under_the_base_path(tmp_path):
    settings = {"STREAMLIT_SERVER_BASE_URL_PATH": "/lab/tom/", "HF_HUB_OFFLINE": "1"}
    with servers.serving(tmp_path, **settings) as server, requests.Session() as session:
        session.trust_env = False
        assert "BACKEND_BASE_URL" in session.get(f"{server.url}/lab/tom/layers").text
        assert session.get(f"{server.url}/layers").status_code == 404
        assert server.log.read_text() == f"tomviz is at {server.url}/lab/tom (Ctrl-C stops it)\n"


def test_the_wheel_is_one_package_that_can_be_timed_and_uv_watches_all_its_sources(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=APP_ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")
    assert [path.name for path in site.iterdir() if path.suffix != ".dist-info"] == ["tomviz"]
    find = "from tomviz.cli.bench import _TIMING, import_module as m; print(m(_TIMING).__file__)"
    where = subprocess.check_output([sys.executable, "-c", find], cwd=site, text=True)
    assert where.strip() == str(site / "tomviz" / "speed" / "run.py")

    built = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]
    sources = [f"{folder}/**/*" for folder in built["only-include"]] + [*built["force-include"]]
    assert {key.get("file") for key in PROJECT["tool"]["uv"]["cache-keys"]} > set(sources)


@pytest.mark.parametrize("extra", ["int8", "4bit", "ray"])
@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_the_advice_for_an_extra_names_its_libraries_and_this_installation(
    monkeypatch, extra, installer
):
    listed = extras.distribution("tomviz-dashboard").requires
    installed = mock.Mock(requires=listed, read_text=lambda _: f"{installer}\n")
    monkeypatch.setattr(extras, "distribution", lambda _: installed)
    with pytest.raises(TomvizError) as caught:
        extras.require_extra(extra, "absent_library")
    advice, libraries = str(caught.value), PROJECT["project"]["optional-dependencies"][extra]
    assert all(f'"{library.partition(">")[0]}' in advice for library in libraries)
    assert "tomviz-dashboard" not in advice
    assert (f"{sys.executable} -m pip install" if installer == "pip" else "--with") in advice
