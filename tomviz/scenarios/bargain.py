"""CraigslistBargain's game: a buyer and a seller, each with a private target price."""

from tomviz.scenarios.scenario import SCENARIOS, Scenario

BARGAIN = Scenario(
    "bargain",
    heading="A buyer and a seller haggle.",
    speakers=("Buyer", "Seller"),
    script_names=("Buyer", "Seller"),
    openers=("Hi! What is your best price?",),
    order=1,
)
SCENARIOS.add(BARGAIN)
