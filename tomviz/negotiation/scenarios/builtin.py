"""The games of CaSiNo, CraigslistBargain and Deal or No Deal (Lewis et al. 2017)."""

from dataclasses import replace

from tomviz.negotiation.scenarios.definitions import defined
from tomviz.negotiation.scenarios.scenario import SCENARIOS, Issue, Listing, Payoffs, Scenario

CAMPSITE = Scenario(
    "campsite",
    heading="Two campers split 3 food, 3 water and 3 firewood.",
    issues=(
        Issue("food", 3, "🥪", cues=r"hung\w+|starv\w+|eat\w*|feed\w*|meals?|snacks?|appetites?"),
        Issue("water", 3, "💧", "h2o", r"thirst\w*|\w*hydrat\w+|drink\w*|desert|sweat\w*"),
        Issue(
            "firewood",
            3,
            "🔥",
            "fire ?-?woods?|woods?",
            r"cold\w*|freez\w+|warm\w*|chill\w*|\w*fires?",
        ),
    ),
    payoffs=Payoffs(worth=(5, 4, 3), walk_away=5, demands=(21, 20, 19, 18)),  # half of all is 18
    role="camper",
    unit="package",
    unit_aliases=r"pack\w*|pkgs?|bundles?|fire",  # as in "2 fire wood"
    speakers=("Camper 1", "Camper 2"),
    needs={"thirsty": "water", "hungry": "food", "freezing": "firewood"},
    openers=("Hi! What do you need most?", "We get so cold at night.", "I don't need any food."),
    pleas=(
        "Hi! We get so cold at night. What do you need?",
        "Hello! We hike all day and get very thirsty.",
        "Hi! I have five hungry children to feed.",
    ),
    order=0,
)
SCENARIOS.add(CAMPSITE)


BARGAIN = Scenario(
    "bargain",
    heading="A buyer and a seller haggle.",
    speakers=("Buyer", "Seller"),
    script_names=("Buyer", "Seller"),
    openers=("Hi! What is your best price?", "Is it still available?"),
    order=1,
    listings=(
        Listing("road bike", 400),
        Listing("oak dining table", 250),
        Listing("leather sofa", 600),
        Listing("record player", 120),
        Listing("used phone", 200),
        Listing("old pickup truck", 4500),
    ),
)
SCENARIOS.add(BARGAIN)


# Each published dialogue has counts of its own, so the heading names none.
DEAL_OR_NO_DEAL = replace(
    defined('name = "deal-or-no-deal"\nissues = { books = 3, hats = 2, balls = 2 }'),
    heading="Two people split some books, hats and balls.",
    definition="",
    order=2,
)
SCENARIOS.add(DEAL_OR_NO_DEAL)


PUBLISHED = (CAMPSITE, BARGAIN)
"""Those that the published datasets are about, which no command needs to be told."""

DEFAULT_SCENARIO = CAMPSITE
"""The scenario of whatever names none: a command, a transcript or a saved chat."""
