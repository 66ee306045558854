"""What speaks for or against a "they" including the protagonist. `weights.toml` says how much."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from tomviz.belief.rewrite.rules import lexicon, people
from tomviz.belief.rewrite.rules.cast import Kind
from tomviz.belief.rewrite.rules.lexicon import words
from tomviz.belief.rewrite.rules.reading import PLURAL, Pronoun, Reading, Said, verbs_of
from tomviz.belief.rewrite.rules.roles import Role, verb_position
from tomviz.belief.rewrite.rules.tokens import NAME

_SOCIAL_VERBS = words("like love agree share live buy meet argue eat play spend choose get")
_HEARING = words("hear overhear watch follow")
_TOGETHER = words("both together each neither two side share shared")


def for_joint(pronoun: Pronoun, reading: Reading) -> Iterator[str]:
    """The cues for a "they" that is the protagonist and someone else."""
    mention, case = pronoun.mention, pronoun.case
    yield from (f"joint {case}", f"joint {case} in {pronoun.part}")
    if NAME not in mention.sentence and pronoun.part == "event":
        yield "joint: protagonist absent from the event"
    if any(
        one.entity
        and one.entity.kind is Kind.PROTAGONIST
        and one.role is not Role.SUBJECT
        and one.index - mention.index < 5
        for one in pronoun.ahead
    ):
        yield "joint: acts on the protagonist"
    if case == "object" and reading.subjects and reading.subjects[-1][1].kind is Kind.PROTAGONIST:
        yield "joint object: of the protagonist's verb"
    if any(one.with_protagonist for one, _ in (*reading.now, *reading.before)):
        yield from ("joint: just paired", f"joint {case}: just paired")
    if any(one.with_protagonist for one, _ in reading.now):
        yield f"joint {case}: paired in this sentence"
    if any(one.with_protagonist for one, _ in reading.in_mind):
        yield "joint: paired"
    if any(own.kind is Kind.JOINT for _, own in reading.in_mind):
        yield "joint: used before"
    plurals = [own for one, own in reading.now if one.entity is None and own.kind in PLURAL]
    if plurals and plurals[-1].kind is Kind.JOINT:
        yield f"joint {case}: used in this sentence"
    if _TOGETHER.intersection(mention.sentence.words(mention.index - 2, mention.index + 9)):
        yield from ("joint: together", f"joint {case}: together")
    near = (own for one, own in reading.now if mention.index - one.index < 6)
    if any(own.kind in (Kind.THINGS, Kind.PEOPLE) for own in near):
        yield f"joint {case}: just after a plural"
    if reading.subjects and reading.subjects[-1][1].kind is Kind.PROTAGONIST:
        verbs = verbs_of(reading.subjects[-1][0])
        if lexicon.MENTAL_VERBS.union(_HEARING).intersection(verbs):
            yield f"joint {case}: perceived by the protagonist in {pronoun.part}"
    if not any(
        own.kind in (Kind.PEOPLE, Kind.THINGS) for _, own in (*reading.before, *reading.now)
    ):
        yield f"joint {case}: no plural near"
    others = [
        own for _, own in reading.in_mind if own.kind in (Kind.NAMED, Kind.GENDERED, Kind.PERSON)
    ]
    if not others:
        yield "joint: nobody else yet"
    elif any(own.kind is Kind.NAMED for own in others):
        yield "joint: someone named"
    if case == "object" and (
        mention.near(-1) in ("of", "between") or mention.near(1) in lexicon.DETERMINERS
    ):
        yield "joint object: of them, or given something"
    if pronoun.owned in reading.owners and reading.owners[pronoun.owned].kind is Kind.JOINT:
        yield "joint: had it before"
    if people.is_person(pronoun.owned):
        yield "joint: a relation"
    subjects = [own.kind for one, own in reading.now if one.role is Role.SUBJECT]
    if subjects and subjects[-1] in PLURAL:
        yield f"joint {case}: of a {subjects[-1]} subject"
    if case == "object" and mention.near(-2) in ("one", "some", "most", "do"):
        yield "joint object: one of them"


def for_others(pronoun: Pronoun, reading: Reading) -> Iterator[str]:
    """The cues for a "they" that leaves the protagonist out."""
    mention, case = pronoun.mention, pronoun.case
    places = {
        "this sentence": reading.now,
        "the last": reading.before,
        "an earlier": reading.earlier,
    }
    seen = set()
    for where, said in places.items():
        for one, own in said:
            if own.kind in (Kind.PEOPLE, Kind.THINGS):
                what = "they" if one.entity is None else own.kind
                seen |= {f"others: {what} in {where}", f"others {case}: {what} in {where}"}
                if one.role is Role.SUBJECT and said is reading.now:
                    seen.add(f"others {case}: subject of this sentence")
    yield from sorted(seen) or ["others: no plural"]
    if _pairs_others((*reading.before, *reading.now)):
        yield "others: two others paired"
    has_people = any(own.kind is Kind.PEOPLE for _, own in reading.in_mind)
    if people.is_person(pronoun.owned) and not has_people:
        yield "others: things with a relation"
    if case == "subject":
        if pronoun.verb in lexicon.MENTAL_VERBS | {"want"} and not has_people:
            yield "others subject: things that think"
        is_state = mention.sentence[verb_position(mention.sentence, mention.index)] in (
            "are",
            "were",
            "'re",
        )
        is_state = is_state and (
            pronoun.verb == "be"
            or not any(
                w.endswith("ing") for w in mention.sentence.words(mention.index, mention.index + 4)
            )
        )
        if pronoun.verb in lexicon.MENTAL_VERBS | _SOCIAL_VERBS:
            yield "others subject: think or live"
        elif is_state:
            yield "others subject: are something"
        elif pronoun.verb in lexicon.ACTION_VERBS:
            yield "others subject: act"
        if {"him", "her"} & set(mention.sentence.words(mention.index, mention.index + 4)):
            yield "others subject: act on someone"


def _pairs_others(said: Sequence[Said]) -> bool:
    others = [
        (one, own) for one, own in said if own.kind in (Kind.NAMED, Kind.GENDERED, Kind.PERSON)
    ]
    return any(
        one.near(1) == "and"
        and other.sentence is one.sentence
        and other.index - one.index < 5
        and not (one.with_protagonist or other.with_protagonist)
        for (one, _), (other, _) in pairwise(others)
    )
