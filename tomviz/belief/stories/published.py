"""ToMi, Hi-ToM and ToMBench's false-belief questions, which are for scoring alone."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache

from tomviz.belief.stories.reader import parse_stories
from tomviz.belief.stories.story import Story

_Labels = dict[str, str]


def _tomi(own: Mapping[str, str]) -> _Labels:
    return {"question_type": own["question_type"]}


def _hi_tom(own: Mapping[str, str]) -> _Labels | None:
    """Each question is published twice, and the copies' keys differ in 138 of the 600.

    The CoTP copy's follow from who was in the room, where the other's often don't.
    """
    order = own["question_order"]
    labels = {
        "orders": "0 to 2" if int(order) <= 2 else "3 and 4",
        "order": order,
        "deception": own["deception"].lower(),
        "length": own["story_length"],
    }
    return labels if own["prompting_type"] == "CoTP" else None


def _tombench(own: Mapping[str, str]) -> _Labels:
    (ability,) = (text for name, text in own.items() if name.endswith("ABILITY"))
    about = "location" if "Location" in ability else "content"
    return {"kind": f"{about}, {'second' if 'Second-order' in ability else 'first'} order"}


PUBLISHED: dict[str, Callable[[Mapping[str, str]], _Labels | None]] = {
    "tomi": _tomi,
    "hi-tom": _hi_tom,
    "tombench": _tombench,
}
"""Each set's own columns, from a question's other fields, or None for one that is left out.

They go into results, so they must hold none of the set's text.
"""


@cache
def published_stories(name: str, content: bytes) -> tuple[Story, ...]:
    """An id has the question's place in the published file."""
    labelled = (
        replace(story, own_columns=labels)
        for story in parse_stories(content, id_prefix=name)
        if (labels := PUBLISHED[name](story.own_columns))
    )
    return tuple(_dealt(labelled))


def _dealt(stories: Iterable[Story]) -> Iterator[Story]:
    """In an order whose every start is a fair sample, with a passage's questions side by side.

    The next passage is drawn from those with the kind of question that is furthest behind.
    """
    passages = defaultdict(list)
    for story in stories:
        passages[story.false_belief.story].append(story)
    waiting = defaultdict(list)
    for text in sorted(passages, key=lambda text: zlib.crc32(text.encode())):
        for story in passages[text]:
            waiting[_kind(story)].append(text)
    totals, dealt = {kind: len(own) for kind, own in waiting.items()}, Counter[tuple[str, ...]]()
    while passages:
        behind = min(totals, key=lambda kind: dealt[kind] / totals[kind])
        for story in passages.pop(waiting[behind].pop(), ()):
            dealt[_kind(story)] += 1
            yield story


def _kind(story: Story) -> tuple[str, ...]:
    return tuple(story.own_columns.values())
