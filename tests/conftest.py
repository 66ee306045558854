"""Every test gets an empty working cache, and none can reach a user's own service."""

import os

import pytest
from hypothesis import settings

from tomviz.storage import data_dir

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

DATASETS = data_dir()


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    monkeypatch.setenv("TOMVIZ_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("TOMVIZ_DATA", str(tmp_path / "data"))
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)


def require(what, present, reason):
    """Skip without `what`, unless TOMVIZ_REQUIRE lists it, as it does in CI."""
    if not present:
        required = what in os.environ.get("TOMVIZ_REQUIRE", "").split(",")
        (pytest.fail if required else pytest.skip)(reason)


@pytest.fixture
def real_datasets(isolated, monkeypatch):
    """Point TOMVIZ_DATA at the published datasets."""
    present = (DATASETS / "bigtom" / "bigtom.csv").exists()
    require("data", present, "BigToM isn't downloaded: run `tomviz data bigtom`")
    monkeypatch.setenv("TOMVIZ_DATA", str(DATASETS))
