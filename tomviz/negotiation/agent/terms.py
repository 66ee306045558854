"""The arithmetic of an offer: from who gets what, as the model heard it, to the speaker's share."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from tomviz.negotiation.agent.exchanges import Act, Kind
from tomviz.negotiation.scenarios.game import MAX_PRICE, Counts
from tomviz.negotiation.scenarios.scenario import Scenario, items_in

OWNERS = ("me", "you", "who")
_AMOUNT = r"(?:more )?(?:\d{1,9}|all|half) "
_PAYS = re.compile(r"(less |more )?(\d{1,9})|less (\d{1,3})%|middle")

Clause = tuple[str, str]
"""Its first word, and the rest."""


@dataclass(frozen=True)
class _Claim:
    """`item` is an index, "each", "rest" or None if unknown. `more` counts from the table."""

    mine: bool
    item: int | str | None
    amount: str
    more: bool = False


def item_named(name: str, scenario: Scenario) -> str | None:
    """The model mostly spells it as the heading does."""
    named = [mention.what for mention in items_in(name, scenario)]
    return next(iter(named or get_close_matches(name, scenario.items)), None)


def share_in(clauses: Sequence[Clause], scenario: Scenario, table: Counts | None) -> Act | None:
    """`table` is what the speaker gets under the standing offer."""
    made = [*_claims_in(clauses, scenario)]
    if not (claims := _spelled_out(made, len(scenario.items))):
        return None
    units = [issue.units for issue in scenario.issues]
    said: dict[tuple[int, bool], float] = {}
    for item, claim in claims:
        whole, before = units[item], table[item] if table else None
        count = {"all": whole, "half": whole / 2}.get(claim.amount) or int(claim.amount)
        if claim.more and before is not None:
            count += before if claim.mine else whole - before
        said[item, claim.mine] = count
    left = [
        whole - said.get((at, True), 0) - said.get((at, False), 0) for at, whole in enumerate(units)
    ]
    if min(left) < 0 or any(count % 1 for count in said.values()):
        return Act(Kind.IMPOSSIBLE)
    takes = _unlisted(claims, said, units)
    takes |= {item: int(n if mine else units[item] - n) for (item, mine), n in said.items()}
    leaves_some = any(left[item] and (item, not mine) in said for item, mine in said)
    is_sure = not (leaves_some or "who" in dict(clauses) or any(own.item is None for own in made))
    return Act(Kind.OFFER, tuple(map(takes.get, range(len(units)))), is_sure)


def price_in(clauses: Sequence[Clause], asked: int | None, bid: int | None) -> Act | None:
    """`asked` is the seller's price, and `bid` the buyer's last."""
    if not (found := _PAYS.fullmatch(dict(clauses).get("pay", ""))):
        return None
    if found[1] is None and found[2]:
        price = int(found[2])
    elif found[1] == "less " and asked:
        price = asked - int(found[2])
    elif found[3] and asked:
        price = round(asked * (1 - int(found[3]) / 100))
    elif found[1] == "more " and bid:
        price = bid + int(found[2])
    elif found[0] == "middle" and asked and bid:
        price = (asked + bid) // 2
    else:
        return None
    return Act(Kind.OFFER, (price,)) if 0 < price <= MAX_PRICE else Act(Kind.IMPOSSIBLE)


def _claims_in(clauses: Sequence[Clause], scenario: Scenario) -> Iterator[_Claim]:
    names = "|".join(sorted(scenario.items, key=len, reverse=True))
    amounts = rf"({_AMOUNT})({names}|.+?)(?= {_AMOUNT}| rest$|$)|rest$"
    for owner, listed in (clause for clause in clauses if clause[0] in OWNERS):
        for lead, name in re.findall(amounts, listed):
            *more, amount = lead.split() or ["all"]
            if name in ("", "each"):
                yield _Claim(owner != "you", name or "rest", amount, bool(more))
            else:
                at = scenario.items.index(item) if (item := item_named(name, scenario)) else None
                yield _Claim(owner != "you", at, amount, bool(more))


def _spelled_out(claims: Sequence[_Claim], items: int) -> list[tuple[int, _Claim]]:
    """ "Each" is every item that isn't named, and "the rest" whatever is still open after that."""
    spelled = [(claim.item, claim) for claim in claims if isinstance(claim.item, int)]
    for word in ("each", "rest"):
        still_open = [item for item in range(items) if item not in dict(spelled)]
        spelled += [(item, own) for own in claims if own.item == word for item in still_open]
    return spelled


def _unlisted(
    claims: Sequence[tuple[int, _Claim]], said: dict[tuple[int, bool], float], units: Sequence[int]
) -> dict[int, int]:
    """A list of about half of everything is all that its owner gets."""
    for mine in () if any(claim.more for _, claim in claims) else (True, False):
        listed = {item: count for (item, own), count in said.items() if own == mine}
        is_alone = all(item in listed for item, _ in said)
        if is_alone and len(listed) > 1 and 2 * sum(listed.values()) >= sum(units) - 1:
            return {item: 0 if mine else whole for item, whole in enumerate(units)}
    return {}
