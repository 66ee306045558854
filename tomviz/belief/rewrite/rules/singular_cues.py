"""What speaks for or against a pronoun meaning one person. `weights.toml` says how much."""

from collections.abc import Iterator

from tomviz.belief.rewrite.rules import lexicon
from tomviz.belief.rewrite.rules.cast import Entity, Kind, Mention
from tomviz.belief.rewrite.rules.lexicon import words
from tomviz.belief.rewrite.rules.people import Pronouns
from tomviz.belief.rewrite.rules.reading import PLURAL, Pronoun, Reading, Said, verbs_of
from tomviz.belief.rewrite.rules.roles import Role, verb_position
from tomviz.belief.rewrite.rules.tokens import NAME

_OCCASIONS = words("birthday wedding anniversary graduation retirement funeral")
_ANIMAL_PARTS = words("tail paw paws claws nose snout beak wings hooves fur teeth")
_TIME_WORDS = words("while when as before after until")
_ASKING_WORDS = words("where what which how whether why")
_PLACES = words("beside behind around near before opposite above below beneath of between")
_CARRYING = words("take bring carry have keep")
_OWN_THINGS = words(
    "own head eye eyes hand hands arm arms nose shoulder breath mind way face feet pocket back"
)
_SPEECH_VERBS = words("tell ask promise assure remind warn show")
_LINKS = words("so but and because ,")
_SIGNS = words(
    "note message email text letter card call words voice action answer post warning apology move"
)
_OPENERS = lexicon.SUBORDINATORS | lexicon.RELATIVES | {";", ":", "it", "so", "they"}


def for_singular(pronoun: Pronoun, entity: Entity, reading: Reading) -> Iterator[str]:
    """The cues for one person."""
    case, is_protagonist = pronoun.case, entity.kind is Kind.PROTAGONIST
    own, known = Pronouns.of(pronoun.mention.word), reading.pronouns_of(entity)
    if known is not own:
        which = "first pronoun" if known is None else "slip"
        yield f"{which} of {'singular they' if own is Pronouns.THEY else entity.kind}"
    elif own is Pronouns.THEY:
        yield f"{case}: singular they, as before"
    yield f"{case}: {entity.kind}"
    if is_protagonist:
        yield f"{case}: protagonist in {pronoun.part}"
        is_named = NAME in pronoun.mention.sentence or any(own is entity for _, own in reading.now)
        if pronoun.part != "setup" and not is_named:
            yield f"protagonist is otherwise absent from {pronoun.part}"
    if pronoun.part == "percept" and entity is reading.actor:
        yield f"{case}: caused the event"
    for cue in _focus(pronoun, entity, reading):
        yield from (cue, f"{case}: {cue}")
        if pronoun.part == "percept" and cue in ("latest subject", "first subject"):
            yield f"{case}: {cue} in percept"
    yield from (f"{case}: {cue}" for cue in _BY_CASE[case](pronoun, entity, reading))


def _focus(pronoun: Pronoun, entity: Entity, reading: Reading) -> Iterator[str]:
    subjects = [own for _, own in reading.subjects]
    now, before = (
        [own for _, own in said if own.kind not in PLURAL] for said in (reading.now, reading.before)
    )
    if entity in subjects[-1:]:
        yield "latest subject"
        yield f"latest subject, {entity.kind}"
        if not reading.subjects[-1][0].entity:
            yield "latest subject, by a pronoun"
    if entity in subjects[:1]:
        if pronoun.part == "event" and entity.kind is not Kind.PROTAGONIST:
            yield "the event's subject"
        yield "first subject"
    if entity in now[-1:]:
        yield "latest mention"
    if entity not in now:
        yield "in the last sentence" if entity in before else "further back"
    if not subjects:
        if entity is pronoun.coming_subject:
            yield "coming subject"
        if entity is reading.topic:
            yield from ("topic", f"topic, {entity.kind}")
        if any(own is entity and not one.entity for one, own in reading.before[-1:]):
            yield "last sentence's last pronoun"
        if entity in before[-1:]:
            yield "last sentence's last mention"
        if any(own is entity and one.role is Role.SUBJECT for one, own in reading.before):
            yield "a subject of the last sentence"
    elif entity is reading.topic:
        yield "topic, after another subject"


def _as_subject(pronoun: Pronoun, entity: Entity, reading: Reading) -> Iterator[str]:
    before, is_latest = pronoun.mention.near(-1), _is_latest_subject(entity, reading)
    if is_latest and before in _TIME_WORDS:
        yield f"latest subject, after a time word in {pronoun.part}"
    if is_latest and before in _ASKING_WORDS:
        yield f"latest subject, after a question word in {pronoun.part}"
    if is_latest and before in lexicon.COORDINATORS | {"because"}:
        yield "latest subject, after a conjunction"
    if reading.subjects and reading.subjects[0][1] is entity and not is_latest:
        yield f"first subject, after {before if before in _LINKS else 'another word'}"
    if reading.now and reading.now[-1][1] is entity and _ends_before(reading.now[-1][0], pronoun):
        yield "just before a relative clause"
    if speech := _speech_before(pronoun.mention, reading):
        verb, speaker, hearer = speech
        if entity in (speaker, hearer):
            who = "speaker" if entity is speaker else "hearer"
            yield from (
                f"{who} of {verb}",
                f"{who}, before {'that' if before == 'that' else 'a question'}",
            )
    if pronoun.part == "percept" and pronoun.verb in lexicon.ACTION_VERBS | {"do", "make"}:
        yield f"acts in percept, {'as' if entity.kind is Kind.PROTAGONIST else 'not'} protagonist"
    if (
        reading.now
        and reading.now[-1][1] is entity
        and reading.now[-1][0].near(-1) in ("says", "said")
    ):
        yield "just spoke"
    if not reading.subjects and entity is pronoun.coming_subject:
        yield "coming subject, of a subject"
    if reading.doers.get(pronoun.verb) is entity:
        yield f"did the same before, in {pronoun.part}"
    if entity.kind is Kind.PROTAGONIST and pronoun.verb in lexicon.MENTAL_VERBS | {"need"}:
        yield f"protagonist thinks in {pronoun.part}"
    if not reading.subjects and any(one.entity is entity for one in pronoun.ahead):
        yield "named later in the sentence"


def _ends_before(mention: Mention, pronoun: Pronoun) -> bool:
    """As "a poet" does in "a poet whom she admires"."""
    between = mention.sentence.words(mention.index + 1, pronoun.mention.index)
    return bool(mention.entity) and between in ([], ["whom"], [",", "whom"], ["who"])


def _speech_before(mention: Mention, reading: Reading) -> tuple[str, Entity, Entity] | None:
    """The verb, the speaker and the hearer in "Ana tells Bo that she"."""
    if not reading.subjects or mention.index - reading.now[-1][0].index > 2:
        return None
    (subject, speaker), (last, hearer) = reading.subjects[-1], reading.now[-1]
    said = map(lexicon.verb_lemma, mention.sentence.words(subject.index, last.index))
    verb = next((lemma for lemma in said if lemma in _SPEECH_VERBS), None)
    return (verb, speaker, hearer) if verb and last.role is Role.OBJECT else None


def _as_object(pronoun: Pronoun, entity: Entity, reading: Reading) -> Iterator[str]:
    if _is_latest_subject(entity, reading):
        if not _shares_clause(reading.subjects[-1], pronoun.mention, reading):
            yield "subject of another clause"
        elif pronoun.mention.near(-1) == "with" and _CARRYING.intersection(
            verbs_of(reading.subjects[-1][0])
        ):
            yield "own subject, who takes it along"
        elif pronoun.mention.near(-1) in _PLACES:
            yield "own subject, after a place"
        else:
            yield "own subject"
    elif (
        reading.subjects and reading.subjects[0][1] is entity and pronoun.mention.near(-2) == "and"
    ):
        yield "own subject"
    elif reading.now and reading.now[-1][1] is entity and pronoun.mention.near(-2) == "to":
        yield "the one who is to act"


def _as_possessive(pronoun: Pronoun, entity: Entity, reading: Reading) -> Iterator[str]:
    mention, owned, is_latest = pronoun.mention, pronoun.owned, _is_latest_subject(entity, reading)
    is_protagonist = entity.kind is Kind.PROTAGONIST
    if owned in reading.owners:
        yield "had it before" if reading.owners[owned] is entity else "another had it"
    if is_latest and {mention.near(1), owned} & _OWN_THINGS:
        yield "own"
    if is_latest and _is_destination(mention):
        yield "puts it there"
    if is_latest and lexicon.verb_lemma(mention.near(-1)) in lexicon.MENTAL_VERBS | {"read"}:
        yield f"perceives it in {pronoun.part}"
    if is_protagonist and pronoun.owned_person:
        yield f"protagonist's relation, {'later in' if reading.now else 'opening'} the sentence"
        if reading.subjects and not is_latest:
            yield f"protagonist's relation, after another subject in {pronoun.part}"
    if is_protagonist and owned in pronoun.told:
        yield f"protagonist's, and told before, in {pronoun.part}"
    if reading.now and reading.now[-1][1] is entity:
        if mention.near(-1) == "and" and reading.now[-1][0].index == mention.index - 2:
            yield "just before and"
        if {mention.near(1), mention.near(2)} & _OCCASIONS:
            yield "their occasion"
    if is_latest and lexicon.verb_lemma(mention.near(-1)) in (
        "help",
        "watch",
        "follow",
        "see",
        "overhear",
    ):
        yield "watches it"
    if pronoun.part == "percept" and is_protagonist and owned in _SIGNS:
        yield "a sign of the event"
    if mention.near(-1) == "over" and owned == "shoulder" and is_latest:
        yield "looks over it"
    if is_latest and not is_protagonist and pronoun.part == "event":
        yield "the event's doer"
    if entity.kind is Kind.ANIMAL and owned in _ANIMAL_PARTS:
        yield "an animal's part"


def _as_reflexive(pronoun: Pronoun, entity: Entity, reading: Reading) -> Iterator[str]:
    if (
        reading.now
        and reading.now[-1][1] is entity
        and reading.now[-1][0].index == pronoun.mention.index - 1
    ):
        yield "just before"


_BY_CASE = {
    "subject": _as_subject,
    "object": _as_object,
    "possessive": _as_possessive,
    "reflexive": _as_reflexive,
}


def _is_latest_subject(entity: Entity, reading: Reading) -> bool:
    return bool(reading.subjects) and reading.subjects[-1][1] is entity


def _shares_clause(subject: Said, mention: Mention, reading: Reading) -> bool:
    """Whether nothing that could be another subject stands between a subject and an object."""
    sentence = mention.sentence
    start = verb_position(sentence, subject[0].index)
    for at in range(mention.index - 1, start, -1):
        word, following = sentence[at], sentence[sentence.after_adverbs(at + 1)]
        if word in ("and", "but", ",") and lexicon.is_finite_verb(following):
            return True
        is_clause = word in _OPENERS and (word != "it" or lexicon.is_finite_verb(following))
        is_controlled = following == "to" and any(one.index == at for one, _ in reading.now)
        if (
            is_clause
            or is_controlled
            or (word in ("and", "but") and following in lexicon.DETERMINERS)
        ):
            return False
    return True


def _is_destination(mention: Mention) -> bool:
    """In "Anne puts it in her box", the box is likeliest to be Anne's."""
    has_object = mention.near(-2) in ("it", "them") or mention.near(-3) in lexicon.DETERMINERS
    return mention.near(-1) in ("in", "into", "to", "under", "onto", "on") and has_object
