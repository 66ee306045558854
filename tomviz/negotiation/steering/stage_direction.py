"""Steering by a stage direction in the script, which leaves the activations alone."""

from dataclasses import replace

from tomviz.engine.protocol import Branch
from tomviz.negotiation.steering.method import METHODS, SteeringMethod
from tomviz.negotiation.steering.settings import INTENT_PHRASES, SteeringSettings
from tomviz.negotiation.steering.speaker import Speaker
from tomviz.negotiation.steering.vectors import RANDOM_DIRECTION


def add_instruction(plain: Branch, settings: SteeringSettings, _speaker: Speaker) -> Branch:
    *said, line_start = plain.lines
    aims = [f"needs {settings.desire} most and will ask for it"] if settings.desire else []
    aims += [f"thinks the other needs {settings.belief} most"] if settings.belief else []
    aims += [f"will {INTENT_PHRASES[i]}" for i, level in settings.intents.items() if level]
    instruction = f"({line_start.partition(':')[0]} {' and '.join(aims)}.)\n"
    return replace(plain, lines=(*said, instruction, line_start)) if aims else plain


PROMPTING = SteeringMethod(
    "prompted",
    "Prompting",
    "prompting",
    add_instruction,
    control=RANDOM_DIRECTION,
    has_strength=False,
    about="Prompting adds the dials to the script as words, and pushes on nothing.",
    order=2,
)
METHODS.add(PROMPTING)
