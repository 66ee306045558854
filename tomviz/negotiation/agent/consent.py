"""The only words that can close a deal: a turn that is a plain yes from end to end.

The model can be sure of a yes and still be wrong, as it is of "I accept that you have needs".
Here one word or mark that isn't listed makes a turn doubtful, and the agent asks about it.
"""

import re

from tomviz.negotiation.agent.script import sentences_of

_GAP = r"(?:[\s,;!\N{EM DASH}\N{THUMBS UP SIGN}\N{HANDSHAKE}-]|\.(?!\.)|:\)|$)+"
_OK = r"ok|okay|al(?:l ?)?right"
_YES = r"yes|yeah|yep|yup|ya|sure(?: thing)?|ok|okay|fine|absolutely"
_CONFIRMING = (
    rf"{_OK}|y|correct|exactly|perfect|definitely|of course|confirm(?:ed)?|i (?:do|agree)"
    r"|i(?:'?m| am) sure|it is|that'?s (?:right|correct)"
)
_PRAISE = r"perfect|great|good|cool|that'?s fair"
_OFFER = r"(?:it|that|(?:your|the|that|this) (?:offer|deal|split|price))"
_AGREEING = (
    r"(?:done |(?:it'?s|it is|we have|you have|you'?(?:ve)? got(?: yourself)?) a )?deal"
    rf"|agreed|accepted|sold|(?:i |we )?accept(?: {_OFFER})?|(?:i'?ll|i will|we'?ll) take {_OFFER}"
    rf"|let'?s (?:do|go with) {_OFFER}|that works(?: for (?:me|us))?|works for (?:me|us)"
    r"|(?:that )?sounds good(?: to me)?|(?:that'?s )?fine (?:by|with) me|i can live with that"
)
_COURTESY = r"(?:thanks|thank you)(?: (?:so|very) much)?|cheers|please|then|no complaints(?: here)?"


def _whole_turn(*parts: tuple[str, str]) -> re.Pattern[str]:
    """Each part is some phrases and how often they come."""
    return re.compile("".join(f"(?:(?:{own}){_GAP}){times}" for own, times in parts))


_RESERVATION = re.compile(
    r"[?\d]|\b(?:if|but|not?|never|unless|provided|once|when|only|maybe|kidding|joking|wait)\b|n't"
    r"|\.\.|…",
    re.IGNORECASE,
)
_NAMES_IT = re.compile("deal|accept", re.IGNORECASE)
_THANKS = (_COURTESY, "{0,2}")
_AGREEMENT = _whole_turn(
    (f"{_YES}|{_OK}", "?"), (f"(?:{_PRAISE})(?=[,.!])|then", "?"), (_AGREEING, "{1,2}"), _THANKS
)
_ANSWER = _whole_turn((_OK, "?"), (_YES, ""), _THANKS)
_CONFIRMATION = _whole_turn((_YES, "?"), (_CONFIRMING, ""), _THANKS)


def is_plain_yes(said: str, to: str, confirms: bool = False) -> bool:
    """Whether `said` plainly takes the offer with which the reply `to` ends.

    A bare "yes" does so only if the offer was put as a question. If the reply asked something
    else as well, it takes the word "deal" or "accept". A few more will do for one who `confirms`,
    and they may add sentences that hold nothing back: after any yes, or before one with that word.
    """
    sentences = sentences_of(said) if confirms else []
    alone = (
        own
        for at, own in enumerate(sentences)
        if (not at or _NAMES_IT.search(own))
        and not _RESERVATION.search(" ".join(sentences[:at] + sentences[at + 1 :]))
    )
    return any(_is_yes(own, to, confirms) for own in (said, *alone))


def _is_yes(said: str, to: str, confirms: bool) -> bool:
    if "?" in to[:-1] and not _NAMES_IT.search(said):
        return False
    wordings = [_AGREEMENT, *[_ANSWER] * to.endswith("?"), *[_CONFIRMATION] * confirms]
    return any(wording.fullmatch(said.lower()) for wording in wordings)
