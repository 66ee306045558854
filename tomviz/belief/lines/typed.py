"""Between a story and its passage: following an edit, and putting a question to a new one."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

from tomviz.belief.lines.passage import Passage, mention_of
from tomviz.belief.lines.phrases import LOCATING, people_in
from tomviz.belief.lines.topic import MAX_PEOPLE, About, Topic, capital
from tomviz.belief.stories.reader import checked
from tomviz.belief.stories.story import Story
from tomviz.errors import TomvizError

NAME = "your story"

_SAME_STORY = 0.6  # of its words
_TOLD = ("setup", "event", "missed")
_OTHERS = ("protagonist", "noticed", "question", "answer_if_noticed", "answer_if_missed")
_BELIEF = re.compile(r"(?:believes|thinks)(?: that)? (.+?) (is|are|contains|holds) (.+?)\.?$")


def edited(story: Story, text: str) -> Story | None:
    """The story as that text tells it, or None if the text is another story.

    A word that has been replaced throughout is replaced in the question and the answers too.
    """
    parts, new = [getattr(story, part).split() for part in _TOLD], text.split()
    matcher = SequenceMatcher(None, [word for own in parts for word in own], new, autojunk=False)
    if matcher.ratio() < _SAME_STORY:
        return None

    def moved(at: int) -> int:
        tag, start, _, to, stop = next(own for own in matcher.get_opcodes() if own[2] >= at)
        return to + at - start if tag == "equal" else stop

    ends = [0, *map(moved, accumulate(map(len, parts[:-1]))), len(new)]
    told = {part: " ".join(new[a:b]) for part, (a, b) in zip(_TOLD, pairwise(ends), strict=True)}
    swaps = _swaps(story.false_belief.story, text)
    for part in _OTHERS:
        told[part] = re.sub(r"\w+", lambda own: swaps.get(own[0], own[0]), getattr(story, part))
    if told["setup"] and (told["missed"] or not story.has_both_endings):
        with suppress(TomvizError):
            return checked(replace(story, id=NAME, **told))  # type: ignore[arg-type]
    return None


def _swaps(old: str, new: str) -> dict[str, str]:
    before, after = (re.findall(r"\w+", own) for own in (old, new))
    changes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    return {
        before[start]: " ".join(after[to:stop])
        for tag, start, end, to, stop in changes
        if tag == "replace" and end - start == 1 and before[start] not in after
    }


def story_about(passage: Passage, topic: Topic) -> Story:
    """The event is where the last place comes up, and the protagonist is whoever has no part in it.

    They are taken to miss it. In the other ending, they see it happen.
    """
    topic.check_whole()

    def told_at(place: str) -> int:
        return passage.first(place.rpartition(" ")[2]) or 0

    old, *_, new = sorted(topic.places, key=told_at)
    sentences, at = passage.sentences, min(max(told_at(new), 1), len(passage) - 1)
    person = min(topic.people, key=lambda own: bool(mention_of(own).search(sentences[at])))
    setup, event, ending = " ".join(sentences[:at]), sentences[at], " ".join(sentences[at + 1 :])
    seeing = f"{capital(person)} sees this happen."
    endings = (event, seeing, ending) if ending else ("", f"{event} {seeing}", event)
    verb = "holds" if topic.about is About.CONTENTS else topic.verb
    answers = (f"{capital(person)} believes {topic.thing} {verb} {own}." for own in (new, old))
    question = topic.question("", person).text.strip()
    return checked(Story(NAME, person, setup, *endings, question, *answers))


def topic_of(story: Story, passage: Passage) -> Topic:
    """What its own answers are about. It is empty unless they differ only in a place or a state."""
    old, new = (_BELIEF.search(own) for own in story.false_belief.choices[::-1])
    if not (old and new and old.group(1, 2) == new.group(1, 2)):
        return Topic()
    is_place = all(own[3].split()[0] in LOCATING for own in (old, new))
    about = (
        About.CONTENTS if old[2] not in ("is", "are") else About.PLACE if is_place else About.STATE
    )
    return Topic(_people(story, passage), old[1], (old[3], new[3]), about)


def _people(story: Story, passage: Passage) -> tuple[str, ...]:
    others: Sequence[str] = [own for own in people_in(passage) if story.protagonist not in own]
    return tuple(filter(None, (story.protagonist, *others)))[:MAX_PEOPLE]
