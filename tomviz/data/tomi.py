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
    for number, line in enumerate(text.split("\n"), 1):
        if not (found := _NUMBERED.fullmatch(line.rstrip())):
            continue
        if found[1] == "1":
            told = []
        if "?" not in found[2]:
            told.append(found[2])
        elif asked := _ASKED.fullmatch(" ".join(found[2].split())):
            yield (
                f"Line {number}",
                {"story": " ".join(told), "question": asked[1], "answer": asked[2]},
            )
        else:
            raise TomvizError(f"Line {number}: the question needs a tab and its answer after it.")
        if len(told) > _MOST_SENTENCES:
            raise TomvizError(f"Line {number}: a story may have {_MOST_SENTENCES} sentences.")
