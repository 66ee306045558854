from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from tests.conftest import answered, install, steps_of
from tomviz.engine.run import run_through
from tomviz.errors import MissingError, TomvizError
from tomviz.negotiation.agent import trainer
from tomviz.negotiation.agent.result import Agent
from tomviz.negotiation.agent.trainer import example_of
from tomviz.negotiation.dialogues import corpus
from tomviz.negotiation.dialogues.dialogue import Dialogue, Split, Turn
from tomviz.negotiation.latentqa import trainer as adapter_trainer
from tomviz.negotiation.latentqa.aims import aims_for
from tomviz.negotiation.parts.result import find_trained
from tomviz.negotiation.parts.run import Trainable, TrainRequest, dialogues_for, train
from tomviz.negotiation.probes.reader import read_states
from tomviz.negotiation.probes.result import Probes
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.negotiation.steering import labels_of as steering_labels
from tomviz.storage import cache_dir
from tomviz.store.catalogue import all_results, problems
from tomviz.store.jobs import CancelledError

FOOD, WATER, FIREWOOD = CAMPSITE.items
AIMS = aims_for(CAMPSITE)


def test_no_test_dialogue_of_either_dataset_reaches_training(real_datasets):
    tested = [d for s in ("casino", "negotiationtom") for d in corpus.published(s, Split.TEST)]
    assert len({d.id for d in tested}) == len(corpus.campsite(Split.TEST)) == 204
    for kind, size in (
        (Trainable.PROBES, 826 + 540),
        (Trainable.AGENT, 749),
        (Trainable.DECODER, 749 + 453),
    ):
        trained_on = {d.id for d in dialogues_for(kind)}
        assert len(trained_on) == size
        assert trained_on.isdisjoint(d.id for d in tested)
    naive = [d.id for d in corpus.published("casino", Split.TRAIN)]
    with pytest.raises(TomvizError, match="101 of the dialogues"):
        corpus.refuse_overlap(naive, tested)


def test_item_dials_are_on_only_in_turns_that_act_on_them():
    said = ["Hello", "I need food", "You take food, I take water", "Firewood, then food?"]
    orders = ((WATER, FOOD, FIREWOOD), (FOOD, WATER, FIREWOOD))
    dialogue = Dialogue("x", tuple(Turn(i % 2, t) for i, t in enumerate(said)), priorities=orders)
    examples = [example_of(dialogue, np.zeros((4, 9)), np.random.default_rng(s)) for s in range(40)]
    often = np.mean([example.labels for example in examples], axis=0)
    on = [[steering_labels(CAMPSITE)[i] for i in np.flatnonzero(line)] for line in often]
    assert on == [[], [], ["desire:food"], ["desire:water", "belief:food"], []]
    assert often.max() < 0.9, "the plain agent has to learn from these turns too"


def test_a_cancelled_run_resumes_to_the_same_agent(camp, made_up_datasets, monkeypatch):
    monkeypatch.setattr(trainer, "run_through", partial(run_through, every=5))
    request, sent = TrainRequest(Trainable.AGENT, camp.worker.spec), answered(monkeypatch, "train")
    with pytest.raises(CancelledError):
        train(request, camp.worker, lambda _: sent and request.job.cancel())
    assert TrainRequest.unfinished() == [request]
    resumed = train(request, camp.worker)
    assert steps_of(sent) == list(range(16))
    assert TrainRequest.unfinished() == []
    for name, vector in resumed.vectors.items():
        np.testing.assert_allclose(vector, camp.agent.vectors[name], atol=1e-5)
    assert np.abs(resumed.vectors["desire:water"]).max() > 1e-3


@pytest.mark.parametrize(("name", "stop"), [("decoder", 25), ("desire:water", 2)])
def test_a_cancelled_lora_resumes_to_the_same_weights(
    camp, made_up_datasets, monkeypatch, name, stop
):
    whole, sent, shown = camp.parts[name], answered(monkeypatch, "train"), []
    if aim := AIMS.get(name):
        install(camp.decoder)
    total = whole.manifest.schedule.steps
    request = TrainRequest(Trainable(whole.kind), camp.worker.spec, steps=total, aim=aim)
    monkeypatch.setattr(adapter_trainer, "_STEPS_A_CHECKPOINT", 2)
    with pytest.raises(CancelledError):
        train(request, camp.worker, lambda _: len(steps_of(sent)) == stop and request.job.cancel())
    assert TrainRequest.unfinished() == [request]
    resumed = train(request, camp.worker, shown.append)
    assert steps_of(sent) == list(range(total))
    assert resumed.weights.read_bytes() == whole.weights.read_bytes()
    assert f"step {total}, loss {resumed.manifest.losses[-1]:.3f}" in str(shown[-1])


def test_artifacts_for_another_model_are_refused_by_name(trained):
    results, model = all_results(), trained.client.ready.model
    assert find_trained(Agent, model, results).id == trained.agent.id
    with pytest.raises(MissingError, match=rf"gpt2.*{model.short_name}.*train agent --model gpt2"):
        find_trained(Agent, "gpt2", results)
    with pytest.raises(MissingError, match=f"an earlier {model.short_name}"):
        find_trained(Probes, replace(model, revision="changed"), results)
    foreign = replace(trained.reader.manifest, model=replace(model, name="someone/Other"))
    with pytest.raises(MissingError, match="made for Other"):
        read_states(trained.client, replace(trained.reader, manifest=foreign), Dialogue("", ()))


@pytest.mark.parametrize("kind", ["agent", "reader", "decoder", "adapter"])
def test_a_damaged_part_is_named(decoded, kind):
    path = min((cache_dir() / "results").glob(f"{kind}-*/*.safetensors"))
    path.write_bytes(path.read_bytes()[:-9])
    (problem,) = problems()
    assert f"{path.parent.name} is damaged" in str(problem)
