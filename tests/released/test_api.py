"""`tomviz.api` has the same names and signatures, and gives the same values."""

import pytest

from tests.released import calls
from tests.released.matching import assert_matches, without_wording
from tests.released.workspace import recorded


def test_every_public_name_keeps_its_signature():
    found, expected = calls.signatures(), recorded("signatures")
    assert_matches(found, expected)
    added = [found[name][new] for name in expected for new in found[name].keys() - expected[name]]
    assert [parameter for parameter in added if parameter["required"]] == []


@pytest.mark.usefixtures("stored")
@pytest.mark.parametrize("name", [name for name in calls.CALLS if "chat" not in name])
def test_a_call_gives_what_it_did(name):
    assert_matches(calls.CALLS[name](), recorded(f"calls/{name}"))


@pytest.mark.usefixtures("stored")
def test_a_chat_gives_the_same_replies_by_role_and_saves_the_same_reading():
    found, expected = calls.chat(), recorded("calls/chat")
    assert without_wording(found["replies"]) == without_wording(expected["replies"])
    assert without_wording(found["saved"]) == without_wording(expected["saved"])
    (talk,), (was,) = (own["saved"]["game"]["exchanges"] for own in (found, expected))
    assert without_wording(was).items() <= without_wording(talk).items()
    assert_matches(talk, {name: was[name] for name in was.keys() - {"replies"}})


@pytest.mark.usefixtures("stored")
def test_a_saved_chat_goes_on():
    found, expected = calls.go_on_with_a_saved_chat(), recorded("calls/go_on_with_a_saved_chat")
    assert without_wording(found) == without_wording(expected)
