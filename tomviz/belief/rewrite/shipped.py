"""The rewrites of BigToM and of the built-in stories, which have been read and need no model.

Rules made them, and stored studies rest on their very text, so they must never change. BigToM
itself doesn't ship, so `words/read.json` has only each part's edits, under its checksum.
"""

import json
from functools import cache

from tomviz.belief.rewrite.marked import WORDS
from tomviz.belief.rewrite.value import PARTS, Rewrite
from tomviz.belief.stories.story import Story
from tomviz.storage import digest

SHIPPED_SETS = ("builtin", "reworded", "bigtom")


def shipped_rewrite(story: Story, table: str = "read") -> Rewrite | None:
    parts = {}
    for part in PARTS:
        text = getattr(story, part)
        key = digest(story.protagonist, story.setup, part, text)[:12]
        if (edits := _edits(table).get(key)) is None:
            return None
        for start, stop, words in reversed(edits):
            text = text[:start] + words + text[stop:]
        parts[part] = text
    return Rewrite(**parts)


def as_once_studied(story: Story) -> Rewrite | None:
    """An exported study of the reworded stories leaves their rewrites out. Some are wrong."""
    return shipped_rewrite(story) or shipped_rewrite(story, "reworded")


@cache
def _edits(table: str) -> dict[str, list[tuple[int, int, str]]]:
    return json.loads((WORDS / f"{table}.json").read_bytes())
