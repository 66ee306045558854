"""How often the offer tracked from CaSiNo's talk alone is the deal that the people then submitted.

Run it as `python benchmarks/offer_tracking.py [train|valid|test]`. It needs no model.
"""

import sys

from tomviz.core.intervals import rate
from tomviz.negotiation.agent.hearing.offers import track
from tomviz.negotiation.dialogues.dialogue import Split
from tomviz.negotiation.dialogues.sources import load_dialogues


def main(split: Split) -> None:
    dealt = [one for one in load_dialogues("casino") if one.split is split and one.deal]
    tracked = [track(one) for one in dealt]
    right = [own.share == one.deal for own, one in zip(tracked, dealt, strict=True)]
    print(f"Equal to the deal: {rate(right)}")
    print(f"It claims to be sure: {rate([own.sure for own in tracked])}")
    sure = [is_right for is_right, own in zip(right, tracked, strict=True) if own.sure]
    print(f"Equal to the deal, when sure: {rate(sure)}")


if __name__ == "__main__":
    main(Split(sys.argv[1]) if sys.argv[1:] else Split.TEST)
