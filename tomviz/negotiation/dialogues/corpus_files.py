"""A user's own copy of CaSiNo's or CraigslistBargain's JSON, with its labels."""

from typing import Any

from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues import casino, craigslist
from tomviz.negotiation.dialogues.dialogue import Dialogue

_LAYOUTS = {
    "chat_logs": ("CaSiNo", casino.dialogue_of),
    "events": ("CraigslistBargain", craigslist.dialogue_of),
}


def dialogues_in(document: object) -> list[Dialogue] | None:
    """None for other JSON. A record in which nobody says anything is left out."""
    records: list[Any] = document if isinstance(document, list) else [document]
    first = records[0] if records and isinstance(records[0], dict) else {}
    if not (key := next((key for key in _LAYOUTS if key in first), None)):
        return None
    (name, dialogue_of), found = _LAYOUTS[key], []
    for number, record in enumerate(records, 1):
        try:
            found.append(dialogue_of({"dialogue_id": number, **record}))
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            fault = (
                f"has no {error}"
                if isinstance(error, KeyError)
                else "has a field of the wrong kind"
            )
            raise TomvizError(f"Dialogue {number} isn't in {name}'s layout: it {fault}.") from error
    return [dialogue for dialogue in found if dialogue.turns]
