"""Stories with one ending, as most benchmarks publish them: a passage, a question and answers."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from string import ascii_lowercase

from tomviz.belief.stories.story import Story
from tomviz.data.tables import MAX_TITLE_LINES, letters_of, tidy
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

Fields = Mapping[str, Sequence[str]]
"""The texts under each role."""

# What a field of each role may be called, the surest name first.
_NAMES = {
    "id": ["id"],
    "protagonist": ["protagonist"],
    "story": ["narrative", "story", "passage", "vignette", "context", "scenario", "text"],
    "setup": ["setup"],
    "event": ["event"],
    "percept": ["percept"],
    "question": ["question", "query"],
    "answer": [
        "(?:correct|right|gold|true)(?:answer|option)|gold",
        "answer(?:key)?|correct|right|true",
        "label|target",
    ],
    "option": [
        r"(?:option|choice|cand|candidate)s?(?:[a-z]|\d*)|answer(?:s|[a-z]|\d+)|[a-h]",
        "containers",
    ],
    "wrong": [r"(?:wrong|incorrect|false|other(?!$))(?:answer|option)?s?\d*|distractors?\d*"],
    "place": ["originalplace|movetoplace"],
}
ROLES = tuple(_NAMES)[:-1]

# Where a set gives no options, these are the scales that its answers come from.
_SCALES = (
    ("Yes", "No"),
    ("True", "False"),
    ("positive", "neutral", "negative"),
    ("more full", "equally full", "less full"),
    ("more accessible", "equally accessible", "less accessible"),
)
_CONTAINER = re.compile(r"(?:\bis in|\bmove[sd] the \w+ to) the (\w+)")
_LABEL = re.compile(r"\(?([A-Za-z])[.):]\s*")

_NUMBERED = re.compile(r"\s*(\d{1,4})[.)]?\s+(.*)")
_ASKED = re.compile(r"([^?]*\?)\s+(\S[^\t]*?)(?:\s+\d[\d ]*)?")
_MOST_SENTENCES = 200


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


@lru_cache(maxsize=16)
def roles_of(names: tuple[str, ...]) -> tuple[str | None, ...]:
    """A name may follow its translation. Of rivals for one role, only the surest keeps it."""
    keys = [letters_of(re.sub(r"^[^\x00-\x7f]+\s", "", name)) for name in names]
    roles: list[str | None] = [None] * len(names)
    for role, patterns in _NAMES.items():
        found = ([at for at, key in enumerate(keys) if re.fullmatch(own, key)] for own in patterns)
        for at in next(filter(None, found), []):
            roles[at] = role
    return tuple(roles)


def is_complete(names: Iterable[str]) -> bool:
    roles = set(roles_of(tuple(names)))
    return {"question", "answer"} <= roles and bool({"story", "setup"} & roles)


def fields_of(record: Mapping[str, object]) -> Fields:
    """Options go in the order of their names, if those end in letters or numbers of their own."""
    fields: dict[str, list[str]] = {}
    named = zip(record.items(), roles_of(tuple(record)), strict=True)
    for (_, value), role in sorted(named, key=lambda one: (len(one[0][0]), one[0][0].lower())):
        values = value if isinstance(value, list) else [value]
        texts = [str(one) for one in values if isinstance(one, str | bool)]
        if role in ("option", "wrong") and isinstance(value, str) and value.startswith("["):
            texts = [one[1] for one in re.findall(r"""(["'])(.*?)\1""", value)] or texts
        if role:
            fields.setdefault(role, []).extend(texts)
    return fields


def first_number(records: Iterable[Fields]) -> int | None:
    """Whether answers that are numbers count the options from 0 or from 1, if the file shows it."""
    shown = set()
    for fields in records:
        if (answer := _one(fields, "answer")).isdecimal():
            shown |= {{"0": 0, str(len(_options(fields))): 1}.get(answer)} - {None}
    return shown.pop() if len(shown) == 1 else None


def story_from(default_id: str, fields: Fields, first: int | None = None) -> Story:
    if len(fields.get("answer", ())) > 1 or len(fields.get("question", ())) > 1:
        raise TomvizError("it has two questions or two right answers. Keep one, or use --columns.")
    parts = [_one(fields, part) for part in ("setup", "event", "percept")]
    if not parts[0]:
        parts = [passage_of(fields.get("story", ()))]
    question, options = _one(fields, "question"), _options(fields)
    for name, text in (
        ("setup" if "setup" in fields else "the story", parts[0]),
        ("the question", question),
    ):
        if not text:
            raise TomvizError(f"{name} is empty. Fill it in.")
    right = _right(_one(fields, "answer"), options, first)
    listed = [*options, *map(tidy, fields.get("wrong", ()))]
    by_wording = {_key(one): one for one in listed or _implied(right, parts[0], fields)}
    wrong = [one for key, one in by_wording.items() if key and key != _key(right)]
    name, protagonist = _one(fields, "id") or default_id, _one(fields, "protagonist")
    return story_of(name, protagonist, parts, question, right, wrong)


def _one(fields: Fields, role: str) -> str:
    return tidy(" ".join(fields.get(role, ())))


def _options(fields: Fields) -> list[str]:
    """Without their letters. They may all be in one field, as in "A. box, B. bag"."""
    options = [tidy(one) for one in fields.get("option", ())]
    if len(options) == 1:
        between = r",? (?=\(?[A-Za-z][.)] )" if _LABEL.match(options[0]) else r" ?[|;,] ?"
        options = re.split(between, options[0])
    for at, (letter, option) in enumerate(zip(ascii_lowercase, options, strict=False)):
        if (label := _LABEL.match(option)) and label[1].lower() == letter:
            options[at] = option[label.end() :]
    return options if any(options) else []


def _right(answer: str, options: Sequence[str], first: int | None) -> str:
    """An answer may give the right option's words, letter or number."""
    if not answer:
        raise TomvizError("the answer is empty. Fill it in.")
    if not options:
        return answer
    by_name = dict(zip(ascii_lowercase, options, strict=False))
    if first is not None:
        by_name |= {str(number): option for number, option in enumerate(options, first)}
    by_name |= {_key(option): option for option in options}
    if right := by_name.get(_key(answer)) or by_name.get(_key(_LABEL.sub("", answer, count=1))):
        return right
    if answer.isdecimal() and first is None:
        raise TomvizError(
            f"the answer {answer} could count from 0 or from 1. Give the option's letter or words."
        )
    raise TomvizError(f"the answer {answer!r} is none of the options. Give one's letter or words.")


def _implied(right: str, story: str, fields: Fields) -> Sequence[str]:
    scale = next((own for own in _SCALES if _key(right) in map(_key, own)), None)
    return scale or [*map(tidy, fields.get("place", ()))] or _CONTAINER.findall(story)


def _key(answer: str) -> str:
    return re.sub(r"^(?:the|an?) ", "", answer.casefold().strip("(). "))


def is_tomi(text: str) -> bool:
    """ToMi (Le et al. 2019) has numbered sentences, and then a question, a tab and its answer."""
    lines = map(_NUMBERED.fullmatch, text.split("\n", MAX_TITLE_LINES)[:MAX_TITLE_LINES])
    found = [one for one in lines if one]
    opens = [one[1] for one in found[:2]] == ["1", "2"] and "?" not in found[0][2]
    return opens and any("?" in one[2] for one in found)


def tomi_records(text: str) -> Iterator[tuple[str, dict[str, object]]]:
    """One for each question, with the sentences before it. A story starts again at 1."""
    told: list[str] = []
    due, unasked = 1, 0
    for number, count, line in _numbered_lines(text):
        if count == 1 and not unasked:
            told, due = [], 1
        if count != due:
            raise TomvizError(
                f"Line {number} is numbered {count}, where {due} is due. Number each story's lines "
                "in order from 1, and end it with a question."
            )
        due, unasked = due + 1, 0 if "?" in line else number
        if unasked:
            told.append(line)
        elif asked := _ASKED.fullmatch(" ".join(line.split())):
            yield f"Line {number}", {"story": [*told], "question": asked[1], "answer": asked[2]}
        else:
            raise TomvizError(f"Line {number}: the question needs a tab and its answer after it.")
        if len(told) > _MOST_SENTENCES:
            raise TomvizError(f"Line {number}: a story may have {_MOST_SENTENCES} sentences.")
    if unasked:
        raise TomvizError(f"Line {unasked}: the story needs a question after it.")


def _numbered_lines(text: str) -> Iterator[tuple[int, int, str]]:
    """Each one's place in the file, its own number and its text. Titles stand between stories."""
    is_mid_story = False
    for number, line in enumerate(text.split("\n"), 1):
        if found := _NUMBERED.fullmatch(line.rstrip()):
            is_mid_story = "?" not in line
            yield number, int(found[1]), found[2]
        elif (is_mid_story and line.strip()) or _ASKED.fullmatch(line.strip()):
            raise TomvizError(f"Line {number} has no number. Give it one, or join it to the last.")
