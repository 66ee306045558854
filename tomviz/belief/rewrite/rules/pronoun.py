"""A pronoun in its place, with what can be known of it before anyone is chosen."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property

from tomviz.belief.rewrite.rules import lexicon, people
from tomviz.belief.rewrite.rules.cast import Entity, Kind, Mention
from tomviz.belief.rewrite.rules.reading import Reading, owned_by, verbs_of
from tomviz.belief.rewrite.rules.roles import Role


@dataclass(frozen=True)
class Pronoun:
    """`part` is the name of its Part of the story, and `ahead` its sentence's later mentions.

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


_CASES = {
    Role.SUBJECT: "subject",
    Role.OBJECT: "object",
    Role.DETERMINER: "possessive",
    Role.POSSESSIVE: "possessive",
    Role.REFLEXIVE: "reflexive",
}
