"""Which names and pronouns mean the protagonist."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tomviz.perspective.rules import lexicon
from tomviz.perspective.rules.cast import Other, Pronouns, is_acting, is_person, other_at
from tomviz.perspective.rules.roles import Role, her_is_ambiguous, role_of, verb_position
from tomviz.perspective.rules.tokens import NAME, Sentence

_OCCASIONS = lexicon.words("birthday wedding anniversary graduation retirement funeral")
_ANIMAL_PARTS = lexicon.words("tail paw paws claws nose snout beak wings hooves fur teeth")
_TIME_WORDS = lexicon.words("while when as before after until")
# "Takes it with her" can mean the subject; "gives it to her" can't.
_RECIPIENT_MARKERS = lexicon.words("to for at")


class _Verdict(NamedTuple):
    """Whether a pronoun means the protagonist, and the rival if it is a close call."""

    is_protagonist: bool
    rival: Other | None = None


@dataclass
class Tracker:
    """Reads sentences in order, remembering who else has been mentioned and who is acting."""

    pronouns: Pronouns | None
    doubts: list[str]
    # A set-up is about its protagonist, who therefore wins the close calls in it.
    in_setup: bool = False
    _cast: list[Other] = field(default_factory=list)
    # A rival, while they are the latest subject.
    _actor: Other | None = None
    # In the current sentence: the rivals by position, and where the protagonist is the subject.
    _nearby: dict[int, Other] = field(default_factory=dict)
    _subject: int | None = None

    def mentions(self, sentence: Sentence) -> Iterator[tuple[int, Role]]:
        self._nearby, self._subject = {}, None
        for index in range(len(sentence)):
            if sentence.tokens[index].is_quoted:
                continue
            role = self._role_as_protagonist(sentence, index)
            if role is None:
                self._note_other(sentence, index)
                continue
            if role is Role.SUBJECT:
                self._actor, self._subject = None, index
            yield index, role

    def _role_as_protagonist(self, sentence: Sentence, index: int) -> Role | None:
        if sentence[index] == NAME:
            return None if _is_namesake(sentence, index) else role_of(sentence, index)
        pronouns = Pronouns.of(sentence[index])
        if pronouns is None or self.pronouns is None:
            return None
        if pronouns is not self.pronouns:
            return Role.SUBJECT if self._is_slip(sentence, index) else None
        role = self._role_of_pronoun(sentence, index)
        is_protagonist, rival = self._weigh(sentence, index, role)
        if rival:
            people = ["the protagonist", f"“{rival.noun}”"]
            chosen, rejected = people if is_protagonist else reversed(people)
            self._doubt(sentence, index, f"was taken to mean {chosen}, but may mean {rejected}")
        return role if is_protagonist else None

    def _note_other(self, sentence: Sentence, index: int) -> None:
        if sentence[index] in lexicon.SUBJECTS:
            self._subject = None
        if sentence[index] in ("they", "them") and self._may_include_protagonist(sentence, index):
            self._doubt(sentence, index, "was left alone, but may include the protagonist")
        other = other_at(sentence, index)
        if other is None:
            return
        self._cast.append(other)
        if other.could_be(self.pronouns):
            self._nearby[index] = other
        is_someone = other.pronouns is not Pronouns.THEY or index in self._nearby
        if is_someone and is_acting(sentence, index):
            self._actor, self._subject = self._nearby.get(index), None

    def _may_include_protagonist(self, sentence: Sentence, index: int) -> bool:
        """Whether a "they" has no plural to point to, as in "Ana and Tom met. They talked"."""
        has_plural = any(other.pronouns is Pronouns.THEY for other in self._cast)
        return self.in_setup and bool(self._cast) and not has_plural

    def _is_slip(self, sentence: Sentence, index: int) -> bool:
        """Whether the wrong one of "he" and "she" is thinking, with nobody else there to be it."""
        is_alone = all(other.pronouns is Pronouns.THEY for other in self._cast)
        thinks = lexicon.verb_lemma(sentence[index + 1]) in lexicon.MENTAL_VERBS
        if self.in_setup and is_alone and thinks and index == 0 and sentence[0] != "they":
            self._doubt(sentence, index, "was taken to be a slip for the protagonist's pronoun")
            return True
        return False

    def _role_of_pronoun(self, sentence: Sentence, index: int) -> Role:
        if not her_is_ambiguous(sentence, index):
            return role_of(sentence, index)
        # The protagonist "gives her flowers" away; anyone else gives them to her.
        is_own = self._subject is not None
        self._doubt(sentence, index, f"was read as {'a possessive' if is_own else 'an object'}")
        return Role.DETERMINER if is_own else Role.OBJECT

    def _weigh(self, sentence: Sentence, index: int, role: Role) -> _Verdict:
        if role is Role.REFLEXIVE:
            return _Verdict(self._actor is None)
        if role in (Role.DETERMINER, Role.POSSESSIVE):
            return self._weigh_possessive(sentence, index)
        if self.pronouns is Pronouns.THEY:
            return self._weigh_they(sentence, index, role)
        if role is Role.OBJECT:
            return self._weigh_object(sentence, index)
        return self._weigh_subject(sentence, index)

    def _weigh_subject(self, sentence: Sentence, index: int) -> _Verdict:
        actor = self._actor
        if actor is None:
            latest = self._latest
            return _Verdict(True, latest if latest and latest.pronouns else None)
        if actor.is_animal:
            return _Verdict(True, None if self.in_setup else actor)
        if self.in_setup and (not actor.is_identified or _has_mental_verb(sentence, index)):
            return _Verdict(True, actor)
        if actor in self._nearby.values():
            # "A thief takes it while she is out", but "because she is hungry".
            return _Verdict(sentence[index - 1] in _TIME_WORDS, actor)
        return _Verdict(not actor.is_identified, actor)

    def _weigh_possessive(self, sentence: Sentence, index: int) -> _Verdict:
        actor, latest, owned = self._actor, self._latest, sentence[index + 1]
        if latest is None:
            return _Verdict(True)
        if actor and actor.is_animal:
            return _Verdict(owned not in _ANIMAL_PARTS)
        if actor:
            is_stowing = actor.is_identified and _is_destination(sentence, index)
            is_theirs = owned == "own" or is_stowing or actor.pronouns is Pronouns.THEY
            return _Verdict(not is_theirs, actor)
        if index - 2 in self._nearby and _names_occasion(sentence, index):
            return _Verdict(False, latest)
        return _Verdict(True, latest if latest.pronouns and not is_person(owned) else None)

    def _weigh_object(self, sentence: Sentence, index: int) -> _Verdict:
        """An object isn't its own clause's subject: that would be "herself"."""
        if self._subject is None:
            return _Verdict(True)
        if sentence[index - 1] in lexicon.PREPOSITIONS - _RECIPIENT_MARKERS:
            return _Verdict(True)
        if _is_direct_object(sentence, index, self._subject):
            return _Verdict(False)
        if not self._nearby:
            return _Verdict(True, self._latest_of(self.pronouns) or self._latest_of(None))
        # In "asks her aunt to help her", the aunt is the one helping.
        return _Verdict(sentence[max(self._nearby) + 1] == "to", self._latest)

    def _weigh_they(self, sentence: Sentence, index: int, role: Role) -> _Verdict:
        plural = self._latest_of(Pronouns.THEY)
        if role is Role.OBJECT:
            return _Verdict(plural is None)
        if plural is None or _has_mental_verb(sentence, index):
            return _Verdict(True)
        return _Verdict(plural not in self._nearby.values() and self._actor is None, plural)

    @property
    def _latest(self) -> Other | None:
        return next(reversed(self._nearby.values()), None)

    def _latest_of(self, pronouns: Pronouns | None) -> Other | None:
        return next((other for other in reversed(self._cast) if other.pronouns is pronouns), None)

    def _doubt(self, sentence: Sentence, index: int, complaint: str) -> None:
        self.doubts.append(sentence.doubt(index, complaint))


def _has_mental_verb(sentence: Sentence, subject: int) -> bool:
    verb = sentence[verb_position(sentence, subject)]
    return lexicon.verb_lemma(verb) in lexicon.MENTAL_VERBS or verb in ("needs", "would")


def _is_direct_object(sentence: Sentence, index: int, subject: int) -> bool:
    """Whether only verbs lie between an object and the subject, or the "and" that stands for it."""
    for position in range(index - 1, subject, -1):
        word = sentence[position]
        if word in lexicon.COORDINATORS:
            return position < index - 1
        is_verb = word in lexicon.AUXILIARIES or lexicon.verb_lemma(word)
        if not (is_verb or word == "to" or lexicon.is_adverb(word)):
            return False
    return True


def _is_namesake(sentence: Sentence, index: int) -> bool:
    """Whether the name is someone or something else's: "Mrs. Chen", or the verb in "Will he?"."""
    if index == 0:
        return sentence.is_question and sentence.tokens[0].text.lower() in lexicon.MODALS
    before = sentence.tokens[index - 1].text
    if not (before.istitle() and lexicon.is_content(sentence[index - 1])):
        return False
    if sentence[index - 1].endswith("day"):
        return False
    return index > 1 or is_person(sentence[0]) or not lexicon.is_known(sentence[0])


def _is_destination(sentence: Sentence, index: int) -> bool:
    """In "Anne puts it in her box", the box is likeliest to be Anne's."""
    has_object = sentence[index - 2] in ("it", "them") or sentence[index - 3] in lexicon.DETERMINERS
    return sentence[index - 1] in ("in", "into", "to") and has_object


def _names_occasion(sentence: Sentence, index: int) -> bool:
    """In "a gift for her aunt on her birthday", the occasion is the recipient's."""
    return sentence[index - 1] in ("for", "on") and bool(
        {sentence[index + 1], sentence[index + 2]} & _OCCASIONS
    )
