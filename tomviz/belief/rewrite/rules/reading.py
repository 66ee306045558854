"""One way to read a story up to some word: whom each pronoun means, and who is in focus."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Self

from tomviz.belief.rewrite.rules import lexicon, people
from tomviz.belief.rewrite.rules.cast import Entity, Kind, Mention
from tomviz.belief.rewrite.rules.people import Pronouns
from tomviz.belief.rewrite.rules.roles import Role, verb_position

Said = tuple[Mention, Entity]
"""A mention, and whom it means."""

PLURAL = (Kind.PEOPLE, Kind.THINGS, Kind.JOINT)

_MOST_REMEMBERED = 12
_CASES = {
    Role.SUBJECT: "subject",
    Role.OBJECT: "object",
    Role.DETERMINER: "possessive",
    Role.POSSESSIVE: "possessive",
    Role.REFLEXIVE: "reflexive",
}


@dataclass(frozen=True, eq=False, repr=False)
class _Step:
    """A mention and its cues, linked to the step before, so that readings share their past."""

    said: Said
    cues: tuple[str, ...]
    last: "_Step | None"


@dataclass(frozen=True)
class Reading:
    """`now` has the mentions of this sentence, `before` of the last, and `earlier` a few others.

    `topic` is the latest sentence's first subject. `owners` and `doers` say who last had each noun
    and who last did each verb.
    """

    score: float = 0.0
    step: _Step | None = None
    pronouns: Mapping[Entity, Pronouns] = field(default_factory=dict)
    now: tuple[Said, ...] = ()
    before: tuple[Said, ...] = ()
    earlier: tuple[Said, ...] = ()
    topic: Entity | None = None
    actor: Entity | None = None
    owners: Mapping[str, Entity] = field(default_factory=dict)
    doers: Mapping[str, Entity] = field(default_factory=dict)

    @cached_property
    def subjects(self) -> list[Said]:
        """Of this sentence so far, without plurals."""
        return [
            said for said in self.now if said[0].role is Role.SUBJECT and said[1].kind not in PLURAL
        ]

    @property
    def in_mind(self) -> tuple[Said, ...]:
        """What a cue may look at, which doesn't grow with the story."""
        return (*self.earlier, *self.before, *self.now)

    @cached_property
    def everything(self) -> tuple[Said, ...]:
        return tuple(step.said for step in self._steps())

    @cached_property
    def meanings(self) -> tuple[Said, ...]:
        """Of the pronouns."""
        return tuple(said for said in self.everything if not said[0].entity)

    @cached_property
    def cues(self) -> tuple[str, ...]:
        """All that counted toward its `score`."""
        return tuple(cue for step in self._steps() for cue in step.cues)

    def _steps(self) -> list[_Step]:
        steps, step = [], self.step
        while step:
            steps.append(step)
            step = step.last
        return steps[::-1]

    def pronouns_of(self, entity: Entity) -> Pronouns | None:
        return self.pronouns.get(entity, entity.pronouns)

    def with_mention(self, mention: Mention, entity: Entity, cues: Iterable[str] = ()) -> Self:
        owners, doers = self.owners, self.doers
        if mention.role is Role.DETERMINER:
            owners = {**owners, owned_by(mention): entity}
        elif mention.role is Role.SUBJECT:
            doers = {**doers, **dict.fromkeys(verbs_of(mention), entity)}
        step = _Step((mention, entity), tuple(cues), self.step)
        return replace(self, step=step, now=(*self.now, step.said), owners=owners, doers=doers)

    def after_event(self) -> Self:
        """Its `actor` is whoever else was last a subject."""
        subjects = (own for one, own in (*self.before, *self.now) if one.role is Role.SUBJECT)
        others = [own for own in subjects if own.kind not in (*PLURAL, Kind.PROTAGONIST)]
        return replace(self, actor=others[-1] if others else None)

    def at_next_sentence(self, afresh: bool) -> Self:
        """A question or an answer starts `afresh`, with nobody in focus."""
        if afresh:
            return replace(self, now=(), before=(), earlier=_summary(self.in_mind), topic=None)
        main = (entity for mention, entity in self.subjects if not is_subordinate(mention))
        topic = next(main, self.subjects[0][1] if self.subjects else self.topic)
        if not self.now:
            return self
        earlier = _summary((*self.earlier, *self.before))
        return replace(self, now=(), before=self.now, earlier=earlier, topic=topic)


@dataclass(frozen=True)
class Pronoun:
    """A pronoun in its place, with what can be known of it before anyone is chosen.

    `part` is the name of its Part of the story, and `ahead` its sentence's later mentions.
    `told` has the words of the earlier sentences that mention anyone or anything.
    """

    mention: Mention
    part: str
    ahead: Sequence[Mention]
    among_gendered: bool
    told: Container[str]

    @property
    def may_be_slip(self) -> bool:
        return self.part == "setup" and not self.mention.index and self.verb in lexicon.MENTAL_VERBS

    def has_company(self, reading: Reading) -> bool:
        """Whether anyone has come up, or is about to, who could join the protagonist."""
        known = [*(own for _, own in reading.in_mind), *(one.entity for one in self.ahead)]
        return any(own and own.kind not in (Kind.PROTAGONIST, Kind.THINGS) for own in known)

    def can_mean(self, entity: Entity, reading: Reading) -> bool:
        """Nobody is their own aunt, and a "herself" has its subject in the sentence."""
        if self.case == "reflexive" and reading.subjects:
            return any(own is entity for _, own in (*reading.subjects, reading.now[-1]))
        return entity is not self.owned_person

    @cached_property
    def case(self) -> str:
        return _CASES[self.mention.role]

    @cached_property
    def owned(self) -> str:
        return owned_by(self.mention) if self.mention.role is Role.DETERMINER else ""

    @cached_property
    def verb(self) -> str:
        return next(iter(verbs_of(self.mention)), "") if self.case == "subject" else ""

    @cached_property
    def coming_subject(self) -> Entity | None:
        """The one that a phrase such as "Wrinkling her nose," leads up to."""
        for one in self.ahead:
            if one.role is Role.SUBJECT and "," in one.sentence.words(
                self.mention.index, one.index
            ):
                return one.entity
        return None

    @cached_property
    def owned_person(self) -> Entity | None:
        is_next = self.owned and self.ahead and self.ahead[0].index - self.mention.index < 5
        return (
            self.ahead[0].entity
            if (is_next and people.is_person(self.owned))
            or (is_next and people.is_person(self.mention.near(1)))
            else None
        )


def _summary(mentions: Iterable[Said]) -> tuple[Said, ...]:
    """The first of each sort that the cues tell apart, for those who were introduced last."""
    firsts: dict[object, Said] = {}
    for one, own in mentions:
        who = (own.kind, one.entity is None) if own.kind in PLURAL else own
        firsts.setdefault((who, one.with_protagonist), (one, own))
    return tuple(firsts.values())[-_MOST_REMEMBERED:]


@lru_cache(maxsize=256)
def owned_by(mention: Mention) -> str:
    """The noun at the end of the phrase that a possessive opens."""
    sentence, at = mention.sentence, mention.index + 1 + bool(mention.entity)
    while _continues_phrase(sentence[at], sentence[at + 1]):
        at += 1
    return sentence[at]


def _continues_phrase(word: str, following: str) -> bool:
    if not lexicon.can_be_noun(following) or lexicon.is_adverb(following):
        return False
    is_verb = lexicon.is_finite_verb(following) or following.endswith("ing")
    return word == "own" or not lexicon.can_be_noun(word) or not is_verb


@lru_cache(maxsize=256)
def verbs_of(subject: Mention) -> tuple[str, ...]:
    """Its first verb, and any that a comma or an "and" joins on, by lemma."""
    sentence = subject.sentence
    at = verb_position(sentence, subject.index)
    while sentence[at] in lexicon.AUXILIARIES and lexicon.verb_lemma(
        sentence[sentence.after_adverbs(at + 1)]
    ):
        at = sentence.after_adverbs(at + 1)
    joined = (i for i in range(at, len(sentence)) if sentence[i - 1] in ("and", ","))
    return tuple(lemma for i in (at, *joined) if (lemma := lexicon.verb_lemma(sentence[i])))


def is_subordinate(subject: Mention) -> bool:
    sentence = subject.sentence
    opens = sentence[0] in lexicon.SUBORDINATORS and not sentence.is_question
    return opens and "," not in sentence.words(0, subject.index)
