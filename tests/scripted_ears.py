"""Stand-ins for the methods of Ears. A turn is its own label, such as "me 2 water, you rest".

"deal (60%)" is heard with that confidence, and words that are no label are small talk.
"""

import re

from tomviz.negotiation.agent.ears import Ears
from tomviz.negotiation.agent.hearing import Label
from tomviz.negotiation.teaching.result import Negotiator
from tomviz.store.catalogue import ranked

_LABELS = {
    "make me an offer": "ask offer",
    "what matters most to you?": "ask most",
    "deal!": "deal",
}


def label_of(said):
    text, percent = re.fullmatch(r"(.*?)(?: \((\d+)%\))?", said.lower()).groups()
    return Label(_LABELS.get(text, text), int(percent or 100) / 100)


def without_confidence(check):
    """A turn's confidence is no part of its words."""
    return lambda said, *rest: check(re.sub(r" \(\d+%\)$", "", said), *rest)


def labels(_ears, scenes):
    return [label_of(scene.said) for scene in scenes]


def of(client, results=None, lend=None):
    """Always the client's own model, taught or not."""
    taught = ranked(Negotiator, client.ready.model, among=results) if client else []
    return Ears(lambda: client, taught[0].weights if taught else None)
