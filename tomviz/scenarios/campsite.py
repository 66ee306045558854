"""CaSiNo's game: three packages of each item to share out, worth points by private priority."""

from tomviz.scenarios.scenario import SCENARIOS, Issue, Payoffs, Scenario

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
