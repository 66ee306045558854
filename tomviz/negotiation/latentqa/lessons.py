"""The examples of a light decoder's second stage: many questions a step, in many wordings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice

import numpy as np

from tomviz.core.recipes import Schedule
from tomviz.engine.latentqa import DecoderExample, Query
from tomviz.negotiation.dialogues.dialogue import Dialogue, Round
from tomviz.negotiation.latentqa import questions, replies
from tomviz.negotiation.latentqa.knowledge import Moment
from tomviz.negotiation.latentqa.questions import example_of, query
from tomviz.negotiation.latentqa.wordings import Kind, draw_kind, draw_wording

_QUESTIONS_A_STEP = 12
_SHARES = (0.42, 0.4, 0.18)  # of the steps: dialogues with rounds, dialogues without, and hints
_TURNS = (6, 7, 8, 10, 99)  # that are read of a dialogue without rounds
_BLIND_SHARE = 0.02  # of the questions, which get no activations
_END_SHARE = 0.5  # of the questions on a hint or a dialogue without rounds, which see all of it
_UNSAID_KEPT = 0.45  # or too many answers would be that it can't tell
_AT_ISSUE = {Kind.WHO: 0.7, Kind.WHO_LEAST: 0.7, Kind.WHY: 0.8}
"""How often a question names the item at issue. Half of the others' do."""


def lesson_examples(
    dialogues: Sequence[Dialogue], schedule: Schedule, layer: int
) -> tuple[DecoderExample, ...]:
    """An example for each step. Dialogues with no priorities are hints."""
    draws = np.random.default_rng(schedule.seed)
    hints = [one for one in dialogues if not one.priorities]
    labelled = [one for one in dialogues if one.priorities and one.rounds]
    unlabelled = [one for one in dialogues if one.priorities and not one.rounds]
    groups = (labelled, unlabelled, hints)
    shares = np.array([share * bool(own) for share, own in zip(_SHARES, groups, strict=True)])
    decks = [dealt(group, draws) for group in groups]
    remarks = dealt([one for one in hints if len(one.turns) == 1] or hints, draws)
    steps = []
    for deck in draws.choice(len(decks), schedule.steps, p=shares / shares.sum()):
        dialogue = next(decks[deck])
        if not dialogue.priorities:
            dialogue = _answered(dialogue, next(remarks))
        elif not dialogue.rounds:
            dialogue = replace(dialogue, turns=dialogue.turns[: draws.choice(_TURNS)])
        drawn = filter(None, (_lesson(dialogue, draws) for _ in count()))
        steps.append(example_of(dialogue, layer, islice(drawn, _QUESTIONS_A_STEP)))
    return tuple(steps)


def dealt(dialogues: Sequence[Dialogue], draws: np.random.Generator) -> Iterator[Dialogue]:
    return (dialogues[i] for _ in count() for i in draws.permutation(len(dialogues)))


def _answered(hint: Dialogue, remark: Dialogue) -> Dialogue:
    """The hint, and then another from the other speaker, so that the two must be told apart."""
    speaker, (before,) = 1 - hint.turns[-1].speaker, hint.rounds
    desires = list(before.desires)
    desires[speaker] = remark.rounds[0].desires[remark.turns[-1].speaker]
    first, second = desires
    turns = (*hint.turns, replace(remark.turns[-1], speaker=speaker))
    after = Round(len(turns), (first, second), (second, first))
    return replace(hint, turns=turns, rounds=(before, after))


def _lesson(dialogue: Dialogue, draws: np.random.Generator) -> Query | None:
    """A question drawn at random, if the labels give its answer."""
    kind, speaker = draw_kind(draws), int(draws.integers(2))
    moment, wording = _moment(dialogue, kind, draws), draw_wording(kind, draws)
    item, rival, *_ = map(str, draws.permutation(dialogue.scenario.items))
    at_issue = replies.item_at_issue(kind, moment, speaker)
    if isinstance(at_issue, str) and kind is not Kind.PREFER:
        is_named = "{item}" not in wording or draws.random() < _AT_ISSUE.get(kind, 0.5)
        other = item if item != at_issue else rival
        item, rival = (at_issue, other) if is_named else (other, at_issue)
    elif kind is Kind.WHY and "{item}" not in wording:
        return None
    if kind is Kind.INTENT and "{agent}" not in wording and moment.turns:
        speaker = dialogue.turns[moment.turns - 1].speaker
    answer = replies.reply_to(kind, moment, speaker, item, rival)
    if not answer or (f"so {replies.CANT_TELL}" in answer and draws.random() > _UNSAID_KEPT):
        return None
    if kind is Kind.INTENT and (intents := questions.intents_in(answer)):
        # In any order, so that an adapter can ask for any one of them first.
        answer = questions.say_intents(intents[i] for i in draws.permutation(len(intents)))
    asked = wording.replace("{item}", item).replace("{rival}", rival)
    return query(dialogue.scenario, moment.turns, speaker, asked, f"{answer}\n")


def _moment(dialogue: Dialogue, kind: Kind, draws: np.random.Generator) -> Moment:
    if draws.random() < _BLIND_SHARE:
        return Moment(dialogue, 0)
    every = list(range(1, len(dialogue.turns) + 1))
    if kind is Kind.INTENT:
        return Moment(dialogue, int(draws.choice(every)))
    turns = [one.turns for one in dialogue.rounds] or every
    at_the_end = not (dialogue.rounds and dialogue.priorities) and draws.random() < _END_SHARE
    return Moment(dialogue, turns[-1] if at_the_end else int(draws.choice(turns)))
