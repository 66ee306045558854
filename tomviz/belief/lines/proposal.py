"""Filling in what the user leaves open. The passage's words are options, and the model picks."""

from collections.abc import Sequence
from dataclasses import replace

from tomviz.belief.lines.passage import Passage, mention_of
from tomviz.belief.lines.phrases import Phrase, people_in, phrases_in
from tomviz.belief.lines.topic import MAX_PEOPLE, MAX_PLACES, About, Topic, asking, chances
from tomviz.engine.client import Client

_MOST_OPTIONS = 16


def propose(client: Client, passage: Passage, given: Topic) -> Topic:
    """A part stays empty if the passage has nothing for it."""
    topic = replace(given, people=given.people or _people(passage))
    if topic.about is not About.PLACE:
        return topic
    phrases = [own for own in phrases_in(passage) if not own.is_person]
    topic = replace(topic, thing=topic.thing or _thing(client, passage, phrases))
    if topic.places or not topic.thing:
        return topic
    others = [own for own in phrases if not mention_of(topic.thing).search(str(own))]
    return replace(topic, places=_places(client, passage, topic, others))


def _people(passage: Passage) -> tuple[str, ...]:
    """Of too many, those who are mentioned most."""
    found = people_in(passage)
    most = sorted(found, key=lambda name: -len(mention_of(name).findall(passage.text)))
    return tuple(name for name in found if name in most[:MAX_PEOPLE])


def _thing(client: Client, passage: Passage, phrases: Sequence[Phrase]) -> str:
    """A place is an option only if nothing else is, since a taught model leans to naming one."""
    things = [own for own in phrases if not own.is_only_a_place]
    things = [own for own in things if not own.is_ever_a_place] or things
    things = [own for own in things if len(own.after) > 1] or things
    options = list(map(str, things[:_MOST_OPTIONS]))
    if len(options) < 2:
        return "".join(options)
    (shares,) = chances(client, [asking(passage.text, "What is moved or hidden?", options)])
    return options[shares.argmax()]


def _places(
    client: Client, passage: Passage, topic: Topic, phrases: Sequence[Phrase]
) -> tuple[str, ...]:
    """Wherever the model has the thing after some sentence, or has someone think it is at the end.

    If that is one place, the runner-up joins it.
    """
    if not (plain := [own for own in phrases if own.follows_preposition]):
        return ()
    if len(plain) < 2:  # as in "opens the drawer and drops it in"
        plain += [own for own in phrases if not own.follows_preposition]
    phrases = plain[:_MOST_OPTIONS]
    phrase_of = {place: own for own in phrases for place in own.places}
    start, last = passage.first(topic.thing) or 0, len(passage) - 1
    asked: list[tuple[int, str | None]] = [
        (at, None) for at in sorted({max(own.first, start) for own in phrases})
    ]
    asked += [(last, person) for person in topic.people]
    options = [tuple(p for p, own in phrase_of.items() if own.first <= at) for at, _ in asked]
    questions = [
        replace(topic, places=own).question(passage.up_to(at), person)
        for (at, person), own in zip(asked, options, strict=True)
    ]
    best = dict.fromkeys(phrase_of, 0.0)  # each one's chance over the winner's, at its highest
    for own, shares in zip(options, chances(client, questions), strict=True):
        best |= {p: max(best[p], s) for p, s in zip(own, shares / shares.max(), strict=True)}
    chosen: list[str] = []
    for place in sorted(best, key=lambda own: -best[own]):
        phrase = phrase_of[place]
        is_rival = phrase.is_guessed and any(phrase_of[own] is phrase for own in chosen)
        if not is_rival and (best[place] == 1 or (len(chosen) < 2 and phrase.follows_preposition)):
            chosen.append(place)
    return tuple(sorted(chosen[:MAX_PLACES], key=lambda own: phrase_of[own].first))
