import pytest

from tests.conftest import host, install
from tests.ui.pages import load_only


@pytest.fixture
def only_the_tiny_model(worker, monkeypatch):
    load_only(worker, monkeypatch)


@pytest.fixture
def tiny(worker, monkeypatch):
    host(monkeypatch, worker.spec)


@pytest.fixture
def studied(tiny, tiny_study):
    install(tiny_study)
    return tiny_study
