import pytest

from tests.released.workspace import LATER, running_model, workspace


@pytest.fixture(scope="session")
def released_worker(tmp_path_factory):
    with running_model(tmp_path_factory.mktemp("released")) as worker:
        yield worker


@pytest.fixture
def empty(released_worker, tmp_path):
    """A workspace with nothing stored."""
    with workspace(tmp_path, released_worker) as space:
        yield space


@pytest.fixture
def stored(empty):
    """A workspace with all that the first release stored."""
    empty.restore()
    return empty


@pytest.fixture
def upgraded(stored):
    """With all that the second release stored as well."""
    stored.restore(release=LATER)
    return stored
