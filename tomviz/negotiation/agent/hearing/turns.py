"""What a whole turn does: offer, accept, refuse, ask, tell of a need, or only chat."""

import re
from dataclasses import replace
from itertools import takewhile

from tomviz.negotiation.agent.exchanges import Act, Kind, Topic
from tomviz.negotiation.agent.hearing.claims import sentences_of
from tomviz.negotiation.agent.hearing.offers import offer_in
from tomviz.negotiation.scenarios.game import Counts, game_of
from tomviz.negotiation.scenarios.scenario import Scenario, item_pattern, items_cued, items_in


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")


_NOT = r"(?:not|never|no|\w+n't|cannot|cant|dont|wont|doesnt|isnt)"
AGREES = _any_of(
    r"(?<!make a )(?<!about this )(?<!big )deal(?! (with|for you))|accept(ed)?|agreed?|sold",
    r"i'?m in|('?ll|will) take (it|that|(your|the|this) (offer|split|price))",
    r"let'?s (do|go with) (it|that|this|yours?)",
    r"go on then|(that|this) one('s| is) (good|fine|ok)|you win|that'?ll (do|work)",
    r"(that|it|this) (will |would )?(works?|do|suits me)|(works for|suits) (me|us)|you'?re on",
    r"(sounds|seems|looks|that'?s|that is|it'?s) (\w+ ){0,2}(good|great|fair|fine|plan|ok)"
    r"(?! to (meet|see|hear|know|be)\b)",
    r"(sounds|seems|that'?s) (reasonable|perfect)",
    r"i can do that|shake on it|lock (it|that) in|we'?re (good|set)",
    r"fine (by|with) me|(happy|live|go) with (that|it|this)|go for it|fair enough|count me in",
)
_YES = (
    r"ok\w*|k|ye[sap]h?|yup|ya|sure( thing)?|fine|al(?:l ?)?right|right|correct|exactly"
    r"|great|perfect|done|good|absolutely|definitely|of course|awesome|excellent|you got it"
)
SAYS_YES = _any_of(rf"^({_YES})", r"that'?s (it|right|correct)|you got it|spot on")
ONLY_SAYS_YES = re.compile(rf"(({_YES}|please|thanks?|you|then|why|cool|well|go|on|hm+|oh)\b\W*)+")
SAYS_NO = _any_of(
    r"^(no|nope|nah|never|wrong)|no (way|thanks|deal|good|chance)",
    r"(absolutely|definitely|of course) not",
    rf"{_NOT} (\w+ ){{0,3}}(accept|agree|work|fair|enough|do (that|it|this)|go|happy|good|right)",
    r"too (little|much|low|high|few|steep|expensive|lopsided|one.sided)|unfair|cut it",
    r"refuse|reject|decline|(i'?ll|to) pass",
    rf"ridiculous|rip.?off|{_NOT} (giv\w+ you|last|manage|cope|live with)",
    r"leaves (me|us) (with|short)|(bad|terrible|awful|lousy|worst|raw) (deal|offer|price|for me)",
)
_PRICE = r"\$? ?\d[\d,]*k?( dollars| bucks)?"
OBJECTS_TO = re.compile(
    r"\b(no way|as if|like hell) (i|we|am i|are we|you)\b"
    r"((?!\b(but|about|than|above|below|over|under|past|beyond|(nor|sou)th of)\b)[^.,;!?])*"
    rf"|\b{_NOT} (going to |gonna )?(pay|spend|afford)\w* (you )?{_PRICE}"
    rf"|{_PRICE}\W+(is |seems |that'?s )(\w+ ){{0,2}}(too (much|high|steep|expensive)|ridiculous)",
    re.IGNORECASE,
)
"""The terms that a turn names only in order to turn them down."""
WANTS_BETTER = _any_of(
    r"(do|bit|anything|something) better|better (offer|deal|price)|(go|any) lower|cheaper",
    r"(want|need|me) more(?= than| or|\W*$)",
)
WANTS_SOME = _any_of(
    r"(i|we) (\w+ ){0,2}(need|want|like|get|have) (a \w+ )?(more|some|a second|a third)",
    r"me (more|some)",
)
HALVES = _any_of(r"half (of )?(each|every\w*|and half)|(split|share|divide) .*(even|equal)ly|50.50")
NO_OBJECTION = _any_of(
    r"no (problem|worries|complaints?|objections?|arguments?)",
    r"why not|not bad|can'?t (argue|complain)",
)
HEDGES = _any_of(
    r"but|if|unless|maybe|perhaps|only|almost|what|which|wait|first|before|without", _NOT
)
LEAVES = _any_of(
    r"walk(ing)? away|(good)?bye|i give up|i quit",
    r"i'?m (done|leaving|out|off)(?=( of here| now| here)?\W*$)",
    r"call(ing)? (it|this|the deal) off|forget (it|the whole thing)",
    r"(end|leave|stop) (it|this) here",
)
THREATENS = _any_of(r"or|if|unless|otherwise|before", r"(don'?t|not|won'?t) (\w+ )*walk\w*")
IS_RUDE = _any_of(
    r"idiot\w*|stupid|moron|dumb|shut up|useless(?! (to|for) )|greedy|selfish|liar|jerk",
    r"hate you|screw you|you suck|f+u+c+k\w*|pathetic|clown|get lost",
)
GREETS = _any_of(r"^(hi+|hello|hey|howdy|greetings|hiya|yo|good (morning|afternoon|evening))")

ASKS = re.compile(
    r"\?|^(so |and |ok,? )?(what|which|why|how|who|where|when|tell me|(do|are|did) you)\b"
    r"|\b(make (me )?an offer|(suggest|propose) (a|some)\w*|you (go first|start))\b"
    r"|^(rank|list|name)\b"
)
TOPICS = {
    Topic.WHY: _any_of(
        r"^why$|why (\w+ ){0,3}(need|want|so|that)|really need|how come|what for|need .* for",
        r"^(and |but |so )?why",
    ),
    Topic.OFFER: _any_of(
        r"offer(ing)?|propos\w+|suggest\w*|split|in mind|best price|lowest you|how much|price",
        r"what (\w+ ){0,2}(i|we) (get|have)|give me|on the table|deal|divide|share|trade",
        r"you (go first|start)",
    ),
    Topic.ORDER: _any_of(r"priorities|rank\w*|order|preferences|second most|most and least"),
    Topic.LEAST: _any_of(
        r"least|lowest|last|spare|give up|part with",
        r"(can|could) (you )?(\w+ ){1,2}without",
        rf"(wh|any)\w+ .*{_NOT} (\w+ )?(need|want|care)",
    ),
    Topic.MOST: _any_of(
        r"(what|which)\b.* (need\w*|want\w*|after|looking for|prefer\w*|hoping|short)",
        r"most|priority|important|top|big(gest)?|main|one thing|without",
    ),
}
ASKS_BACK = _any_of(r"(what|how) about you(rs|rself|r \w+)?|(^|and )you(rself)?(?=\W*$)")
YOU = _any_of(r"you(r|rs)?")
SELF = _any_of(r"i|we|my|our|me|us")
CLAUSES = re.compile(r"[,;]|\b(?:but|while|though|whereas|because|since|and (?=i\b|we\b))")
CONTRAST = re.compile(r"\b(?:not|instead of|than|over) (?:the )?$")
STRESSES = _any_of(r"most|top|main|first")
LACKS = _any_of(
    rf"{_NOT} (\w+ ){{0,3}}enough|{_NOT} (\w+ ){{1,2}}with(out| no)|(low|short) (on|of)",
    r"r[ua]n\w* out",
    rf"{_NOT} (have|got|bring|pack)|forgot|have no|lack\w*",
)
SPARES = _any_of(_NOT, r"least|lowest|less|plenty|enough|spare|without|lots of|already|low|useless")
NEEDS = _any_of(
    r"need\w*|want\w*|most|priority|important|essential|like|love|prefer|use|more|extra|after",
    r"matters?|must|require\w*|key|vital|crucial|rather|asking for|(big|main) one",
)


NEEDS_OR_SPARES = re.compile(
    rf"{NEEDS.pattern}|\b(least|spare|give up|without|part with|priorit|rank|care|looking|hoping"
    r"|prefer|short|valu|item|suppl|pick)"
)


def hear(
    text: str, scenario: Scenario, last: Act | None = None, standing: Act | None = None
) -> Act:
    """`last` is the other side's last act, and `standing` their offer that is on the table.

    An acceptance is never `sure` here, since only `consent` can say that it is.
    """
    game = game_of(scenario)
    sentences = [NO_OBJECTION.sub("ok", own) for own in sentences_of(text)]
    questions = [own for own in sentences if ASKS.search(own)]
    statements = [own for own in sentences if own not in questions]
    needs, spares = _stated_needs(statements, scenario, last)
    asks, about = _asked(questions, scenario, bool(needs))
    rude = any(map(IS_RUDE.search, sentences))
    act = Act(Kind.CHAT, asks=asks, about=about, needs=needs, spares=spares, rude=rude)

    table = game.rest(standing.share).counts if standing and standing.share else None
    named = last and (last.about or next(iter(last.needs), None))
    proposed, objects = OBJECTS_TO.subn(",", text)
    offer = offer_in(proposed, scenario, table, scenario.items.index(named) if named else None)
    offer = offer or _implied_offer(sentences, scenario, table)
    refuses = bool(objects) or any(map(SAYS_NO.search, statements))
    refuses |= any(map(WANTS_BETTER.search, sentences))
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
        if _accepts(statements) or any(map(SAYS_YES.search, statements)):
            return replace(act, kind=Kind.OFFER, takes=game.turned(last.takes))
    answers_it = standing is not None and last == standing
    if answers_it and not (refuses or questions) and _opens_with_a_yes(statements, act):
        return Act(Kind.ACCEPT, sure=False)
    agrees = not refuses and _accepts(statements)
    return _without_an_offer(act, statements, agrees, refuses, bool(standing))


def _opens_with_a_yes(statements: list[str], act: Act) -> bool:
    """As "Deal, stay warm!" does, and "Perfect, thanks", but not "Yes, I need chairs"."""
    clauses = [own.strip(" .!") for whole in statements for own in re.split("[,;]", whole)]
    if any(map(HEDGES.search, clauses)):
        return False
    opening = takewhile(ONLY_SAYS_YES.fullmatch, clauses)
    says_yes = any(map(SAYS_YES.search, opening))
    return any(map(AGREES.fullmatch, clauses)) or (says_yes and not act.needs)


def _without_an_offer(
    act: Act, statements: list[str], agrees: bool, refuses: bool, is_offered: bool
) -> Act:
    is_plain = not (act.needs or act.spares) and act.asks in (None, Topic.OTHER)
    if agrees and is_plain and (is_offered or any("deal" in own for own in statements)):
        return replace(act, kind=Kind.ACCEPT, sure=False, asks=None)
    if any(LEAVES.search(own) and not THREATENS.search(own) for own in statements):
        return replace(act, kind=Kind.LEAVE)
    if refuses and is_offered:
        return replace(act, kind=Kind.REFUSE, asks=None if is_plain else act.asks)
    if act.needs or act.spares:
        return replace(act, kind=Kind.TELL)
    if is_plain and any(map(GREETS.search, statements[:1])):
        return replace(act, kind=Kind.GREET)
    return replace(act, kind=Kind.ASK) if act.asks else act


def _is_a_complaint(offer: Act, table: Counts) -> bool:
    """In a refusal, a number that is no better for the speaker is what they are objecting to."""
    pairs = zip(offer.filled_from(table), table, strict=True)
    return not offer.share and (not offer.sure or all((a or 0) <= (b or 0) for a, b in pairs))


def _accepts(statements: list[str]) -> bool:
    is_hedged = any(map(HEDGES.search, statements))
    return not is_hedged and any(map(AGREES.search, statements))


def _implied_offer(sentences: list[str], scenario: Scenario, table: Counts | None) -> Act | None:
    """An offer with no number: half of everything, or more of an item than is on the table."""
    units = [issue.units for issue in scenario.issues]
    if units and any(map(HALVES.search, sentences)):
        halves = tuple(whole // 2 for whole in units)
        return Act(Kind.IMPOSSIBLE) if any(n % 2 for n in units) else Act(Kind.OFFER, halves)
    wanting = (own[found.end() :] for own in sentences if (found := WANTS_SOME.search(own)))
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
        topic = next((own for own, words in TOPICS.items() if words.search(question)), None)
        if scenario.is_priced:
            topic = topic if topic in (Topic.OFFER, Topic.WHY) else None
        elif topic is not Topic.OFFER and not _is_about_needs(question, topic, item):
            topic = Topic.MOST if tells_a_need and ASKS_BACK.search(question) else None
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
        or bool(YOU.search(question) and NEEDS_OR_SPARES.search(question))
    )


def _stated_needs(
    statements: list[str], scenario: Scenario, last: Act | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The items that they want much, with those that they stress first, and those they don't."""
    needs: list[str] = []
    spares: list[str] = []
    hinted: list[str] = []
    was_asked = bool(last and last.asks is Topic.MOST)
    for whole in (own for statement in statements for own in CLAUSES.split(statement)):
        clause, lesser = _contrasted(whole, scenario)
        named = [one.what for one in items_in(clause, scenario)]
        if re.match(r"\s*(if )?you\b", clause):
            continue
        is_wanted = was_asked or len(clause.split()) <= 2 or NEEDS.search(clause)
        if SPARES.search(clause) and not LACKS.search(clause):
            spares += named
        elif named and (is_wanted or LACKS.search(clause)):
            needs = named + needs if STRESSES.search(clause) else needs + named
        else:
            hinted += items_cued(clause, scenario)
        spares += lesser
    wanted = [item for item in needs or hinted if item not in spares]
    return tuple(dict.fromkeys(wanted)), tuple(dict.fromkeys(spares))


def _contrasted(clause: str, scenario: Scenario) -> tuple[str, list[str]]:
    """As in "I need chairs, not lamps": the clause without its end, and the item there."""
    for found in item_pattern(scenario).finditer(clause):
        if contrast := CONTRAST.search(clause, 0, found.start()):
            return clause[: contrast.start()], [one.what for one in items_in(found[0], scenario)]
    return clause, []
