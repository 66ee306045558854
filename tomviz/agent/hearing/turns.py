"""What a whole turn does: offer, accept, refuse, ask, tell of a need, or only chat."""

import re
from dataclasses import replace

from tomviz.agent.acts import Act, Kind, Topic
from tomviz.agent.hearing.lexing import sentences_of
from tomviz.agent.hearing.offers import offer_in
from tomviz.scenarios.game import game_of
from tomviz.scenarios.mentions import items_cued, items_in
from tomviz.scenarios.scenario import Scenario


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")


_TERSE = 3  # words
_NOT = r"(?:not|never|no|\w+n't|cannot|cant|dont|wont|doesnt|isnt)"
_AGREES = _any_of(
    r"deal|accept(ed)?|agreed?|sold|i'?m in|(i'?ll|i will) take (it|that)|let'?s do (it|that|this)",
    r"(that|it|this) (will |would )?(works?|do|suits me)|works for (me|us)|suits me|you'?re on",
    r"(sounds|seems|looks|that'?s|that is|it'?s) (\w+ )?(good|great|fair|fine|perfect|reasonable)",
    r"fine (by|with) me|(happy|live|go) with (that|it|this)|go for it|fair enough|count me in",
)
_SAYS_YES = _any_of(
    r"^(ok\w*|k|ye[sap]h?|yup|sure|fine|all ?right|right|correct|exactly|great|perfect|done|good)"
)
_SAYS_NO = _any_of(
    r"^(no|nope|nah|never|wrong)(?! (problem|worries))|no (way|thanks|deal|good|chance)",
    rf"{_NOT} (\w+ ){{0,3}}(accept|agree|work|fair|enough|do (that|it|this)|go for|happy|good|right)",
    r"too (little|much|low|high|few|steep|expensive)|unfair|refuse|reject|decline|i'?ll pass",
    r"(do|bit|anything|something) better|better (offer|deal|price)|ridiculous|(go|any) lower",
    r"(want|need) more$|rip.?off",
)
_HEDGES = _any_of(r"but|if|unless|maybe|perhaps|only|almost|what|which|wait|first|before", _NOT)
_LEAVES = _any_of(
    r"walk(ing)? away|(good)?bye|i give up|i quit|i'?m (done|leaving|out|off)(?! (of|to|with))",
    r"call(ing)? (it|this|the deal) off|forget (it|the whole thing)|(end|leave|stop) (it|this) here",
)
_THREATENS = _any_of(r"or|if|unless|otherwise|before", r"(don'?t|not|won'?t) (\w+ )*walk\w*")
_IS_RUDE = _any_of(
    r"idiot\w*|stupid|moron|dumb|shut up|useless|greedy|selfish|liar|jerk|hate you|screw you",
    r"you suck|f+u+c+k\w*|pathetic|clown|get lost",
)
_GREETS = _any_of(r"^(hi+|hello|hey|howdy|greetings|hiya|good (morning|afternoon|evening))")

_ASKS = re.compile(
    r"\?|^(so |and |ok,? )?(what|which|why|how|who|where|when|tell me|(do|are|did) you|make me)\b"
)
_TOPICS = {
    Topic.WHY: _any_of(
        r"^why$|why (\w+ ){0,3}(need|want|so|that)|really need|how come|what for|need .* for",
        r"^why",
    ),
    Topic.OFFER: _any_of(
        r"offer(ing)?|propos\w+|suggest\w*|split|in mind|best price|lowest you|how much|price",
        r"what (\w+ ){0,2}(i|we) (get|have)|give me|on the table|deal|divide|share|trade",
    ),
    Topic.ORDER: _any_of(r"priorities|rank\w*|order|preferences|second|most and least"),
    Topic.LEAST: _any_of(
        r"least|lowest|last|spare|give up|without|part with", rf"wh\w+ .*{_NOT} (\w+ )?(need|want)"
    ),
    Topic.MOST: _any_of(
        r"(what|which)\b.* (need\w*|want\w*|after|looking for|prefer\w*|hoping|short)",
        r"most|priority|important|top|biggest|main",
    ),
}
_ASKS_BACK = _any_of(r"(what|how) about you(rself)?|and you(rself)?\?*$|^you$")
_ABOUT_NEEDS = _any_of(r"you(r|rs)?")
_CLAUSES = re.compile(r"[,;]|\b(?:but|while|though|whereas|because|since|and (?=i\b|we\b))")
_LACKS = _any_of(
    rf"{_NOT} (\w+ ){{0,3}}enough|{_NOT} (\w+ ){{1,2}}without|(low|short) (on|of)|r[ua]n\w* out",
    rf"{_NOT} (have|got|bring|pack)|forgot|have no",
)
_SPARES = _any_of(_NOT, r"least|lowest|less|plenty|enough|spare|without|lots of|already|low")
_NEEDS = _any_of(
    r"need\w*|want\w*|most|priority|important|essential|like|love|prefer|use|more|extra|after",
    r"matters?|must|require\w*|key|vital|crucial",
)


def hear(
    text: str, scenario: Scenario, last: Act | None = None, standing: Act | None = None
) -> Act:
    """`last` is the other side's last act, and `standing` their offer that is on the table."""
    game, sentences = game_of(scenario), sentences_of(text)
    table = game.rest(standing.share).counts if standing and standing.share else None
    named = last and (last.about or next(iter(last.needs), None))
    offer = offer_in(text, scenario, table, scenario.items.index(named) if named else None)
    questions = [own for own in sentences if _ASKS.search(own)]
    statements = [own for own in sentences if own not in questions]
    needs, spares = _stated_needs(statements, scenario, last)
    asks, about = _asked(questions, scenario, bool(needs))
    rude = any(map(_IS_RUDE.search, sentences))
    act = Act(Kind.CHAT, asks=asks, about=about, needs=needs, spares=spares, rude=rude)
    refuses = any(map(_SAYS_NO.search, statements)) or (rude and bool(standing))

    if offer and not (offer.takes and table and offer.filled_from(table) == table and refuses):
        # "How about I take 2?" is an offer, and no question.
        asks = None if asks in (Topic.OFFER, Topic.ITEM, Topic.OTHER) else asks
        offer = replace(act, kind=offer.kind, takes=offer.takes, sure=offer.sure, asks=asks)
        if not (table and offer.takes and offer.filled_from(table) == table):
            return offer
        return replace(act, kind=Kind.ACCEPT) if _accepts(statements, True) else offer
    leaves = any(_LEAVES.search(own) and not _THREATENS.search(own) for own in statements)
    agrees = not refuses and _accepts(statements, len(text.split()) <= _TERSE and last is standing)
    was_checked = last and last.kind is Kind.CONFIRM
    if leaves and not (standing and agrees):
        return replace(act, kind=Kind.LEAVE)
    if was_checked and last and last.takes and not refuses and _accepts(statements, True):
        return replace(act, kind=Kind.OFFER, takes=game.turned(last.takes))
    if refuses and (standing or was_checked):
        return replace(act, kind=Kind.REFUSE)
    is_plain = not (needs or spares) and asks in (None, Topic.OTHER)
    if agrees and is_plain and (standing or "deal" in text.lower()):
        return replace(act, kind=Kind.ACCEPT, asks=None)
    if needs or spares:
        return replace(act, kind=Kind.TELL)
    if any(map(_GREETS.search, sentences[:1])) and asks in (None, Topic.OTHER):
        return replace(act, kind=Kind.GREET)
    return replace(act, kind=Kind.ASK) if asks else act


def _accepts(statements: list[str], yes_will_do: bool) -> bool:
    """A plain yes counts only where it can answer nothing else."""
    if any(map(_HEDGES.search, (own.replace("no problem", "") for own in statements))):
        return False
    return any(_AGREES.search(own) or (yes_will_do and _SAYS_YES.search(own)) for own in statements)


def _asked(
    questions: list[str], scenario: Scenario, tells_a_need: bool
) -> tuple[Topic | None, str | None]:
    """The most particular question's topic, and any item that it names."""
    found: list[tuple[Topic, str | None]] = []
    for question in questions:
        item = next((one.what for one in items_in(question, scenario)), None)
        topic = next((own for own, words in _TOPICS.items() if words.search(question)), None)
        if scenario.is_priced:
            topic = topic if topic in (Topic.OFFER, Topic.WHY) else None
        elif topic is not Topic.OFFER and not _is_about_needs(question, topic, item):
            topic = Topic.MOST if tells_a_need and _ASKS_BACK.search(question) else None
        elif item and topic in (None, Topic.MOST, Topic.LEAST):
            topic = Topic.ITEM
        found.append((topic or Topic.OTHER, item))
    return min(found, key=lambda one: one[0] is Topic.OTHER, default=(None, None))


def _is_about_needs(question: str, topic: Topic | None, item: str | None) -> bool:
    if item or topic is None:
        return bool(item)
    is_short = len(question.split()) <= 3
    return is_short or bool(_ABOUT_NEEDS.search(question) and _NEEDS_OR_SPARES.search(question))


_NEEDS_OR_SPARES = re.compile(
    rf"{_NEEDS.pattern}|\b(least|spare|give up|without|part with|priorit|rank|care|looking|hoping"
    r"|prefer|short|valu|item|suppl)"
)


def _stated_needs(
    statements: list[str], scenario: Scenario, last: Act | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The items that they want much, with those that they stress first, and those they don't."""
    needs: list[str] = []
    spares: list[str] = []
    hinted: list[str] = []
    was_asked = bool(last and last.asks is Topic.MOST)
    for clause in (own for statement in statements for own in _CLAUSES.split(statement)):
        named = [one.what for one in items_in(clause, scenario)]
        if re.match(r"\s*(if )?you\b", clause):
            continue
        if _SPARES.search(clause) and not _LACKS.search(clause):
            spares += named
        elif named and (was_asked or _NEEDS.search(clause) or _LACKS.search(clause)):
            is_stressed = re.search(r"\b(most|top|main|first)\b", clause)
            needs = named + needs if is_stressed else needs + named
        else:
            hinted += items_cued(clause, scenario)
    wanted = [item for item in needs or hinted if item not in spares]
    return tuple(dict.fromkeys(wanted)), tuple(dict.fromkeys(spares))
