"""Stories with a field for each part, and records as JSON objects or `Field: text` lines."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from itertools import chain

from tomviz.belief.stories.passages import protagonist_in
from tomviz.belief.stories.story import Condition, Story, StorySet
from tomviz.data.files import parse_json_or_lines
from tomviz.data.tables import is_sentence, letters_of, tidy
from tomviz.errors import TomvizError, prefixed

Record = tuple[str, Mapping[str, object]]
"""Where a story stands in its file, and its fields under the file's own names."""

_FORMATS = ("1", "2", "3")  # 2 may hold stories with one ending, and 3 the user's own columns
_ENDINGS = {"noticed", "missed", "answer_if_noticed", "answer_if_missed"}
_JSON_START = re.compile(r"""\s*(?:\{|\[\s*[\[\]{"])""")
_LABELLED = re.compile(r"([^:]{1,30}):(?:[*_]+(?= |$))?(.*)")
_OWN = re.compile(r"\W*(\w+(?: \w+){0,2})[*_]*:[*_]* (.+)")
_TOLD = ("setup", "event", "noticed", "missed", "question")
_USUAL_LABEL = re.compile(r"(?:note|comment|source|category|type|tag|author|title)s?", re.I)
_SAYING = re.compile(r" (?:says?|said|reads?|asks?|asked|shouts?|writes?|wrote|thinks?|tells?)\b")
_MOST_WORDS_IN_A_TAG, _FEWEST_SENTENCES = 3, 3
_LINES_SEARCHED, _LOOSE_CHARACTERS = 20, 1_000
_DIVIDER = re.compile(r"\W*(?:story\W*\d+\W*)?", re.IGNORECASE)

_OTHER_ANSWER = re.compile(
    r"(?:other|third|fourth|wrong|extra)answers?\d*|answer(?:other|[3-9c-h])|distractors?\d*"
)
COLUMNS = tuple(field.name for field in fields(Story) if field.name != "id" and not field.kw_only)

_COLUMN_BY_LETTERS = {name.replace("_", ""): name for name in ("id", *COLUMNS)}


class EmptyPartError(TomvizError):
    def __init__(self, part: str) -> None:
        self.part = part
        super().__init__(f"{part} is empty. Fill it in.")


def column_names(cells: Sequence[str]) -> list[str | None]:
    """The column that each header cell names, whatever its case, spacing and punctuation.

    Each further answer has a name of its own, which is none of the story's fields.
    """
    return [
        f"{name}/{at}" if _OTHER_ANSWER.fullmatch(name) else _COLUMN_BY_LETTERS.get(name)
        for at, name in enumerate(map(letters_of, cells))
    ]


def names_endings(names: Iterable[str]) -> bool:
    return not _ENDINGS.isdisjoint(_COLUMN_BY_LETTERS.get(letters_of(name)) for name in names)


def check_header(header: Sequence[str]) -> None:
    names = column_names(header)
    if missing := [name for name in COLUMNS[1:] if name not in names]:
        raise TomvizError(f"the header lacks {', '.join(missing)}. It needs {', '.join(COLUMNS)}.")
    if repeated := [name for name in ("id", *COLUMNS) if names.count(name) > 1]:
        raise TomvizError(f"two columns are named {repeated[0]}. Remove one.")


def story_from(default_id: str, record: Mapping[str, object]) -> Story:
    """Without a protagonist, it is about whoever its question is."""
    texts, others = {"id": default_id}, list[str]()
    for name, value in zip(column_names(list(record)), record.values(), strict=True):
        if not name or value is None:
            continue
        is_part = name in ("id", *COLUMNS)
        values = value if isinstance(value, list) and not is_part else [value]
        if not all(isinstance(one, str) for one in values):
            raise TomvizError(f"{name.partition('/')[0]} must be text.")
        if is_part:
            texts[name] = tidy(str(value))
        else:
            others += filter(None, (tidy(str(one)) for one in values))
    parts = {name: texts.get(name, "") for name in ("id", *COLUMNS)}
    parts["protagonist"] = parts["protagonist"] or protagonist_in(parts["question"], parts["setup"])
    if empty := [name for name in ("id", *COLUMNS[1:], COLUMNS[0]) if not parts[name]]:
        raise EmptyPartError(empty[0])
    return Story(*parts.values(), other_answers=tuple(others))


def records_in(text: str) -> tuple[Iterator[Record], str] | None:
    """The records and their condition, or None for text in neither form."""
    if _JSON_START.match(text):
        return _from_json(parse_json_or_lines(text, parse_int=str, parse_float=str))
    labels = {_labelled(line)[0] for line in text.split("\n", 200)[:200]}
    return (_from_lines(text), Condition.FORWARD_BELIEF) if len(labels - {None}) >= 3 else None


def as_json(stories: StorySet) -> bytes:
    records = [story.saved for story in stories.stories]
    version = 1 if all(story.has_both_endings for story in stories.stories) else 2
    version = 3 if any(story.own_columns for story in stories.stories) else version
    document = {"format": version, "condition": stories.condition, "stories": records}
    return json.dumps(document, indent=2, ensure_ascii=False).encode()


def as_rows(stories: Iterable[Story]) -> Iterator[dict[str, str]]:
    """For a table that reads back as the same stories: each further answer gets a column."""
    for story in stories:
        row = story.record
        name = "other_answer" if story.has_both_endings else "wrong_answer"
        answers = row.pop(f"{name}s", ())
        row |= {f"{name}_{number}": own for number, own in enumerate(answers, 1)}
        yield row | {name: own for name, own in story.own_columns.items() if name not in row}


def _from_json(document: object) -> tuple[Iterator[Record], str]:
    fields = document if isinstance(document, dict) else {"stories": document}
    known = {letters_of(name): own for name, own in fields.items()}
    if known.get("format", _FORMATS[0]) not in _FORMATS:
        raise TomvizError("These stories were saved by a newer tomviz. Upgrade it to open them.")
    named = known.get("stories", known.get("data"))
    beside = (
        own if isinstance(own, list) else [own] for own in fields.values() if own is not named
    )
    others = [
        own
        for own in chain(*beside)
        if isinstance(own, dict) and "question" in map(letters_of, own)
    ]
    if not isinstance(named, list | None):
        raise TomvizError('The JSON must be a list of stories, or have one under "stories".')
    records = [document] if named is None and len(others) < 2 else [*(named or ()), *others]
    found = (_of_object(f"Story {number}", record) for number, record in enumerate(records, 1))
    return found, str(known.get("condition", Condition.FORWARD_BELIEF))


def _of_object(place: str, record: object) -> Record:
    if not isinstance(record, dict):
        raise TomvizError(f"{place}: it must be an object with {', '.join(COLUMNS)}.")
    if names_endings(record) or "own_columns" in record:
        return place, record
    # OpenToM keeps its question and its places in objects of their own.
    lifted = (own.items() for own in record.values() if isinstance(own, dict))
    own = {name: value for name, value in record.items() if not isinstance(value, dict)}
    return place, dict(chain(*lifted)) | own


def _from_lines(text: str) -> Iterator[Record]:
    """A story ends at a gap once it is whole, or where a field comes again."""
    place, last, texts = "", "", dict[str, list[str]]()
    loose = ""  # whatever stands between two stories
    for number, line in enumerate(text.split("\n"), 1):
        name, rest = _labelled(line)
        is_gap = _DIVIDER.fullmatch(rest) and not name
        if not (name or is_gap) and (own := _OWN.fullmatch(rest)):
            with prefixed(f"Line {number}:"):
                if not (texts and last in _TOLD and _is_told(own[1], own[2], texts, last)):
                    name, rest = own[1], own[2]
        is_begun = any(column_names(list(texts)))
        is_whole = all(any(texts.get(own, ())) for own in COLUMNS[1:])
        if name in texts or (is_gap and (is_whole or not is_begun)):
            yield from [(place, _joined(texts))] if is_begun else []
            texts = {}
        if name:
            place, last = place if texts else f"Line {number}", name
            texts[name] = [rest]
        elif texts and not is_gap:
            texts[last].append(rest)
        loose = "" if any(column_names(list(texts))) else f"{loose[-_LOOSE_CHARACTERS:]} {rest}"
        if "?" in loose and len(re.findall(r"\w[.?](?![a-z0-9])", loose)) >= _FEWEST_SENTENCES:
            raise TomvizError(
                f"Line {number} reads like a story, but has no labels. Start each part with its "
                "name, as in `setup: …`, or put it in a file of its own."
            )
    if any(column_names(list(texts))):
        yield place, _joined(texts)


def _is_told(label: str, rest: str, texts: Mapping[str, list[str]], last: str) -> bool:
    """Whether a `Label: text` line goes on with the story, rather than being the user's own."""
    if _USUAL_LABEL.fullmatch(label):
        return False
    opening = " ".join(line for lines in texts.values() for line in lines[:_LINES_SEARCHED])
    is_tag = not is_sentence(rest) and len(rest.split()) <= _MOST_WORDS_IN_A_TAG
    is_wrapped = not is_sentence(texts[last][-1]) and not (is_tag and label[0].isupper())
    is_character = label.istitle() and re.search(rf"\b{label}\b", opening)
    if is_wrapped or is_character or rest.startswith('"') or _SAYING.search(label):
        return True
    if not is_tag:
        raise TomvizError(
            f'"{label}" could be a speaker in the story or a label of your own. Join the line to '
            "the one above, or move it below the answers."
        )
    return False


def _joined(texts: Mapping[str, list[str]]) -> dict[str, str]:
    return {name: " ".join(filter(None, lines)) for name, lines in texts.items()}


def _labelled(line: str) -> tuple[str | None, str]:
    """The field that the line opens, if any, and its text."""
    match = _LABELLED.fullmatch(line := tidy(line))
    name = match and column_names([match[1]])[0]
    return (name, match[2].strip()) if match and name else (None, line)
