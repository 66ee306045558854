"""A chat's link or file can't ask for more than a person could have played."""

import pytest

from tomviz.concepts.steering import EDITS
from tomviz.errors import TomvizError
from tomviz.negotiation.agent.chat import MAX_EXCHANGES, Negotiation
from tomviz.negotiation.agent.chat_files import (
    export_chat,
    free_talk_in,
    free_talk_link,
    game_in,
    game_link,
    import_chat,
)
from tomviz.negotiation.agent.exchanges import Controls
from tomviz.negotiation.agent.opponent import Opponent
from tomviz.negotiation.scenarios.game import Share

REPLIES = dict.fromkeys(EDITS, "")


def game(length):
    return Negotiation(
        1, Negotiation(1).after_offer(Share((3, 3, 3)), Controls()).exchanges * length
    )


@pytest.mark.parametrize(
    ("make", "reopened"),
    [
        (game, lambda chat: game_in(game_link(chat))),
        (game, lambda chat: import_chat(export_chat(chat, "tiny"))),
        (lambda length: [("a", REPLIES)] * length, lambda talk: free_talk_in(free_talk_link(talk))),
    ],
)
def test_a_chat_opens_up_to_the_limit_and_past_it_gets_one_message(make, reopened):
    assert reopened(longest := make(MAX_EXCHANGES)) == longest
    for length in (MAX_EXCHANGES + 1, 14_000):  # a file of many more is refused for its size
        with pytest.raises(TomvizError, match=f"has {length:,} exchanges, and the limit is 1,000"):
            reopened(make(length))


def test_no_move_takes_a_game_past_the_length_at_which_it_opens():
    full = game(MAX_EXCHANGES - 1).after_offer(Share((3, 3, 3)), Controls())
    with pytest.raises(TomvizError, match="limit of 1,000 exchanges"):
        full.after_offer(full.on_the_table, Controls())
    with pytest.raises(TomvizError, match="limit of 1,000 exchanges"):
        Opponent(None, None, None, None, None).answer(full, "Hello", Controls())
    assert game_in(game_link(left := full.ended(None, Controls()))) == left


@pytest.mark.parametrize(
    "exchange",
    [
        ("a" * 401, REPLIES),
        (" ", REPLIES),
        ("a", REPLIES | {"plain": "b" * 10**5}),
        ("a", {"x": ""}),
    ],
)
def test_a_free_exchange_that_no_page_made_is_refused(exchange):
    with pytest.raises(TomvizError, match="can't be read"):
        free_talk_in(free_talk_link([exchange]))
