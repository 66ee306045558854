"""What a user may say that their last turn meant, when the agent took it otherwise."""

from dataclasses import replace

from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.exchanges import Act, Kind, Talk


def meanings(chat: Negotiation, last: Talk) -> dict[str, Act]:
    """Each in the user's words. They may also have meant any offer."""
    heard = replace(last.heard or Act(Kind.CHAT), takes=None, sure=True, rude=False)
    kinds = {"I accepted": Kind.ACCEPT, "I refused": Kind.REFUSE} if chat.undone().offers else {}
    kinds["I made no offer"] = Kind.CHAT
    needs = {f"I need {item}": Act(Kind.TELL, needs=(item,)) for item in chat.scenario.items}
    return {words: replace(heard, kind=kind) for words, kind in kinds.items()} | needs
