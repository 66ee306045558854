"""The larger speaker, and the default model that reads for it."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from tests.conftest import answered
from tests.negotiation.games import SEED
from tomviz.engine.protocol import DEFAULT_MODEL, DEFAULT_SPEAKER, Dtype, ModelSpec
from tomviz.negotiation.agent.cast import probes_of, reader_of, speaker_for
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.exchanges import Controls
from tomviz.negotiation.agent.opponent import Opponent, voice_of
from tomviz.negotiation.scenarios.builtin import BARGAIN, CAMPSITE
from tomviz.negotiation.scenarios.definitions import EXAMPLE, defined
from tomviz.store.catalogue import all_results


def test_only_the_default_model_hands_over_and_never_with_its_own_steering_on():
    default, other = ModelSpec(), ModelSpec("gpt2")
    assert speaker_for(default, Controls()) == ModelSpec(DEFAULT_SPEAKER, Dtype.BFLOAT16)
    assert speaker_for(ModelSpec(dtype=Dtype.INT8), Controls()).dtype is Dtype.INT8
    assert speaker_for(other, Controls()) == other
    for controls in (Controls(concepts={"warm": 1}), Controls(steerer="latentqa")):
        assert speaker_for(default, controls) == default


@pytest.mark.parametrize("scenario", [CAMPSITE, BARGAIN], ids=str)
def test_the_default_speaker_ships_taught_and_borrows_the_default_models_probes(scenario):
    results, asked = all_results(), []
    assert voice_of(DEFAULT_SPEAKER, results, scenario).kind == "negotiator"
    probes = probes_of(DEFAULT_SPEAKER, results, scenario)
    assert probes.manifest.model.name == DEFAULT_MODEL
    for name in (DEFAULT_SPEAKER, DEFAULT_MODEL):
        speaker = SimpleNamespace(ready=SimpleNamespace(model=SimpleNamespace(name=name)))
        assert (reader_of(probes, speaker, asked.append) is speaker) == (name == DEFAULT_MODEL)
    assert asked == [ModelSpec()]


def test_no_other_model_or_scenario_borrows_any():
    assert probes_of("gpt2", all_results(), CAMPSITE) is None
    assert probes_of(DEFAULT_SPEAKER, all_results(), defined(EXAMPLE)) is None


def test_the_probes_read_the_reader_and_not_the_speaker(trained, monkeypatch):
    speaker = trained.client.remembering()
    monkeypatch.setattr(speaker, "trace", None)
    opponent = replace(Opponent.of(trained.client, all_results()), client=speaker)
    spoken = answered(monkeypatch, "generate")
    chat = opponent.answer(Negotiation(SEED), "need water", Controls())
    opponent.read_ahead(chat)
    assert chat.reading.desire and spoken
