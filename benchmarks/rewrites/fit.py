"""Fit the weights of the rewriter's cues on the development stories, and overwrite `weights.toml`.

    python -m benchmarks.rewrites.fit

Each round adds the beam's readings of a story to its pool, then maximises the share of the pool's
probability that falls on right readings. The rewrites of BigToM and of the built-in stories have
been checked and have results resting on them, so the fit goes on until it leaves them as they are.
"""

import difflib
import re
import tomllib
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from sklearn.feature_extraction import DictVectorizer

from benchmarks.rewrites.marked import Marked, load_marked, texts_of
from tomviz.belief.rewrite.rules import rewrite_by_rules
from tomviz.belief.rewrite.rules.cast import Entity, Kind, Mention
from tomviz.belief.rewrite.rules.people import Pronouns
from tomviz.belief.rewrite.rules.reading import Reading
from tomviz.belief.rewrite.rules.reference import (
    UNINTRODUCED,
    WEIGHTS,
    includes_protagonist,
    readings_of,
)
from tomviz.belief.rewrite.rules.rewriter import parts_of
from tomviz.belief.rewrite.rules.tokens import Sentence
from tomviz.belief.stories.sources import load_stories
from tomviz.belief.stories.story import Condition

LEAST_ROUNDS, MOST_ROUNDS, PENALTY = 5, 16, 0.4
PRIORS = {
    UNINTRODUCED: -9.0,
    "coming subject": 4.0,
    "object: own subject": -4.0,
    "object: the one who is to act": -4.0,
    "possessive: an animal's part": 6.0,
    "possessive: their occasion": 6.0,
    "possessive: looks over it": -4.0,
    "subject: topic, gendered": 3.0,
    "subject: singular they, as before": 7.0,
    "subject: just spoke": 4.0,
    "joint object: of a joint subject": -5.0,
    "others subject: things that think": -5.0,
}
"""Cues that grammar or sense makes strong, but that are rare. The penalty pulls others to 0."""
CHECKED = (
    ("builtin", Condition("forward-belief")),
    ("bigtom", Condition("forward-belief")),
    ("bigtom", Condition("forward-action")),
)

Vector = NDArray[np.float64]


class Example:
    """A story, and the readings of it found so far: their cues, and whether they are right."""

    def __init__(self, marked: Marked, is_checked: bool) -> None:
        self.parts, _ = parts_of(marked.story)
        self.is_checked = is_checked
        # They are many and alike, so each counts for less until the fit gets it wrong.
        self.importance = 0.25 if is_checked else 1.0
        self.pool: set[tuple[tuple[str, ...], bool]] = set()
        self._is_changed: dict[tuple[Sentence, int], bool] = {}
        for part, text in zip(self.parts[:3] + self.parts[4:], marked.rewrite, strict=True):
            self._is_changed |= _changes(part.sentences, text)

    def search(self, weights: Mapping[str, float]) -> bool:
        """Whether the likeliest reading is right."""
        readings = readings_of(self.parts, weights)
        is_right = self._is_right(readings[0])
        if not is_right:
            readings += readings_of(self.parts, weights, self._allows)
        self.pool |= {(tuple(sorted(one.cues)), self._is_right(one)) for one in readings}
        return is_right

    def _is_right(self, reading: Reading) -> bool:
        return all(self._allows(*said) for said in reading.meanings)

    def _allows(self, mention: Mention, entity: Entity) -> bool:
        is_changed = self._is_changed.get((mention.sentence, mention.index))
        if is_changed and Pronouns.of(mention.word) is Pronouns.THEY:
            # Only checked stories have a protagonist who is "they" alone.
            return entity.kind is (Kind.PROTAGONIST if self.is_checked else Kind.JOINT)
        return is_changed in (None, includes_protagonist(entity))


def _changes(sentences: Sequence[Sentence], rewritten: str) -> dict[tuple[Sentence, int], bool]:
    places = [(one, index) for one in sentences for index in range(len(one))]
    before = [one[index] for one, index in places]
    after = re.findall(r"\w+(?:-\w+)*|'\w+|\S", rewritten.lower())
    blocks = difflib.SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    kept = {block.a + offset for block in blocks for offset in range(block.size)}
    return {place: number not in kept for number, place in enumerate(places)}


def fitted(examples: Sequence[Example]) -> dict[str, float]:
    mixed = [one for one in examples if len({is_right for _, is_right in one.pool}) == 2]
    rows = [row for one in mixed for row in sorted(one.pool)]
    names = DictVectorizer()
    counts = names.fit_transform({cue: cues.count(cue) for cue in cues} for cues, _ in rows)
    is_right = np.array([row[1] for row in rows])
    importance = np.array([one.importance for one in mixed])
    story = np.repeat(range(len(mixed)), [len(one.pool) for one in mixed])
    prior = np.array([PRIORS.get(cue, 0.0) for cue in names.feature_names_])
    starts = np.flatnonzero(np.diff(story, prepend=-1))

    def loss(weights: Vector) -> tuple[float, Vector]:
        scores = counts @ weights
        right_scores = np.where(is_right, scores, -np.inf)
        every, right = (np.logaddexp.reduceat(own, starts) for own in (scores, right_scores))
        excess = np.exp(scores - every[story]) - np.exp(right_scores - right[story])
        value = importance @ (every - right) + PENALTY * np.square(weights - prior).sum() / 2
        return value, counts.T @ (excess * importance[story]) + PENALTY * (weights - prior)

    # Left free, "nobody" would grow into the easy answer for any pronoun but the protagonist's.
    bounds = [(None, PRIORS[cue] if cue == UNINTRODUCED else None) for cue in names.feature_names_]
    best = minimize(loss, prior, jac=True, bounds=bounds, method="L-BFGS-B").x
    return PRIORS | dict(zip(names.feature_names_, best.round(2).tolist(), strict=True))


def fit(marked: Sequence[Marked], checked: Sequence[Marked]) -> None:
    examples = [Example(one, False) for one in marked] + [Example(one, True) for one in checked]
    weights = tomllib.loads(WEIGHTS.read_text("utf-8"))
    for number in range(MOST_ROUNDS):
        wrong = [one for one in examples if not one.search(weights)]
        changed = [one for one in wrong if one.is_checked]
        print(f"Round {number}: {len(wrong)} wrong, {len(changed)} of them checked.", flush=True)
        if number >= LEAST_ROUNDS and not changed:
            lines = (f'"{cue}" = {weight}\n' for cue, weight in sorted(weights.items()) if weight)
            WEIGHTS.write_text(
                f"# Written by benchmarks/rewrites/fit.py.\n{''.join(lines)}", "utf-8"
            )
            return
        for one in changed if number > 1 else ():
            one.importance *= 4
        weights = fitted(examples)
    raise SystemExit("The fit changes a checked rewrite, so the weights were left as they were.")


if __name__ == "__main__":
    stories = (story for source in CHECKED for story in load_stories(*source).stories)
    as_they_are = [Marked(story, texts_of(rewrite_by_rules(story))) for story in stories]
    fit(load_marked("development"), [*as_they_are, *load_marked("plain")])
