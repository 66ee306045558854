"""Deal or No Deal's game (Lewis et al. 2017): two people share out books, hats and balls."""

from dataclasses import replace

from tomviz.scenarios.definitions import defined
from tomviz.scenarios.scenario import SCENARIOS

# Each published dialogue has counts of its own, so the heading names none.
DEAL_OR_NO_DEAL = replace(
    defined('name = "deal-or-no-deal"\nissues = { books = 3, hats = 2, balls = 2 }'),
    heading="Two people split some books, hats and balls.",
    definition="",
    order=2,
)
SCENARIOS.add(DEAL_OR_NO_DEAL)
