"""The sentences that a rule writes for the agent, and the cues that the model finishes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from tomviz.core.text import listed
from tomviz.negotiation.agent.strategy import Position
from tomviz.negotiation.dialogues.dialogue import Intent
from tomviz.negotiation.scenarios.game import Counts, Game, Share, Stakes
from tomviz.negotiation.scenarios.scenario import (
    Order,
    Scenario,
    item_pattern,
    items_cued,
    items_in,
)

_WORDS_OF_A_REASON = 7  # a shorter turn that hints at nothing gave no reason to sympathise with
_COMMON_WORDS = (
    "need most have that this with very really some more will going want your they hello"
)


@dataclass(frozen=True)
class Cue:
    """The model goes on from `lead`, steered to its `intent`. `fallback` stands in if that fails.

    It may name only the items in `may_name`, or any if that is None, and none of the words in the
    pattern `avoids`. Of its tries, the one with most words in the pattern `follows` is kept, and a
    `strict` cue must have one. `needs` has the item, if it explains the agent's own need.
    """

    lead: str
    fallback: str
    intent: Intent | None = None
    may_name: tuple[str, ...] | None = ()
    avoids: str = ""
    follows: str = ""
    strict: bool = False
    needs: tuple[str, ...] = ()


HELLO = "Hello!"
GREETING = Cue("Hello", HELLO, Intent.BUILD_RAPPORT, avoids="need|want|how|what")
APOLOGY = "I'm sorry that you feel that way. I do want this to be fair."
FAREWELL = "All right, we'll leave it there, with no deal."
REFUSALS = ("I can't do that.", "That's still too little for me.", "I can't go that far.")
HOLDING = "That's the best I can do for now."
UNCLEAR = "I can't tell if that's a yes."
CONCEDING = "All right, let me try again."
GRANTING = "That's fine by me."
WILLING = "That would work for me"
CHECKING = "Just to be sure"
CLOSING = "Is it a deal?"
TRADING = "I can do that, but I'd need something back."
IMPROVING = "That's close, but I think we can both do better."
IMPOSSIBLE = "That doesn't add up: we can share only whole units, and only what there is."
NOTHING_TO_ACCEPT = "There's no offer on the table yet."
_OFFERS = ("How about {}?", "What if {}?", "Suppose {}?")


def offer(game: Game, takes: Share, earlier: Iterable[Share]) -> str:
    """`earlier` are its offers so far, as what the user takes."""
    made = list(earlier)
    if made[-1:] == [game.rest(takes)]:
        return f"My offer stands: {game.both_ways(takes)}."
    return _OFFERS[len(made) % len(_OFFERS)].format(game.both_ways(takes))


def deal(game: Game, takes: Share) -> str:
    return f"It's a deal: {game.both_ways(takes)}. Thank you!"


def caution(stakes: Stakes | None, user_takes: Share) -> str | None:
    """For a price that would cost the user points. It leaves out their limit, which is secret."""
    if not stakes or (price := user_takes.counts[0]) <= stakes.ceiling:
        return None
    if price > stakes.listing.price:
        return f"That is more than the listed price of ${stakes.listing.price:,}."
    return f"Please check that ${price:,} is within your budget."


def in_part(game: Game, counts: Counts) -> str:
    """A share whose open items go unsaid."""
    if None not in counts:
        return game.in_words(Share(tuple(count or 0 for count in counts)))
    held = zip(game.scenario.issues, counts, strict=True)
    return listed([issue.counted(count) for issue, count in held if count is not None])


def confirming(game: Game, user_takes: Counts) -> str:
    verb = "pay" if game.scenario.is_priced else "get"
    return f"Just to be sure: do you mean that you {verb} {in_part(game, user_takes)}?"


def misheard(game: Game) -> str:
    asked = "What would you pay?" if game.scenario.is_priced else "What would you take?"
    return f"Sorry, I misheard. {asked}"


def asking(scenario: Scenario) -> str:
    return "What would you like to pay?" if scenario.is_priced else "What do you need most?"


def noted(spares: tuple[str, ...]) -> str:
    return f"It's good to know that you can spare {listed(spares)}."


def whole_order(order: Order) -> str:
    return f"I need {order[0]} most, then {', then '.join(order[1:])}."


def rank(order: Order, item: str | None) -> str:
    """Of that item, or else of the last."""
    if item in (None, order[-1]):
        return f"I need {order[-1]} least."
    return f"I could use some {item}, but I need {order[0]} more."


def story(position: Position) -> Cue:
    if stakes := position.stakes:
        title = stakes.listing.title
        return Cue(f"I think the {title} is worth it, because", f"The {title} is worth it.")
    top = position.order[:1]
    lead, fallback = f"I need {top[0]} most, because", f"I need {top[0]} most."
    cues = position.scenario.issue(top[0]).cues
    return Cue(lead, fallback, Intent.DESCRIBE_NEED, top, "you|your|need it", cues, needs=top)


def sympathy(scenario: Scenario, item: str, said: str) -> Cue | str:
    fallback = f"I understand that you need {item}."
    if len(said.split()) < _WORDS_OF_A_REASON and not items_cued(said, scenario):
        return fallback
    lead = f"I can see why you need {item}, since you"
    follows = "|".join(filter(None, [_echoes(said, scenario), scenario.issue(item).cues]))
    return Cue(lead, fallback, None, (item,), "i|we|my|our|me|us|need|but", follows, strict=True)


def small_talk(scenario: Scenario, said: str) -> Cue:
    """A remark must be taken up in its own words, which an answer to a question needn't be."""
    named, is_remark = tuple(one.what for one in items_in(said, scenario)), "?" not in said
    fallback = "I see." if is_remark else "I'm not sure."
    avoids = "need|hello|hi|extra|how|what|but"
    return Cue("", fallback, None, named, avoids, _echoes(said, scenario), is_remark)


def _echoes(said: str, scenario: Scenario) -> str:
    """A pattern for a turn's longer words in any form, but for items and talk of needing them."""
    words = re.findall(r"[a-z]{4,}", item_pattern(scenario).sub("", said.lower()))
    return "|".join(rf"{word[:4]}\w*" for word in words if word not in _COMMON_WORDS.split())
