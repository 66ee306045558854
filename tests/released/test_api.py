"""`tomviz.api` has the same names and signatures, and gives the same values from what is stored."""

import pytest

from tests.released import calls
from tests.released.matching import assert_matches, keys_of
from tests.released.workspace import LATER, recorded


def test_every_public_name_keeps_its_signature():
    found, expected = calls.signatures(), recorded("signatures", LATER)
    assert_matches(found, expected)
    added = [found[name][new] for name in expected for new in found[name].keys() - expected[name]]
    assert [parameter for parameter in added if parameter["required"]] == []


@pytest.mark.usefixtures("stored")
@pytest.mark.parametrize("name", [name for name in calls.CALLS if name != "chat"])
def test_a_call_gives_what_it_did(name):
    expected = recorded(f"calls/{name}")
    if name == "rewrite":  # the tagger now writes the same words for a user's own story
        expected[0]["origin"] = "model"
    assert_matches(calls.CALLS[name](), expected)


@pytest.mark.usefixtures("stored", "short_replies")
@pytest.mark.filterwarnings("ignore:This model hasn.t been taught")
def test_a_new_chat_is_read_and_steered_as_it_was_and_saves_the_replies_that_it_gave():
    found, expected = calls.chat(), recorded("calls/chat")
    assert_matches(keys_of(found), keys_of(expected))
    (talk,), (was,) = (own["saved"]["game"]["exchanges"] for own in (found, expected))
    assert_matches(talk, {name: was[name] for name in was.keys() - {"replies"}})
    assert {role: own["text"] for role, own in talk["replies"].items()} == found["replies"]
