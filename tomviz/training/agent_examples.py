"""Turning human dialogues into training examples: which vectors are on during each turn."""

import numpy as np

from tomviz.backends.protocol import AgentExample
from tomviz.data.dialogues import Dialogue
from tomviz.scenarios.mentions import items_in

# How often a turn keeps (its item labels, its intent labels). The agent has to learn to speak with
# none, as the plain agent does, and with either kind alone.
_KEPT = {(True, True): 0.4, (True, False): 0.2, (False, True): 0.15, (False, False): 0.25}


def example_of(dialogue: Dialogue, intents: np.ndarray, draws: np.random.Generator) -> AgentExample:
    """`intents` is [turns, intents]. The labels' columns are in the order of `labels_of`."""
    kept = draws.choice(np.array(list(_KEPT)), len(intents), p=list(_KEPT.values()))
    labels = np.hstack([_item_labels(dialogue) * kept[:, :1], intents * kept[:, 1:]])
    lines = dialogue.scenario.script(dialogue.turns)
    starts = (dialogue.scenario.line_start(turn.speaker) for turn in dialogue.turns)
    unspoken = (len(lines[0]), *map(len, starts))
    return AgentExample(lines, unspoken, np.pad(labels, ((1, 0), (0, 0))).astype(np.float32))


def _item_labels(dialogue: Dialogue) -> np.ndarray:
    """[turns, 2 × items]: the speaker's top item and the other's, in the turns that act on them.

    Most turns show neither. A vector that was on in those too would learn that it rarely matters.
    """
    assert dialogue.priorities
    heard: tuple[set[str], set[str]] = (set(), set())
    rows, items = [], dialogue.scenario.items
    for turn in dialogue.turns:
        own, theirs = (dialogue.priorities[side][0] for side in (turn.speaker, 1 - turn.speaker))
        named = [mention.what for mention in items_in(turn.text, dialogue.scenario)]
        believes = theirs in named and theirs in heard[turn.speaker]
        others = [item for item in named if item == own or not (believes and item == theirs)]
        desires = others[:1] == [own]
        rows.append(
            [*(desires and i == own for i in items), *(believes and i == theirs for i in items)]
        )
        heard[1 - turn.speaker].update(named)
    return np.array(rows)
