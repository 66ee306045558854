from dataclasses import replace

import pytest

from tests.negotiation.games import SEED
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.exchanges import Controls, Role
from tomviz.negotiation.agent.opponent import Opponent


@pytest.fixture
def untrained(camp, monkeypatch):
    """With no probes and no dials, and no tries at words of its own."""
    monkeypatch.setattr("tomviz.negotiation.agent.voice._TRIES", 0)
    return replace(Opponent.of(camp.client, []), roles=(Role.STEERED,))


@pytest.fixture
def play(untrained):
    def say(*turns, chat=Negotiation(SEED), controls=Controls()):  # noqa: B008
        for turn in turns:
            chat = untrained.answer(chat, turn, controls)
        return chat

    return say
