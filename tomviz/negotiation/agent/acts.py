"""What a turn does, apart from its wording. The fields' names are keys of a saved chat."""

from dataclasses import dataclass
from enum import StrEnum

from tomviz.negotiation.scenarios.game import Counts, Share


class Kind(StrEnum):
    OFFER = "offer"
    ACCEPT = "accept"
    REFUSE = "refuse"
    ASK = "ask"
    TELL = "tell"
    GREET = "greet"
    CHAT = "chat"
    LEAVE = "leave"
    CONFIRM = "confirm"
    """The agent asks whether it heard an offer rightly."""
    IMPOSSIBLE = "impossible"
    """An offer of more than there is."""


class Topic(StrEnum):
    """What a question is about."""

    MOST = "most"
    LEAST = "least"
    ORDER = "order"
    ITEM = "item"
    WHY = "why"
    OFFER = "offer"
    OTHER = "other"


@dataclass(frozen=True)
class Act:
    """`takes` is what the speaker would get. Any kind of act may also ask, or tell of needs.

    `about` is the item that a question names. `needs` and `spares` are items that the speaker says
    they want much, and little. The agent asks about an offer or an acceptance that isn't `sure`.
    """

    kind: Kind
    takes: Counts | None = None
    sure: bool = True
    asks: Topic | None = None
    about: str | None = None
    needs: tuple[str, ...] = ()
    spares: tuple[str, ...] = ()
    rude: bool = False

    @property
    def share(self) -> Share | None:
        """What the speaker would get, if nothing is left open."""
        counts = tuple(count for count in self.takes or () if count is not None)
        return Share(counts) if counts and counts == self.takes else None

    @property
    def is_closing(self) -> bool:
        """Whether it is an offer that the agent has put as the question "Is it a deal?"."""
        return self.kind is Kind.OFFER and self.asks is Topic.OFFER

    def filled_from(self, table: Counts) -> Counts:
        """With what it leaves open staying as it is on the table."""
        pairs = zip(self.takes or table, table, strict=True)
        return tuple(before if said is None else said for said, before in pairs)
