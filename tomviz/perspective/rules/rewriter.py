"""Put the rules together: find the protagonist's mentions, then change them and their verbs."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from tomviz.data.stories import Story
from tomviz.perspective.rewrite import Rewrite
from tomviz.perspective.rules.agreement import agreeing_verbs
from tomviz.perspective.rules.cast import Pronouns, infer_pronouns
from tomviz.perspective.rules.names import misspelling, name_pattern
from tomviz.perspective.rules.person import FIRST, SECOND, Person
from tomviz.perspective.rules.reference import Tracker
from tomviz.perspective.rules.roles import Role, has_possessive_ending
from tomviz.perspective.rules.tokens import NAME, Sentence, split


@lru_cache(maxsize=256)
def rewrite_by_rules(story: Story) -> Rewrite:
    """Tell a story to its protagonist as "you", and have them answer as "I"."""
    name = name_pattern(story.protagonist, story.setup)
    doubts = []
    texts = (
        story.setup,
        story.event,
        story.noticed,
        story.missed,
        story.question,
        story.answer_if_noticed,
        story.answer_if_missed,
    )
    if typo := misspelling(story.protagonist, story.setup, " ".join(texts[1:])):
        name += f"|{typo}"
        doubts.append(f"“{typo}” was taken to be a misspelling of “{story.protagonist}”.")
    parts = [split(text, name) for text in texts]
    setup, event, noticed, _, question, *answers = parts
    everything = [sentence for part in parts for sentence in part]
    is_present = any(NAME in sentence for sentence in everything)
    pronouns = infer_pronouns(everything) if is_present else None
    doubts += _story_doubts(story.protagonist, setup, everything)

    # The narrative is one discourse. The question and each answer start afresh.
    narrative = Tracker(pronouns, doubts, in_setup=True)
    retold_setup = _retell(setup, SECOND, narrative)
    narrative.in_setup = False
    return Rewrite(
        setup=retold_setup,
        event=_retell(event, SECOND, narrative),
        noticed=_retell(noticed, SECOND, narrative),
        question=_retell(question, SECOND, Tracker(pronouns, doubts)),
        answer_if_noticed=_retell(answers[0], FIRST, Tracker(pronouns, doubts)),
        answer_if_missed=_retell(answers[1], FIRST, Tracker(pronouns, doubts)),
        doubts=tuple(dict.fromkeys(doubts)),
    )


def _story_doubts(
    protagonist: str, setup: Sequence[Sentence], everything: Sequence[Sentence]
) -> Iterator[str]:
    if not any(NAME in sentence for sentence in setup):
        yield f"The set-up never mentions “{protagonist}”."
    for sentence in everything:
        if any(token.is_quoted and token.is_name for token in sentence.tokens):
            yield f"“{protagonist}” was left as it is inside quotation marks."
        for index, word in enumerate(sentence):
            if word == NAME and sentence[index - 1] in ("named", "called"):
                yield sentence.doubt(index, "gives the name itself, which no pronoun can replace")


def _retell(sentences: Sequence[Sentence], person: Person, tracker: Tracker) -> str:
    return "".join(sentence.text(_edits(sentence, person, tracker)) for sentence in sentences)


def _edits(sentence: Sentence, person: Person, tracker: Tracker) -> dict[int, str]:
    edits = {}
    for index, role in tracker.mentions(sentence):
        pronoun = person.pronouns[role]
        edits[index] = pronoun.capitalize() if sentence.starts_at(index) else pronoun
        if sentence[index] == NAME and has_possessive_ending(sentence, index):
            edits[index + 1] = ""
        if role is not Role.SUBJECT:
            continue
        verbs = list(agreeing_verbs(sentence, index, tracker.doubts))
        if Pronouns.of(sentence[index]) is Pronouns.THEY:
            # "They" takes plural verbs already, so only "are" and "were" can need changing.
            verbs = [index + 1] if sentence[index + 1] in person.irregular_verbs else []
        for verb in verbs:
            edits[verb] = _styled_like(sentence.tokens[verb].text, person.verb(sentence, verb))
    return edits


def _styled_like(original: str, word: str) -> str:
    word = word.replace("'", "’") if "’" in original else word
    return word.capitalize() if original[0].isupper() else word
