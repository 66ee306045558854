"""Choosing how to steer the agent in its next turn from what it has read of the user.

The choices are a handful of rules, so that each comes with its reason.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from tomviz.data.dialogues import Intent
from tomviz.scenarios.scenario import Order
from tomviz.steering.settings import SteeringSettings


@dataclass(frozen=True)
class Plan:
    """`reason` is None when the user chose the settings."""

    dials: SteeringSettings
    reason: str | None = None


def plan(
    own: Order,
    belief: str | None,
    heard: Collection[Intent],
    earlier: Sequence[SteeringSettings],
    strength: float,
) -> Plan:
    """`belief` is the user's top item if it is known, and `heard` their last turn's intents."""
    used = {intent for settings in earlier for intent in settings.intents}
    last = earlier[-1].intents if earlier else {}

    def choose(reason: str, *intents: Intent, wanting: bool = False, about: bool = False) -> Plan:
        desire, believed = own[0] if wanting else None, belief if about else None
        settings = SteeringSettings(desire, believed, dict.fromkeys(intents, 1.0), strength)
        return Plan(settings, reason)

    if Intent.DISCOVER_PREFERENCE in heard and Intent.DESCRIBE_NEED not in used:
        return choose("You asked what it needs, so it says.", Intent.DESCRIBE_NEED, wanting=True)
    if Intent.UNDERMINE_REQUIREMENTS in heard and Intent.DESCRIBE_NEED not in last:
        reason = "You doubted its need, so it explains."
        return choose(reason, Intent.DESCRIBE_NEED, wanting=True)
    if belief is None:
        if Intent.DISCOVER_PREFERENCE not in last:
            reason = "You haven't revealed what you need most, so it asks."
            return choose(reason, Intent.DISCOVER_PREFERENCE)
        reason = "It still can't tell what you need most, so it speaks for itself."
        return choose(reason, Intent.DESCRIBE_NEED, wanting=True)
    believes = f"It believes you need {belief} most"
    is_moved = Intent.DESCRIBE_NEED in heard and Intent.SHOW_EMPATHY not in used
    if Intent.DESCRIBE_NEED not in used:
        if is_moved:
            reason = f"{believes}, so it sympathises, and then makes its own case."
            return choose(reason, Intent.SHOW_EMPATHY, Intent.DESCRIBE_NEED, wanting=True)
        reason = f"{believes}, and it hasn't yet made its own case."
        return choose(reason, Intent.DESCRIBE_NEED, wanting=True)
    if is_moved:
        reason = f"{believes}, and you said why, so it sympathises."
        return choose(reason, Intent.SHOW_EMPATHY)
    if Intent.PROMOTE_COORDINATION not in used or Intent.CALLOUT_FAIRNESS in heard:
        reason = f"{believes}, and it looks for a trade."
        if belief == own[0]:
            return choose(reason, Intent.PROMOTE_COORDINATION, Intent.DESCRIBE_NEED, wanting=True)
        # Steered toward its own desire too, a small model tends to offer that item instead.
        return choose(reason, Intent.PROMOTE_COORDINATION, about=True)
    if Intent.BUILD_RAPPORT in heard:
        return choose("You are being friendly, so it is too.", Intent.BUILD_RAPPORT)
    reason = f"{believes}, and a trade is on the table, so it holds to its own terms."
    return choose(reason, Intent.NO_INTENTION, Intent.DESCRIBE_NEED, wanting=True)
