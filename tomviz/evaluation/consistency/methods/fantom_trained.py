"""The methods that learn from FANToM's other conversations, when a user has chosen to."""

from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tomviz.artifacts.kinds.benchmark_run import Method
from tomviz.artifacts.kinds.scorecard import Task
from tomviz.artifacts.progress import Meter
from tomviz.backends.latentqa_protocol import DecoderExample, Query
from tomviz.data.fantom import LISTS, Kind, Question, turns_in
from tomviz.errors import TomvizError
from tomviz.evaluation.consistency.cases import Case, fantom_for_training
from tomviz.evaluation.consistency.methods.interface import Bench, Candidate, Response
from tomviz.evaluation.consistency.methods.prompting import chat_of
from tomviz.evaluation.consistency.methods.tuning import tuned
from tomviz.evaluation.scoring.fantom import prompt_for
from tomviz.latentqa.asking import answering_by
from tomviz.probes.capture import layer_at

_MIDDLE = 9  # sixteenths of the model
_MAX_TOKENS = 64
_QUESTIONS_A_STEP = 4  # a step's memory grows with the square of its length
_PROBED = (Kind.CHOICE, *LISTS.values())
_TRAINED = "It trained on FANToM's other conversations."


def decoder(bench: Bench) -> Candidate:
    """LatentQA, or with the words in the activations' place, fine-tuning."""
    is_latent = bench.request.method is Method.LATENTQA
    layer = layer_at(bench.client.ready.model, _MIDDLE) if is_latent else None

    def quiz_of(case: Case, answers: list[str]) -> DecoderExample:
        asked = (f"{prompt.question}\nAnswer:" for prompt in case.prompts)
        queries = tuple(Query(1, *pair) for pair in zip(asked, answers, strict=True))
        return DecoderExample((f"{case.prompts[0].context}\n\n",), (-1,), layer, queries)

    def lesson(case: Case, draws: np.random.Generator) -> DecoderExample:
        whole = quiz_of(case, [f" {', '.join(question.right)}\n" for question in case.questions])
        drawn = draws.permutation(len(whole.queries))[:_QUESTIONS_A_STEP].tolist()
        return replace(whole, queries=tuple(whole.queries[i] for i in drawn))

    weights, budget = tuned(bench, _training_cases(bench), lesson)
    answer = answering_by(bench.client, weights, _MAX_TOKENS)

    def respond(case: Case) -> list[Response]:
        return list(map(Response, answer(quiz_of(case, [""] * len(case.prompts)))))

    return Candidate(respond, (_TRAINED, budget))


def probe(bench: Bench) -> Candidate:
    """The paper's kind of probe, on the activation with which the model is about to answer."""
    layer, meter = layer_at(bench.client.ready.model, _MIDDLE), Meter(bench.report)

    def features(case: Case) -> np.ndarray:
        key = ("features", bench.name, case.checksum)
        if (saved := bench.job.saved(key)) is None:
            chats = (chat_of(Task.FANTOM, prompt_for(q), reasons=False) for q in _probed(case))
            bench.job.save(key, saved := {"rows": bench.client.peek(chats, layer)})
        return saved["rows"]

    train, rows = _training_cases(bench), []
    meter.expect(len(train))
    for case in train:
        rows.append(features(case))
        meter.advance("Reading the training conversations", 1)
    fitted = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=1000))
    fitted.fit(np.vstack(rows), [q.right[0] for case in train for q in _probed(case)])

    def respond(case: Case) -> list[Response]:
        said = dict(zip(_probed(case), map(str, fitted.predict(features(case))), strict=True))
        return [Response(said.get(q) or _listed(q, said)) for q in case.questions]

    note = (
        f"It trained on {len(train)} of FANToM's other conversations. It writes no free answers, "
        "and its lists are made of its own yes-or-no answers."
    )
    return Candidate(respond, (note,))


def _training_cases(bench: Bench) -> list[Case]:
    """A run on few conversations is a trial, and learns from few."""
    limit = bench.request.limit
    if not (cases := fantom_for_training()[: limit and 4 * limit]):
        raise TomvizError("FANToM's sample has no conversation outside the test split.")
    return cases


def _probed(case: Case) -> list[Question]:
    return [question for question in case.questions if question.kind in _PROBED]


def _listed(question: Question, said: dict[Question, str]) -> str:
    wanted = (question.set, LISTS.get(question.kind), "yes")
    knowing = [q for q, answer in said.items() if (q.set, q.kind, answer) == wanted]
    names = dict.fromkeys(name for name, _ in turns_in(question.context))
    return ", ".join(name for name in names if any(q.asks_about(name) for q in knowing))
