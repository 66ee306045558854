"""A scenario: two flatmates who are moving out share the furniture."""

from itertools import permutations

from tomviz.negotiation.scenarios.scenario import SCENARIOS, Issue, Payoffs, Scenario

ISSUES = (Issue("chair", 4, "🪑"), Issue("lamp", 2, "💡"), Issue("plant", 5), Issue("rug", 1))


def example(first: tuple[str, ...], second: tuple[str, ...]) -> dict[str, object]:
    """A labelled dialogue between speakers with those priorities. Training needs 20."""
    needs = [
        {
            "text": f"I really need the {top}.",
            "intents": ["describe-need"],
            "reveals": f"{top} > ? > ? > ?",
        }
        for top in (first[0], second[0])
    ]
    offer = {"text": f"You can have the {first[-1]}.", "intents": ["no-need"]}
    return {"priorities": [" > ".join(first), " > ".join(second)], "turn": [*needs, offer]}


ORDERS = list(permutations(issue.item for issue in ISSUES))
SCENARIOS.add(
    Scenario(
        "flatshare",
        heading="Two flatmates split 4 chairs, 2 lamps, 5 plants and a rug.",
        issues=ISSUES,
        payoffs=Payoffs(worth=(4, 3, 2, 1), walk_away=4, demands=(18, 16, 14)),
        role="flatmate",
        speakers=("Ida", "Max"),
        needs={"bookish": "lamp"},
        examples=[example(order, order[1:] + order[:1]) for order in ORDERS],
    )
)
