"""What a whole turn does: offer, accept, refuse, ask, tell of a need, or only chat."""

import re
from dataclasses import replace
from itertools import takewhile

from tomviz.negotiation.agent.acts import Act, Kind, Topic
from tomviz.negotiation.agent.hearing import patterns
from tomviz.negotiation.agent.hearing.lexer import sentences_of
from tomviz.negotiation.agent.hearing.offers import offer_in
from tomviz.negotiation.scenarios.game import Counts, game_of
from tomviz.negotiation.scenarios.mentions import item_pattern, items_cued, items_in
from tomviz.negotiation.scenarios.scenario import Scenario


def hear(
    text: str, scenario: Scenario, last: Act | None = None, standing: Act | None = None
) -> Act:
    """`last` is the other side's last act, and `standing` their offer that is on the table.

    An acceptance is never `sure` here, since only `consent` can say that it is.
    """
    game = game_of(scenario)
    sentences = [patterns.NO_OBJECTION.sub("ok", own) for own in sentences_of(text)]
    questions = [own for own in sentences if patterns.ASKS.search(own)]
    statements = [own for own in sentences if own not in questions]
    needs, spares = _stated_needs(statements, scenario, last)
    asks, about = _asked(questions, scenario, bool(needs))
    rude = any(map(patterns.IS_RUDE.search, sentences))
    act = Act(Kind.CHAT, asks=asks, about=about, needs=needs, spares=spares, rude=rude)

    table = game.rest(standing.share).counts if standing and standing.share else None
    named = last and (last.about or next(iter(last.needs), None))
    proposed, objects = patterns.OBJECTS_TO.subn(",", text)
    offer = offer_in(proposed, scenario, table, scenario.items.index(named) if named else None)
    offer = offer or _implied_offer(sentences, scenario, table)
    refuses = bool(objects) or any(map(patterns.SAYS_NO.search, statements))
    refuses |= any(map(patterns.WANTS_BETTER.search, sentences))
    repeats = bool(offer and offer.takes and table and offer.filled_from(table) == table)
    if repeats and not refuses and _accepts(statements):
        return replace(act, kind=Kind.ACCEPT, sure=False, asks=None)
    if offer and not (
        refuses and table and offer.takes and (repeats or _is_a_complaint(offer, table))
    ):
        # "How about I take 2?" is an offer, and no question.
        asks = None if asks in (Topic.OFFER, Topic.ITEM, Topic.OTHER) else asks
        return replace(act, kind=offer.kind, takes=offer.takes, sure=offer.sure, asks=asks)
    if last and last.kind is Kind.CONFIRM and last.takes:
        if refuses:
            return replace(act, kind=Kind.REFUSE)
        if _accepts(statements) or any(map(patterns.SAYS_YES.search, statements)):
            return replace(act, kind=Kind.OFFER, takes=game.turned(last.takes))
    answers_it = standing is not None and last == standing
    if answers_it and not (refuses or questions) and _opens_with_a_yes(statements, act):
        return Act(Kind.ACCEPT, sure=False)
    agrees = not refuses and _accepts(statements)
    return _without_an_offer(act, statements, agrees, refuses, bool(standing))


def _opens_with_a_yes(statements: list[str], act: Act) -> bool:
    """As "Deal, stay warm!" does, and "Perfect, thanks", but not "Yes, I need chairs"."""
    clauses = [own.strip(" .!") for whole in statements for own in re.split("[,;]", whole)]
    if any(map(patterns.HEDGES.search, clauses)):
        return False
    opening = takewhile(patterns.ONLY_SAYS_YES.fullmatch, clauses)
    says_yes = any(map(patterns.SAYS_YES.search, opening))
    return any(map(patterns.AGREES.fullmatch, clauses)) or (says_yes and not act.needs)


def _without_an_offer(
    act: Act, statements: list[str], agrees: bool, refuses: bool, is_offered: bool
) -> Act:
    is_plain = not (act.needs or act.spares) and act.asks in (None, Topic.OTHER)
    if agrees and is_plain and (is_offered or any("deal" in own for own in statements)):
        return replace(act, kind=Kind.ACCEPT, sure=False, asks=None)
    if any(
        patterns.LEAVES.search(own) and not patterns.THREATENS.search(own) for own in statements
    ):
        return replace(act, kind=Kind.LEAVE)
    if refuses and is_offered:
        return replace(act, kind=Kind.REFUSE, asks=None if is_plain else act.asks)
    if act.needs or act.spares:
        return replace(act, kind=Kind.TELL)
    if is_plain and any(map(patterns.GREETS.search, statements[:1])):
        return replace(act, kind=Kind.GREET)
    return replace(act, kind=Kind.ASK) if act.asks else act


def _is_a_complaint(offer: Act, table: Counts) -> bool:
    """In a refusal, a number that is no better for the speaker is what they are objecting to."""
    pairs = zip(offer.filled_from(table), table, strict=True)
    return not offer.share and (not offer.sure or all((a or 0) <= (b or 0) for a, b in pairs))


def _accepts(statements: list[str]) -> bool:
    is_hedged = any(map(patterns.HEDGES.search, statements))
    return not is_hedged and any(map(patterns.AGREES.search, statements))


def _implied_offer(sentences: list[str], scenario: Scenario, table: Counts | None) -> Act | None:
    """An offer with no number: half of everything, or more of an item than is on the table."""
    units = [issue.units for issue in scenario.issues]
    if units and any(map(patterns.HALVES.search, sentences)):
        halves = tuple(whole // 2 for whole in units)
        return Act(Kind.IMPOSSIBLE) if any(n % 2 for n in units) else Act(Kind.OFFER, halves)
    wanting = (
        own[found.end() :] for own in sentences if (found := patterns.WANTS_SOME.search(own))
    )
    if not (
        table and (named := [one.what for own in wanting for one in items_in(own, scenario)[:1]])
    ):
        return None
    held = zip(scenario.items, table, units, strict=True)
    more = tuple(
        (has or 0) + 1 if item in named and has != most else None for item, has, most in held
    )
    return Act(Kind.OFFER, more) if any(more) else None


def _asked(
    questions: list[str], scenario: Scenario, tells_a_need: bool
) -> tuple[Topic | None, str | None]:
    """The most particular question's topic, and any item that it names."""
    found: list[tuple[Topic, str | None]] = []
    for question in questions:
        item = next((one.what for one in items_in(question, scenario)), None)
        topic = next(
            (own for own, words in patterns.TOPICS.items() if words.search(question)), None
        )
        if scenario.is_priced:
            topic = topic if topic in (Topic.OFFER, Topic.WHY) else None
        elif topic is not Topic.OFFER and not _is_about_needs(question, topic, item):
            topic = Topic.MOST if tells_a_need and patterns.ASKS_BACK.search(question) else None
        elif item and topic in (None, Topic.MOST, Topic.LEAST):
            topic = Topic.ITEM
        found.append((topic or Topic.OTHER, item))
    ranks = {Topic.WHY: -1, Topic.OTHER: 1}
    return min(found, key=lambda one: ranks.get(one[0], 0), default=(None, None))


def _is_about_needs(question: str, topic: Topic | None, item: str | None) -> bool:
    if item or topic is None:
        return bool(item)
    is_short = len(question.split()) <= 3
    return (
        is_short
        or question.startswith("rank")
        or bool(patterns.YOU.search(question) and patterns.NEEDS_OR_SPARES.search(question))
    )


def _stated_needs(
    statements: list[str], scenario: Scenario, last: Act | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The items that they want much, with those that they stress first, and those they don't."""
    needs: list[str] = []
    spares: list[str] = []
    hinted: list[str] = []
    was_asked = bool(last and last.asks is Topic.MOST)
    for whole in (own for statement in statements for own in patterns.CLAUSES.split(statement)):
        clause, lesser = _contrasted(whole, scenario)
        named = [one.what for one in items_in(clause, scenario)]
        if re.match(r"\s*(if )?you\b", clause):
            continue
        is_wanted = was_asked or len(clause.split()) <= 2 or patterns.NEEDS.search(clause)
        if patterns.SPARES.search(clause) and not patterns.LACKS.search(clause):
            spares += named
        elif named and (is_wanted or patterns.LACKS.search(clause)):
            needs = named + needs if patterns.STRESSES.search(clause) else needs + named
        else:
            hinted += items_cued(clause, scenario)
        spares += lesser
    wanted = [item for item in needs or hinted if item not in spares]
    return tuple(dict.fromkeys(wanted)), tuple(dict.fromkeys(spares))


def _contrasted(clause: str, scenario: Scenario) -> tuple[str, list[str]]:
    """As in "I need chairs, not lamps": the clause without its end, and the item there."""
    for found in item_pattern(scenario).finditer(clause):
        if contrast := patterns.CONTRAST.search(clause, 0, found.start()):
            return clause[: contrast.start()], [one.what for one in items_in(found[0], scenario)]
    return clause, []
