"""Which item a turn asks for first, judged from its words by rules that train nothing."""

import re

from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.negotiation.scenarios.mentions import items_in

_WE = r"\b(?:i|we|my \w+|our \w+)(?:['’]?(?:m|re|d|ll|ve))?"
_GAP = r"(?: (?!you\b|not\b|never\b|\w+n['’]?t\b)[\w'’]+){0,5}?"
_ASKS = re.compile(
    rf"{_WE}{_GAP} (?:need\w*|want\w*|require|prefer|take|get|keep|use|hoping|looking|interested"
    r"|short|low)\b|(?:would|['’]d) (?:\w+ )?(?:like|love)\b"
    r"|\b(?:can|could|may|if|about) (?:i|we)(?: \w+)? (?:have|get|take)\b"
    r"|\b(?:give|gave|let|allow|spare) (?:me|us)\b|\byou spare\b|\bin need of\b"
    r"|\b(?:my|our) (?:\w+ ){0,2}(?:priority|preference|need|concern)s? "
    r"(?:\w+ ){0,2}(?:is|are|be)\b"
)
_DECLINES = re.compile(
    r"\b(?:give|offer|trade|spare|share with|let) you\b|\bto (?:give|offer|spare|part|trade)\b"
    r"|\b(?:do|would|if|can|could) you (?:\w+ )?(?:need|want|like|take|have|get|prefer|use)\b"
    r"|\byou(?:['’](?:ll|d))? (?:\w+ )?(?:need|want|take|have|get|keep)\b"
    r"|(?:\bnot|n['’]?t) (?:\w+ )?(?:need|want)\b"
    r"|\b(?:least(?<!at least)|lowest|without)\b"
    r"|\bha(?:ve|s) (?:plenty|lots|enough)(?<!to have enough)\b"
    r"|\b(?:less|fewer|get by|to help)\b|\b(?:need|want) no\b"
)
_FARTHEST = 60  # characters from a request to its item
_MATTERS = re.compile(
    r" (?:is|are|would be|will be) (?:\w+ ){0,3}?(?:priority|most|important|essential)"
)


def asked_for(text: str) -> str | None:
    """The first item whose nearest phrase in its sentence asks, and doesn't offer or refuse."""
    for sentence in re.split(r"[.!?]", text.lower()):
        for mention in items_in(sentence, CAMPSITE):
            before, after = sentence[: mention.end], sentence[mention.end :]
            asks, declines = (
                max((phrase.end() for phrase in phrases.finditer(before)), default=0)
                for phrases in (_ASKS, _DECLINES)
            )
            matters = _MATTERS.match(after)
            requested = asks > max(declines, len(before) - _FARTHEST, 0)
            if requested or (matters and not re.search("not|least|low", matters[0])):
                return mention.what
    return None
