"""Storing a response without the dataset's text, which models often repeat word for word."""

import json
from difflib import SequenceMatcher

_SHORTEST_QUOTE = 30  # characters


def without_quotes(text: str, source: str) -> str:
    """JSON: a list of the text's own pieces, and of [start, stop] for each quote of `source`."""
    matcher = SequenceMatcher(None, text, source, autojunk=False)

    def pieces(start: int, stop: int) -> list[object]:
        at, origin, size = matcher.find_longest_match(start, stop)
        if size < _SHORTEST_QUOTE:
            return [text[start:stop]] if start < stop else []
        return [*pieces(start, at), [origin, origin + size], *pieces(at + size, stop)]

    return json.dumps(pieces(0, len(text)))


def with_quotes(stored: str, source: str) -> str:
    return "".join(p if isinstance(p, str) else source[slice(*p)] for p in json.loads(stored))
