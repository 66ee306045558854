"""`tomviz.api` has the same names and signatures, and gives the same values."""

import pytest

from tests.released import calls
from tests.released.matching import assert_matches
from tests.released.workspace import recorded


def test_every_public_name_keeps_its_signature():
    found, expected = calls.signatures(), recorded("signatures")
    assert_matches(found, expected)
    added = [found[name][new] for name in expected for new in found[name].keys() - expected[name]]
    assert [parameter for parameter in added if parameter["required"]] == []


@pytest.mark.usefixtures("stored")
@pytest.mark.parametrize("name", calls.CALLS)
def test_a_call_gives_what_it_did(name):
    assert_matches(calls.CALLS[name](), recorded(f"calls/{name}"))
