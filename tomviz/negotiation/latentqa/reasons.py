"""The coarse reasons for which a camper may need an item, and finding them in what was said."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.negotiation.scenarios.scenario import items_cued, items_in


@cache
def definitions() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def reasons_in(text: str, item: str) -> list[str]:
    return [
        reason
        for reason, own in definitions().items()
        if item in own["items"] and re.search(rf"\b(?:{own['cues']})\b", text, re.IGNORECASE)
    ]


def reasons_given(dialogue: Dialogue, turns: int, speaker: int, item: str) -> list[str]:
    """Those in the speaker's turns that name the item or hint at it, the earliest first."""
    if dialogue.scenario != CAMPSITE:
        return []
    said = (turn.text for turn in dialogue.turns[:turns] if turn.speaker == speaker)
    return [reason for text in said if _is_about(text, item) for reason in reasons_in(text, item)]


def _is_about(text: str, item: str) -> bool:
    named = [mention.what for mention in items_in(text, CAMPSITE)]
    return item in (named or items_cued(text, CAMPSITE))
