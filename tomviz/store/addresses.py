"""Where a link to one of the earlier sixteen pages leads among today's six.

The server asks before it has imported pandas, so this stands apart from the other migrations.
"""

from collections.abc import Mapping

_PARTS = ("findings", "layers", "compare", "tournament", "judge", "benchmarks", "run", "share")
MOVED: dict[str, tuple[str, dict[str, str]]] = {
    **{name: ("results", {"part": name}) for name in _PARTS},
    "negotiations": ("negotiation", {}),
    "stories": ("story", {"show": "rewrite", "own_source": "pick"}),
    "own": ("story", {"show": "rewrite"}),
    "beliefs": ("story", {"show": "beliefs", "own_source": "pick"}),
    "trace": ("story", {"show": "where", "own_source": "pick"}),
    "tune": ("story", {"show": "flip", "own_source": "pick"}),
}
"""Each earlier page's place, and the choices that show it there."""


def address(page: str, stored: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    new, showing = MOVED.get(page, (page, {}))
    choices, model = {**stored, **showing}, stored.get("model", "")
    is_taught = "+" in model
    if page == "tune" and choices.pop("edit", "switch" * is_taught) == "switch":
        choices |= {"show": "switch", "twin": "taught" if is_taught else "stock"}
    if page == "trace" and model and not is_taught:
        choices["twin"] = "stock"
    if page == "own":
        choices.setdefault("own_source", "write")
    if page == "findings" and stored.keys() & {"stories", "study"}:
        choices["part"] = "layers"
    if page == "compare" and "test" in stored and "studies" not in stored:
        choices["part"] = "accuracy"
    if page == "benchmarks":
        choices.setdefault("table", "2")
    return new, choices
