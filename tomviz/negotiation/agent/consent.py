"""Checks on the model, which can be sure of a yes and still be wrong.

Look-alikes such as "Great deal." and "I understand the offer" fool even the larger speaker, so
none is taken at its word alone. The agent asks about a yes that fails here.
"""

import re

from tomviz.negotiation.agent.script import sentences_of
from tomviz.negotiation.scenarios.scenario import Scenario, items_in

_GAP = r"(?:[\s,;!\N{EM DASH}\N{THUMBS UP SIGN}\N{HANDSHAKE}-]|\.(?!\.)|:\)|$)+"
_OK = r"ok|okay|al(?:l ?)?right"
_YES = r"ye+s+|yeah|yep|yup|ya|sure(?: thing)?|ok|okay|fine|absolutely"
_CONFIRMING = (
    rf"{_OK}|y|correct|exactly|perfect|definitely|of course|confirm(?:ed)?|i (?:do|agree)"
    r"|i(?:'?m| am) sure|it is|that'?s (?:right|correct)"
)
_PRAISE = r"perfect|great|good|cool|that'?s fair"
_OFFER = r"(?:it|that|(?:your|the|that|this) (?:offer|deal|split|price))"
_CLOSING = (
    r"(?:done |(?:it'?s|it is|that'?s|we have|you(?: have|'?(?:ve)? got)(?: yourself)?) a )?deal"
    rf"|agreed|accepted|sold|(?:i |we |(?:i'?m )?(?:happy|glad) to )?accept(?: {_OFFER})?"
    rf"|(?:i'?ll|i will|we'?ll) take {_OFFER}|let'?s (?:do|go with) {_OFFER}|count me in"
    r"|that works(?: for (?:me|us))?|works for (?:me|us)|i can live with that"
)
_AGREEING = rf"{_CLOSING}|(?:that )?sounds good(?: to me)?|(?:that'?s )?fine (?:by|with) me"
_COURTESY = r"(?:thanks|thank you)(?: (?:so|very) much)?|cheers|please|then|no complaints(?: here)?"


def _in_turn(*parts: tuple[str, str]) -> re.Pattern[str]:
    """Each part is some phrases and how often they come."""
    return re.compile("".join(f"(?:(?:{own}){_GAP}){times}" for own, times in parts))


_CONDITION = re.compile(
    r"\b(?:(?<!sorry )if|but|unless|provided|providing|assuming|long as|subject to|condition"
    r"|pending|once|later|maybe|probably|kidding|joking|jk|psych|sike)\b"
    r"|[?\"“…\N{FACE WITH ROLLING EYES}]|\.\."
)
_DOUBT = re.compile(
    r"\b(?:no(?! (?:complaints|problem|worries))|(?<!why )not|nah|nope|never|hardly|when|after|only"
    r"|(?<!can't )(?<!cant )wait|actually|would|said|says?)\b|n't(?! wait)"
)
_NUMBER = re.compile(
    r"\d+|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|dozen|hundred|thousand|grand|half|double|twice"
    r"|extra|another|more|less|off|plus|minus)\b"
)
_CLAUSE_END = re.compile(r"[,.!;] +| [-\N{EM DASH}] ")
_NAMES_IT = re.compile("deal|accept")
_THANKS = (_COURTESY, "{0,2}")
_AGREEMENT = _in_turn(
    (f"{_YES}|{_OK}", "?"), (f"(?:{_PRAISE})(?=[,.!])|then", "?"), (_AGREEING, "{1,2}"), _THANKS
)
_CLOSE = _in_turn((f"{_YES}|{_OK}|ugh|haha|lol|whatever", "{0,3}"), (_CLOSING, ""), _THANKS)
_ANSWER = _in_turn((_OK, "?"), (_YES, ""), _THANKS)
_CONFIRMATION = _in_turn((_YES, "?"), (_CONFIRMING, ""), _THANKS)


def has_other_terms(said: str, heard: str, scenario: Scenario) -> bool:
    """Whether the turn names an item or a number that isn't in what the model `heard`."""

    def terms(text: str) -> set[str]:
        items = (one.what for one in items_in(text, scenario))
        return {*items, *_NUMBER.findall(text.lower().replace(",", ""))}

    return not terms(said) <= terms(heard)


def is_consent(said: str, to: str, confirms: bool, trusted: bool) -> bool:
    """Whether `said`, which the model heard as a yes, takes the offer with which `to` ends.

    The whole turn must be a plain yes, and answer the reply's only question. If the model is
    `trusted`, or one who `confirms` names the deal, a clause will do among words that hold nothing
    back.
    """
    said = said.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    names_it = bool(_NAMES_IT.search(said))
    if _CONDITION.search(said) or ("?" in to[:-1] and not names_it):
        return False
    wordings = [_AGREEMENT, *[_ANSWER] * to.endswith("?"), *[_CONFIRMATION] * confirms]
    if any(wording.fullmatch(said) for wording in wordings):
        return True
    if not (trusted or (confirms and names_it)) or _DOUBT.search(said):
        return False
    opens_with_yes = confirms and any(own.fullmatch(sentences_of(said)[0]) for own in wordings)
    return opens_with_yes or any(map(_CLOSE.fullmatch, _CLAUSE_END.split(said)))
