"""A dialogue as the model reads and continues it: a heading, and a line for each turn.

A plain script needs no chat template, and small models play a camper far better in one. Real names
stay out, so that a reading can't depend on them.
"""

from collections.abc import Iterable

from tomviz.data.dialogues import Scene, Turn

_HEADINGS = {
    Scene.CAMPSITE: "Two campers split 3 food, 3 water and 3 firewood.",
    Scene.BARGAIN: "A buyer and a seller haggle.",
}
_NAMES = {Scene.CAMPSITE: ("A", "B"), Scene.BARGAIN: ("Buyer", "Seller")}


def lines(turns: Iterable[Turn], scene: Scene = Scene.CAMPSITE) -> tuple[str, ...]:
    """Line 0 is the heading, and line i + 1 is turn i."""
    said = (f"{cue(turn.speaker, scene)} {turn.text}\n" for turn in turns)
    return (f"{_HEADINGS[scene]}\n", *said)


def cue(speaker: int, scene: Scene = Scene.CAMPSITE) -> str:
    """What a speaker's line starts with."""
    return f"{name(speaker, scene)}:"


def name(speaker: int, scene: Scene = Scene.CAMPSITE) -> str:
    return _NAMES[scene][speaker]
