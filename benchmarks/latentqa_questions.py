"""Whether a decoder answers the question asked: 100 questions in wordings that it wasn't taught.

Each question in latentqa_questions.toml gets a test dialogue of its own, and a seeded draw of a
speaker and a round at which NegotiationToM's label settles the answer and CaSiNo's agrees. With
`--valid`, taught wordings are asked of validation dialogues instead. Tune on those alone.

    python benchmarks/latentqa_questions.py [--dtype bfloat16] [--decoder ID] [--answers FILE.csv]
"""

import tomllib
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from tomviz.core.intervals import briefly, rate
from tomviz.engine.client import Client
from tomviz.engine.latentqa import Query
from tomviz.engine.protocol import Dtype, ModelSpec
from tomviz.engine.supervisor import Worker
from tomviz.negotiation.dialogues.corpus import campsite, refuse_overlap
from tomviz.negotiation.dialogues.dialogue import Dialogue, Intent, Split
from tomviz.negotiation.dialogues.sources import load_dialogues
from tomviz.negotiation.latentqa import reasons
from tomviz.negotiation.latentqa.answers import Answering, answering
from tomviz.negotiation.latentqa.knowledge import Gap, Moment
from tomviz.negotiation.latentqa.questions import example_of, intents_in, query
from tomviz.negotiation.latentqa.replies import CANT_TELL, item_at_issue, reply_to
from tomviz.negotiation.latentqa.result import Decoder
from tomviz.negotiation.latentqa.wordings import Kind, draw_wording
from tomviz.negotiation.parts.result import find_trained
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.store.catalogue import all_results

WHETHER = (Kind.IS_MOST, Kind.IS_LEAST, Kind.WOULD_GIVE)
WHO = (Kind.WHO, Kind.WHO_LEAST)
GUESSES = {Kind.ORDER: 1 / 6, Kind.REVEALED: 1 / 12} | dict.fromkeys(WHETHER + WHO, 1 / 2)
SOURCES = ("own", "other", "none")
BLIND_BATCH = 20


@dataclass(frozen=True)
class Question:
    kind: Kind
    wording: str
    is_answerable: bool


@dataclass(frozen=True)
class Case:
    """`truths` are the whole sentences that are right. `guess` is a blind guess's chance."""

    question: Question
    moment: Moment
    speaker: int
    item: str
    truths: tuple[str, ...]
    guess: float

    def asked(self, turns: int) -> Query:
        text = self.question.wording.replace("{item}", self.item)
        rival = next(item for item in CAMPSITE.items if item != self.item)
        return query(CAMPSITE, turns, self.speaker, text.replace("{rival}", rival))

    def is_exact(self, answer: str) -> bool:
        if not self.question.is_answerable:
            return CANT_TELL in answer
        said = answer.replace("would give up", "cares least about")
        if self.question.kind is Kind.INTENT:
            truth = self.truths[0]
            return said[:1] == truth[:1] and intents_in(said) == intents_in(truth)
        return said in (
            truth.replace("would give up", "cares least about") for truth in self.truths
        )

    def is_right(self, answer: str) -> bool:
        """A yes, a no or a who needs only its verdict, and an intent only the first one named."""
        kind, truth = self.question.kind, self.truths[0]
        if self.question.is_answerable and kind in WHETHER + WHO:
            return answer.endswith(truth[truth.index(", so ") :])
        if kind is Kind.INTENT and answer[:1] == truth[:1]:
            return bool(set(intents_in(answer.partition(" and ")[0])) & set(intents_in(truth)))
        return self.is_exact(answer)


def read_questions() -> list[Question]:
    groups = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return [
        Question(Kind(kind), wording, group == "answerable")
        for group, kinds in groups.items()
        for kind, wordings in kinds.items()
        for wording in wordings
    ]


def draw_cases(split: Split) -> list[Case]:
    """A dialogue is used again only when no other will do."""
    draws, questions = np.random.default_rng(0), read_questions()
    if split is Split.VALID:
        questions = [replace(one, wording=draw_wording(one.kind, draws)) for one in questions]
    written = {dialogue.id: dialogue.reasons for dialogue in load_dialogues("casino")}
    labelled = [replace(one, reasons=written[one.id]) for one in campsite(split) if one.rounds]
    waiting, cases = [labelled[i] for i in draws.permutation(len(labelled))], []
    for number, question in enumerate(questions):
        each = (list(_cases_in(one, question, bool(number % 2), draws)) for one in waiting)
        at, found = next((at, found) for at, found in enumerate(each) if found)
        waiting.append(waiting.pop(at))
        cases.append(found[draws.integers(len(found))])
    return cases


def _cases_in(
    dialogue: Dialogue, question: Question, is_yes: bool, draws: np.random.Generator
) -> Iterator[Case]:
    kind = question.kind
    for turns, speaker in ((one.turns, side) for one in dialogue.rounds for side in (0, 1)):
        if kind is Kind.INTENT:
            turns -= speaker
            speaker = dialogue.turns[turns - 1].speaker if turns else speaker
        moment = Moment(dialogue, turns)
        at_issue, revealed = item_at_issue(kind, moment, speaker), moment.revealed(speaker)
        item = str(draws.choice([one for one in CAMPSITE.items if one != at_issue]))
        if isinstance(at_issue, str) and (is_yes or kind not in WHETHER):
            item = at_issue
        if not question.is_answerable:
            if kind is Kind.OTHER or revealed == CAMPSITE.unrevealed:
                yield Case(question, moment, speaker, item, (CANT_TELL,), 0)
        elif _is_settled(kind, moment, speaker):
            truths, guess = _truths(kind, moment, speaker, item)
            if truths:
                named = [query(CAMPSITE, turns, speaker, truth).question for truth in truths]
                yield Case(question, moment, speaker, item, tuple(named), guess)


def _is_settled(kind: Kind, moment: Moment, speaker: int) -> bool:
    """Whether the labels themselves give one answer."""
    if kind is Kind.INTENT:
        return True
    if kind in WHO:
        items = {item_at_issue(kind, moment, side) for side in (0, 1)}
        return all(map(moment.revealed, (0, 1))) and len(items - set(Gap)) == 2
    subject = speaker ^ (kind is Kind.BELIEF)
    places = set(moment.places(subject))
    if not moment.revealed(subject):
        return False
    if kind is Kind.REVEALED:
        return Gap.UNLABELLED not in places and places != {Gap.UNSAID}
    return kind is not Kind.ORDER or places.isdisjoint(Gap)


def _truths(kind: Kind, moment: Moment, speaker: int, item: str) -> tuple[list[str], float]:
    """A reason is one that the speaker wrote down beforehand, and at least one has come up."""
    dialogue, truth = moment.dialogue, reply_to(kind, moment, speaker, item, item)
    if not truth or CANT_TELL in truth:
        return [], 0
    if kind is Kind.INTENT:
        return [truth], len(intents_in(truth)) / len(Intent)
    if kind is not Kind.WHY:
        return [truth], GUESSES.get(kind, 1 / 3)
    written = reasons.reasons_in(dialogue.reasons[speaker][0], item)
    given = reasons.reasons_given(dialogue, moment.turns, speaker, item)
    if item != moment.places(speaker)[0] or set(written).isdisjoint(given):
        return [], 0
    possible = sum(item in own["items"] for own in reasons.definitions().values())
    return [f"{{agent}} needs {item} {reason}" for reason in written], len(written) / possible


def ask(answer: Answering, layer: int, cases: Sequence[Case]) -> dict[str, list[str]]:
    """The other dialogue is the next case's, after as many turns."""
    said: dict[str, list[str]] = {source: [] for source in SOURCES}
    for before, case in zip([cases[-1], *cases], cases, strict=False):
        dialogue = case.moment.dialogue
        turns = min(before.moment.turns, len(dialogue.turns))
        queries = [case.asked(case.moment.turns), before.asked(turns)]
        own, other = answer(example_of(dialogue, layer, queries))
        said["own"].append(own)
        said["other"].append(other)
    said["other"].append(said["other"].pop(0))
    for start in range(0, len(cases), BLIND_BATCH):
        queries = [case.asked(0) for case in cases[start : start + BLIND_BATCH]]
        said["none"] += answer(example_of(cases[0].moment.dialogue, layer, queries))
    return said


def marked(cases: Sequence[Case], said: dict[str, list[str]]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "source": source,
            "kind": case.question.kind if case.question.is_answerable else "can't tell",
            "dialogue": case.moment.dialogue.id,
            "turns": case.moment.turns,
            "question": case.asked(0).question,
            "truth": " | ".join(case.truths),
            "answer": answer,
            "right": case.is_right(answer),
            "exact": case.is_exact(answer),
            "guess": case.guess,
        }
        for source in SOURCES
        for case, answer in zip(cases, said[source], strict=True)
    )


def report(table: pd.DataFrame) -> None:
    for source, own in table.groupby("source", sort=False):
        answerable = own[own["kind"] != "can't tell"]
        shares = {"all": own["right"], "answerable": answerable["right"], "exact": own["exact"]}
        print(source, {name: briefly(rate(one)) for name, one in shares.items()})
    print(f"A blind guess gets {answerable['guess'].mean():.0%} of the answerable ones.")
    counts = table.pivot_table("right", "kind", "source", "sum", sort=False)
    print(counts.assign(of=own["kind"].value_counts()))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=ModelSpec().name)
    parser.add_argument("--dtype", type=Dtype, default=Dtype.FLOAT32)
    parser.add_argument("--decoder", help="part of its id")
    parser.add_argument("--valid", action="store_true")
    parser.add_argument(
        "--answers", type=Path, help="a CSV file, which holds labels: keep it private"
    )
    options = parser.parse_args()
    cases = draw_cases(Split.VALID if options.valid else Split.TEST)
    with Worker(ModelSpec(options.model, dtype=options.dtype)) as worker:
        decoder = find_trained(Decoder, worker.wait().model, all_results(), options.decoder)
        refuse_overlap(decoder.manifest.trained_on, (case.moment.dialogue for case in cases))
        said = ask(answering(Client(worker), decoder), decoder.manifest.layer, cases)
    table = marked(cases, said)
    if options.answers:
        table.to_csv(options.answers, index=False)
    print(decoder.id)
    report(table)


if __name__ == "__main__":
    main()
