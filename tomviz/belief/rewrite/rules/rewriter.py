"""Put the rules together: find the protagonist's mentions, then change them and their verbs."""

import re
from functools import lru_cache

from tomviz.belief.rewrite.rules.agreement import FIRST, SECOND, Person, agreeing_verbs
from tomviz.belief.rewrite.rules.cast import Entity, Kind, Mention
from tomviz.belief.rewrite.rules.doubts import doubts_about_pronouns, doubts_about_words
from tomviz.belief.rewrite.rules.names import description_in, name_pattern
from tomviz.belief.rewrite.rules.people import Pronouns
from tomviz.belief.rewrite.rules.reading import Reading
from tomviz.belief.rewrite.rules.reference import Part, includes_protagonist, readings_of
from tomviz.belief.rewrite.rules.roles import Role, has_possessive_ending, her_is_ambiguous
from tomviz.belief.rewrite.rules.tokens import NAME, Sentence, split
from tomviz.belief.rewrite.value import Rewrite
from tomviz.belief.stories.story import Story


@lru_cache(maxsize=1024)
def rewrite_by_rules(story: Story) -> Rewrite:
    """Tell a story to its protagonist as "you", and have them answer as "I"."""
    parts, doubts = parts_of(story)
    setup, event, noticed, _missed, question, *answers = parts
    shown = dict.fromkeys(
        one for part in (setup, event, noticed, question, *answers) for one in part.sentences
    )
    if not any(NAME in sentence for sentence in setup.sentences):
        doubts.append(f"The set-up never mentions “{story.protagonist}”.")
    readings = readings_of(parts) if any(NAME in one for one in shown) else [Reading()]
    told = [
        _retell(part, SECOND, readings[0], doubts) for part in (setup, event, noticed, question)
    ]
    told += [_retell(part, FIRST, readings[0], doubts) for part in answers]
    doubts += [*doubts_about_pronouns(readings, shown), *doubts_about_words(shown, readings[0])]
    return Rewrite(*told, doubts=tuple(dict.fromkeys(doubts)))  # type: ignore[arg-type, misc]


def parts_of(story: Story) -> tuple[list[Part], list[str]]:
    """Its parts in their order, and any guesses at how it names its protagonist.

    The ending in which they miss the event isn't rewritten, but may show their pronouns.
    """
    told = [story.event, story.noticed, story.missed, story.question, *story.true_belief.choices]
    name, doubts = name_pattern(story.protagonist, story.setup, " ".join(told))
    described = description_in(story.noticed, f"{story.setup} {story.event}")
    if described and not re.search(name, story.noticed):
        name += f"|{described}"
        doubts.append(f"“{described}” was taken to be the protagonist.")
    names = ("setup", "event", "percept", "percept", "question", "answer", "answer")
    texts = enumerate(zip(names, [story.setup, *told], strict=True))
    return [
        Part(own, split(text, name), goes_on=at not in (3, 4)) for at, (own, text) in texts
    ], doubts


def _retell(part: Part, person: Person, reading: Reading, doubts: list[str]) -> str:
    edits: dict[Sentence, dict[int, str]] = {sentence: {} for sentence in part.sentences}
    subjects: dict[Sentence, Entity] = {}
    for mention, entity in reading.everything:
        sentence = mention.sentence
        if sentence in edits and includes_protagonist(entity):
            edits[sentence] |= _edits(mention, entity, person, subjects.get(sentence), doubts)
        if mention.role is Role.SUBJECT:
            subjects[sentence] = entity
    return "".join(sentence.text(own) for sentence, own in edits.items())


def _edits(
    mention: Mention, entity: Entity, person: Person, last_subject: Entity | None, doubts: list[str]
) -> dict[int, str]:
    sentence, index, role = mention.sentence, mention.index, mention.role
    if her_is_ambiguous(sentence, index):
        # The protagonist "gives her flowers" away; anyone else gives them to her.
        is_own = entity is last_subject
        role = Role.DETERMINER if is_own else Role.OBJECT
        doubts.append(
            sentence.doubt(index, f"was read as {'a possessive' if is_own else 'an object'}")
        )
    pronoun = (person.plural_pronouns if entity.kind is Kind.JOINT else person.pronouns)[role]
    edits = {index: pronoun.capitalize() if sentence.starts_at(index) else pronoun}
    if mention.word == NAME and has_possessive_ending(sentence, index):
        edits[index + 1] = ""
    if role is not Role.SUBJECT or entity.kind is Kind.JOINT:
        return edits
    if Pronouns.of(mention.word) is Pronouns.THEY:
        # "They" takes plural verbs already, so only "are" and "were" can need changing.
        verbs = [index + 1] if mention.near(1) in person.irregular_verbs else []
    else:
        verbs = list(agreeing_verbs(sentence, index, doubts))
    return edits | {
        at: _styled_like(sentence.tokens[at].text, person.verb(sentence, at)) for at in verbs
    }


def _styled_like(original: str, word: str) -> str:
    word = word.replace("'", "’") if "’" in original else word
    return word.capitalize() if original[0].isupper() else word
