"""Whom each pronoun means: a beam search over whole readings of the story.

A reading gives each person one set of pronouns, so a clear "she" late in a story can settle an
unclear one before it. Its score is the sum of its cues' weights, as in a log-linear model.
"""

import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from tomviz.belief.rewrite.rules.cast import Cast, Entity, Kind, Mention
from tomviz.belief.rewrite.rules.people import Pronouns
from tomviz.belief.rewrite.rules.plural_cues import for_joint, for_others
from tomviz.belief.rewrite.rules.reading import PLURAL, Pronoun, Reading
from tomviz.belief.rewrite.rules.singular_cues import for_singular
from tomviz.belief.rewrite.rules.tokens import Sentence

WEIGHTS = Path(__file__).with_name("weights.toml")

_BEAM, _WIDEST_GAP = 24, 12.0
_JOINT = Entity("the protagonist and someone else", Kind.JOINT)
OTHERS = Entity("others", Kind.THINGS)
NOBODY = Entity("someone unnamed", Kind.UNSURE)
UNINTRODUCED = "nobody in the story"

Allows = Callable[[Mention, Entity], bool]


@dataclass(frozen=True)
class Part:
    """Its `name` is as a Pronoun has it. Unless it `goes_on` from the last, it starts afresh."""

    name: str
    sentences: Sequence[Sentence]
    goes_on: bool = True


def includes_protagonist(entity: Entity) -> bool:
    return entity.kind in (Kind.PROTAGONIST, Kind.JOINT)


def readings_of(
    parts: Sequence[Part],
    weights: Mapping[str, float] | None = None,
    allows: Allows = lambda _mention, _entity: True,
) -> list[Reading]:
    """The likeliest first. Fitting the weights `allows` only the right meanings."""
    cast = Cast.of([sentence for part in parts for sentence in part.sentences])
    found = [[list(cast.mentions(one)) for one in part.sentences] for part in parts]
    is_gendered = any(
        Pronouns.of(one.word) in (Pronouns.HE, Pronouns.SHE) for own in found[0] for one in own
    )
    weights, beam = _weights() if weights is None else weights, [Reading()]
    told: set[str] = set()
    for part, sentences in zip(parts, found, strict=True):
        for number, mentions in enumerate(sentences):
            beam = [one.at_next_sentence(not (number or part.goes_on)) for one in beam]
            for at, mention in enumerate(mentions):
                if mention.entity:
                    beam = [one.with_mention(mention, mention.entity) for one in beam]
                    continue
                pronoun = Pronoun(mention, part.name, mentions[at + 1 :], is_gendered, told)
                beam = _extended(beam, pronoun, cast.protagonist, weights, allows)
            told.update(mentions[0].sentence if mentions else ())
        if part.name == "event":
            beam = [one.after_event() for one in beam]
    return beam


def _extended(
    beam: Sequence[Reading],
    pronoun: Pronoun,
    protagonist: Entity,
    weights: Mapping[str, float],
    allows: Allows,
) -> list[Reading]:
    mention, own = pronoun.mention, Pronouns.of(pronoun.mention.word)
    options = [
        (reading.score + sum(weights.get(cue, 0.0) for cue in found), reading, entity, found)
        for reading in beam
        for entity, found in _candidates(pronoun, protagonist, reading)
        if allows(mention, entity)
    ]
    options.sort(key=lambda option: -option[0])
    extended = []
    for score, reading, entity, found in options[:_BEAM]:
        if score < options[0][0] - _WIDEST_GAP:
            break
        learns = (
            own
            and entity.kind not in PLURAL
            and entity is not NOBODY
            and not reading.pronouns_of(entity)
        )
        extended.append(
            replace(
                reading.with_mention(mention, entity, found),
                score=score,
                pronouns={**reading.pronouns, entity: own} if own and learns else reading.pronouns,
            )
        )
    return extended


def _candidates(
    pronoun: Pronoun, protagonist: Entity, reading: Reading
) -> Iterator[tuple[Entity, list[str]]]:
    """Only the protagonist may be a singular "they", or get the wrong pronoun by a slip."""
    own = Pronouns.of(pronoun.mention.word)
    if own is Pronouns.THEY:
        yield OTHERS, list(for_others(pronoun, reading))
        if pronoun.has_company(reading):
            yield _JOINT, list(for_joint(pronoun, reading))
        if not pronoun.among_gendered and reading.pronouns_of(protagonist) in (None, own):
            yield protagonist, list(for_singular(pronoun, protagonist, reading))
        return
    yield NOBODY, [UNINTRODUCED]
    known = (entity for _, entity in reading.in_mind)
    for entity in dict.fromkeys([protagonist, *known, pronoun.coming_subject or protagonist]):
        fits = reading.pronouns_of(entity) in (None, own) or (
            entity is protagonist and pronoun.may_be_slip
        )
        if (
            fits
            and entity.kind not in PLURAL
            and entity is not NOBODY
            and pronoun.can_mean(entity, reading)
        ):
            yield entity, list(for_singular(pronoun, entity, reading))


@cache
def _weights() -> dict[str, float]:
    return tomllib.loads(WEIGHTS.read_text("utf-8"))
