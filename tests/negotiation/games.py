"""The deals that the tests play, and hearing a turn that is its own label."""

from tests.scripted_ears import label_of
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.hearing import Standing, act_of
from tomviz.negotiation.agent.script import Scene
from tomviz.negotiation.scenarios.builtin import BARGAIN, CAMPSITE
from tomviz.negotiation.scenarios.game import Game

SEED = next(
    seed
    for seed in range(999)
    if Game(CAMPSITE).deal_priorities(seed) == (CAMPSITE.items[::-1], CAMPSITE.items)
)
"""The user needs firewood most and food least, and the agent the other way round."""

HAGGLE = next(
    chat
    for chat in (Negotiation(seed, scenario=BARGAIN) for seed in range(999))
    if (chat.stakes.listing.price, chat.stakes.ceiling) == (250, 205)
)
"""The seller's first price is above the buyer's limit."""


def heard(label, scenario=CAMPSITE, standing=None, last=""):
    listing = HAGGLE.stakes.listing if scenario.is_priced else None
    return act_of(label_of(label), Scene(scenario, listing, last, label), standing or Standing())


def as_label(counts, scenario):
    return " ".join(f"{count} {item}" for count, item in zip(counts, scenario.items, strict=True))
