"""CraigslistBargain's game: a buyer and a seller, each with a private target price."""

from tomviz.scenarios.scenario import SCENARIOS, Listing, Scenario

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
