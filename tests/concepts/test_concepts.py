import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.decomposition import PCA

from tests.conftest import answered
from tests.reference import Reference
from tomviz.concepts import activations as reading
from tomviz.concepts import collection, run
from tomviz.concepts import steering as replies
from tomviz.concepts.activations import Pooling
from tomviz.concepts.pairs import Contrast, contrasts_of
from tomviz.concepts.report import Findings
from tomviz.concepts.run import ConceptRequest, Method, fit_concept, principal_direction, trained
from tomviz.concepts.steering import Encoded, likelihoods
from tomviz.core.direction import Direction
from tomviz.engine.client import Client
from tomviz.engine.protocol import ModelSpec, Sampling
from tomviz.errors import TomvizError
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.exchanges import Controls, Role
from tomviz.negotiation.agent.opponent import Opponent
from tomviz.store.catalogue import all_results

THINGS = "jug door key box cup bag lamp cart pot gate mat bell"
PAIRS = [(f"The {thing} is blue blue", f"The {thing} is open") for thing in THINGS.split()]


@pytest.fixture
def client(worker):
    return Client(worker)


def fit(client, pairs=PAIRS, method=Method.MEAN, tokens=Pooling.MEAN):
    model = ModelSpec.of(client.ready.model)
    return fit_concept(
        client, ConceptRequest("blue", model, contrasts_of(pairs), "", method, tokens)
    )


def cosine(one, other):
    return one @ other / np.linalg.norm(one) / np.linalg.norm(other)


def test_the_mean_difference_is_that_of_a_stock_models_own_hidden_states(client, tiny_folder):
    concept, model = fit(client, tokens=Pooling.LAST), Reference(tiny_folder()).model
    ((layer, vector),) = concept.direction.items()

    def last(text):
        ids = torch.tensor([client.tokenise([text]).ids])
        return model(ids, output_hidden_states=True).hidden_states[layer + 1][0, -1].detach()

    expected = torch.stack([last(yes) - last(no) for yes, no in PAIRS]).mean(0).numpy()
    np.testing.assert_allclose(vector / concept.manifest.fitting.scale, expected, atol=1e-3)


def test_the_principal_direction_is_scikit_learns_and_points_to_the_positive():
    sides = np.random.default_rng(0).normal(size=(20, 2, 8))
    sides[:, 0] += np.arange(8)
    centred = (sides - sides.mean(1, keepdims=True)).reshape(40, 8)
    found = principal_direction(sides)
    assert abs(cosine(found, PCA(1).fit(centred).components_[0])) == pytest.approx(1)
    assert cosine(found, np.arange(8)) > 0.95


def test_training_makes_each_side_likelier_under_its_own_sign(client):
    contrasts = [Contrast(*pair, "Look") for pair in PAIRS]
    pairs = [Encoded.of(client, own) for own in contrasts]
    start = np.random.default_rng(0).normal(size=client.ready.model.width).astype(np.float32)

    def likelihood(vector):
        direction = Direction({1: vector})
        found = [likelihoods(client, pair, [direction, -direction]) for pair in pairs]
        return np.mean(found, axis=0).diagonal()

    taught = trained(client, Direction({1: start}), contrasts, len(contrasts))[1]
    assert (likelihood(taught) > likelihood(start)).all()


def test_a_probe_finds_a_planted_direction_and_never_noise_or_shuffled_labels():
    activations = np.random.default_rng(0).normal(size=(100, 2, 2, 300))
    activations[:, 0, 1, :30] += 2
    pairs = [Contrast(f"a{n} yes", f"a{n} no") for n in range(100)]
    right = run.accuracies(pairs, activations).set_index(["layer", "method"])["value"]
    assert (right[1, "probe"], right[0, "words"], run.best_layer(activations)) == (1, 1, 1)
    assert max(right[0, "probe"], right[0, "shuffled"], right[1, "shuffled"]) < 0.62


@pytest.mark.parametrize("method", Method)
def test_a_report_is_on_pairs_that_took_no_part_in_what_it_tests(client, method):
    report = Findings(fit(client, method=method))
    tested = report.pairs.index[report.pairs["split"] == "test"]
    assert sorted(report.spread.index) == list(tested)
    changed = [("Something else", "A jug") if at == tested[0] else p for at, p in enumerate(PAIRS)]
    again = Findings(fit(client, changed, method)).spread
    np.testing.assert_allclose(
        again.loc[tested[1:], "steered"], report.spread.loc[tested[1:], "steered"], atol=1e-4
    )


def test_the_probe_scores_a_text_and_each_of_its_tokens(client):
    concept, text = fit(client), "The  Zoë <b> is blue"
    assert (
        reading.score(client, concept, PAIRS[0][0])
        > 0.5
        > reading.score(client, concept, PAIRS[0][1])
    )
    assert "".join(reading.by_token(client, concept, text)["token"]) == text


def test_a_steered_chat_reply_is_the_stock_models_under_the_same_hook(
    client, tiny_folder, monkeypatch
):
    monkeypatch.setattr(replies, "SAMPLING", Sampling(1, 1, 8, 99))
    steering = replies.steering_for(client, {fit(client): 3})
    plain, steered, _ = replies.reply(
        client, list(replies.branches_for(("Hi",), steering, 0).values()), 8
    )
    (prompt,) = reading.prompt_ids(client, ["Hi"])
    logprobs = Reference(tiny_folder()).steered(
        [*prompt, *steered.tokens], steering, len(prompt) - 1
    )
    logprobs[:, :3] = -torch.inf
    assert (
        steered.tokens == tuple(logprobs[len(prompt) - 1 : -1].argmax(-1).tolist()) != plain.tokens
    )


def test_a_concept_steers_a_game_and_leaves_the_plain_reply_alone(camp, short_replies, monkeypatch):
    concept, sent = fit(camp.client), answered(monkeypatch, "generate")
    opponent = Opponent.of(camp.client, [concept])
    opponent.answer(Negotiation(0), "Hi", Controls(compare=Role.CONTROL, concepts={concept.id: 2}))
    ((layer, vector),) = concept.direction.items()
    plain, steered, control = sent[0].branches
    np.testing.assert_allclose(steered.steering[layer], 2 * vector)
    assert (plain.steering, cosine(control.steering[layer], vector) < 0.7) == ({}, True)


def test_concepts_are_combined_renamed_and_deleted(client):
    concept, model = fit(client), client.ready.model.name
    other = collection.keep("other", {0: np.ones(32, np.float32)}, client.ready.model, "")
    both = replies.combined(client, {concept: 1, other: -2}, "both")
    assert (both.direction.keys(), both.direction[0][0]) == ({0, *concept.direction}, -2)
    collection.renamed(concept, "Azure")
    assert collection.find_concept("azure", model, all_results()).id == concept.id
    collection.delete(both)
    with pytest.raises(TomvizError, match="no concept 'both'"):
        collection.find_concept("both", model, all_results())


def test_a_concept_of_another_model_is_refused_by_name(client):
    stranger = replace(client.ready.model, name="org/Other-7B")
    concept = collection.keep("theirs", {0: np.ones(32, np.float32)}, stranger, "")
    with pytest.raises(TomvizError, match="is for Other-7B"):
        replies.steering_for(client, {concept: 1})


def test_the_commands_fit_score_save_and_steer(tomviz, model, tmp_path):
    (path := tmp_path / "blue.json").write_text(json.dumps(PAIRS))
    made = json.loads(tomviz("concept", path, "--method", "PCA", *model, "--json")[1])
    assert (made["manifest"]["fitting"]["method"], len(made["spread"])) == ("pca", 4)
    scored = tomviz(
        "concept", "blue", "--score", PAIRS[0][0], "--save", tmp_path / "b.gguf", *model
    )
    assert scored[1].startswith("blue: ")
    assert tomviz("concept", tmp_path / "b.gguf", "--name", "copy", *model)[0] == 0
    said = [
        json.loads(tomviz("generate", "Hi", "--steer", s, *model, "--json")[1])
        for s in ("blue=3", "copy=3", "blue=0")
    ]
    assert said[0] == said[1] != said[2] == dict.fromkeys(said[0], said[0]["plain"])
    assert "must be a number" in tomviz("generate", "Hi", "--steer", "blue=much", *model)[2]
