"""Making a story of a passage, a question and its answers, as most benchmarks publish them."""

import re
from collections.abc import Sequence

from tomviz.belief.stories.story import Story
from tomviz.data.tables import tidy
from tomviz.errors import TomvizError

_SENTENCE_BREAK = re.compile(
    r'(?:(?<=[.!?])|(?<=[.!?]"))(?<!\b[DM]r\.)(?<!\bMs\.)(?<!\bMrs\.) (?![a-z])'
)
_INSTRUCTION = re.compile(r"\b(?:story|passage|question|answer|following)s?\b", re.IGNORECASE)
_PERCEIVING = re.compile(
    r"\b(?:sees?|saw|notic\w+|hear[sd]?|watch\w*|observ\w+|witness\w*|(?:un)?aware|miss\w*"
    r"|realis\w+|realiz\w+|know\w*|knew|away|asleep|busy|not)\b|n't"
)
_CHANGING = re.compile(
    r"\b(?:mov(?:es|ed)|swap\w*|replac\w+|switch\w+|transfer\w*|hid(?:es)?|puts?|place[sd]"
    r"|takes|took|remov\w+|relocat\w+|chang(?:es|ed))\b"
)
_NAME = r"(?:(?:Mrs?|Ms|Dr)\. )?[A-ZÀ-Þ][\w-]*(?: [A-ZÀ-Þ][\w-]*){0,2}"
_WHO = rf"{_NAME}(?:'s \w+)??|[Tt]he \w+(?:'s)?(?: \w+){{0,2}}?"
_MINDS = "believe|think|expect|look|search|know|feel|want|assume|say|suppose|go|do|try|hope|check"
_ASKED_OF = [
    re.compile(rf"\b(?:From ({_WHO})'s (?:perspective|point of view)|As ({_WHO}),)"),
    re.compile(rf"\b(?i:does|did|will|would) ({_WHO}) (?:(?:now|first|\w+ly) )?(?:{_MINDS})\b"),
    re.compile(rf"\b(?i:does|did|will|would|is|was|has|can|should|might) ({_NAME})"),
]


def story_of(
    name: str,
    protagonist: str,
    parts: Sequence[str],
    question: str,
    right: str,
    wrong: Sequence[str],
) -> Story:
    """`parts` is the passage whole, or its set-up, event and percept."""
    text = " ".join(parts)
    protagonist = protagonist or protagonist_in(question, text)
    setup, event, percept = parts if len(parts) > 1 else split_passage(text, protagonist)
    if not wrong:
        raise TomvizError(
            "it has a right answer and no wrong one. Add one, or a column of options."
        )
    rival = wrong[0] if len(parts) > 1 else max(wrong, key=lambda one: _told_at(one, setup, event))
    others = tuple(one for one in wrong if one != rival)
    return Story(
        name, protagonist, setup, event, "", percept, question, rival, right, other_answers=others
    )


def passage_of(told: Sequence[str]) -> str:
    """From a text, or from sentences that are listed or numbered and may lack their full stops."""
    lines = [tidy(line) for text in told for line in text.splitlines()]
    lines = [line for line in lines if any(map(str.isalnum, line))]
    sentences = [""]  # the first is whatever stands above the numbered ones
    for line in lines:
        if numbered := re.match(rf"{len(sentences)}[.)]? (.*)", line):
            sentences.append(numbered[1])
        else:
            sentences[-1] += f" {line}"
    if len(sentences) > 2:
        told = sentences[1:] if _INSTRUCTION.search(sentences[0]) else sentences
    whole = list(filter(None, map(tidy, told)))
    return " ".join(re.sub(r"(?<=\w)$", ".", own) for own in whole) if whole[1:] else "".join(whole)


def protagonist_in(question: str, story: str) -> str:
    """Whoever the question is first about, if the story has them. A question of fact has nobody."""
    for pattern in _ASKED_OF:
        for found in pattern.finditer(question):
            who = re.sub("^[Tt]he ", "", found[found.lastindex or 1])
            if re.search(rf"(?<!\w){re.escape(who)}(?!\w)", story, re.IGNORECASE):
                return who
    return ""


def sentences_of(text: str) -> list[str]:
    return _SENTENCE_BREAK.split(text)


def split_passage(text: str, protagonist: str) -> tuple[str, str, str]:
    """A guess at its set-up, its event and what follows. Joined, they are the passage again."""
    units = sentences_of(text)
    if len(units) == 1:  # some sets join their sentences with commas
        units = re.split(r"(?<=,) (?=[A-Z])", text)
    last, later = len(units) - 1, range(1, len(units))
    if last > 1 and protagonist and protagonist in units[last] and _PERCEIVING.search(units[last]):
        at = last - 1
    else:
        at = max((i for i in later if _CHANGING.search(units[i])), default=max(last, 1))
    return " ".join(units[:at]), " ".join(units[at : at + 1]), " ".join(units[at + 1 :])


def _told_at(answer: str, setup: str, event: str) -> int:
    """The most tempting wrong answer is the one that the story named last."""
    return f"{setup} {event}".casefold().rfind(answer.casefold().rstrip(".").rpartition(" ")[2])
