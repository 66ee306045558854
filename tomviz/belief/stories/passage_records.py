"""Passages with named fields, as ToMBench, Hi-ToM, OpenToM and people's own tables have them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from string import ascii_lowercase

from tomviz.belief.stories import passages
from tomviz.belief.stories.story import Story
from tomviz.data.tables import letters_of, tidy
from tomviz.errors import TomvizError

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
        parts = [passages.passage_of(fields.get("story", ()))]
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
    return passages.story_of(name, protagonist, parts, question, right, wrong)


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
