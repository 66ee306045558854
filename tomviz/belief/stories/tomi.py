"""ToMi's layout (Le et al. 2019): numbered sentences, and then a question, a tab and its answer."""

import re
from collections.abc import Iterator

from tomviz.data.tables import MAX_TITLE_LINES
from tomviz.errors import TomvizError

_NUMBERED = re.compile(r"\s*(\d{1,4})[.)]?\s+(.*)")
_ASKED = re.compile(r"([^?]*\?)\s+(\S[^\t]*?)(?:\s+\d[\d ]*)?")
_MOST_SENTENCES = 200


def is_numbered(text: str) -> bool:
    lines = map(_NUMBERED.fullmatch, text.split("\n", MAX_TITLE_LINES)[:MAX_TITLE_LINES])
    found = [one for one in lines if one]
    opens = [one[1] for one in found[:2]] == ["1", "2"] and "?" not in found[0][2]
    return opens and any("?" in one[2] for one in found)


def records_in(text: str) -> Iterator[tuple[str, dict[str, object]]]:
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
