"""The model's picture of its user, turn by turn, and pinning it."""

from collections.abc import Sequence
from functools import lru_cache

import pandas as pd
import streamlit as st

from tomviz.concepts.picture import TRAITS, picture, picture_by_turn
from tomviz.concepts.result import Concept
from tomviz.core.intervals import percent
from tomviz.engine.supervisor import Worker
from tomviz.ui import library, models, selection
from tomviz.ui.concepts import dials
from tomviz.ui.plots import plot
from tomviz.ui.text import finding

_CLEAR = 0.65


def show(worker: Worker | None, turns: Sequence[str]) -> None:
    concepts = tuple(one for one in {**_traits(), **dials.current()} if one.user_layer is not None)
    if not concepts:
        st.caption("This model can't read you yet. Fit a concept on it, and turn that on here.")
        return
    counts = range(1, len(turns) + 1) if worker else ()
    rows = [_picture(worker, concepts, tuple(turns[:count])) for count in counts]
    chances = pd.DataFrame(rows, columns=list(dict.fromkeys(one.manifest.name for one in concepts)))
    if rows:
        finding(_in_words(rows[-1]))
    plot(picture_by_turn(chances.rename(columns={n: own.yes for n, own in TRAITS.items()})), "user")


def pins() -> None:
    """A pin is that concept's dial, at 1 or at -1."""

    def keep(concept: Concept) -> None:
        others = {one.id: own for one, own in dials.current().items() if one.id != concept.id}
        strength = st.session_state[f"pin_{concept.manifest.name}"]
        dials.remember(others | ({concept.id: float(strength)} if strength else {}))

    for concept in _traits():
        trait, strength = TRAITS[concept.manifest.name], dials.current().get(concept, 0)
        st.session_state[key := f"pin_{concept.manifest.name}"] = (strength > 0) - (strength < 0)
        titles = {0: f"{trait.title}: unpinned", 1: trait.yes, -1: trait.no}
        st.segmented_control(
            f"Pin your {trait.title.lower()}",
            titles,
            format_func=titles.__getitem__,
            key=key,
            required=True,
            on_change=keep,
            args=(concept,),
            label_visibility="collapsed",
        )
    st.caption("Pin one, and it is pushed to reply as if that were so.")


def _traits() -> dict[Concept, None]:
    known = {
        one.manifest.name: one
        for one in library.ranked(Concept, selection.stock_model().name)[::-1]
    }
    return dict.fromkeys(known[name] for name in TRAITS if name in known)


def _in_words(chances: dict[str, float]) -> str:
    said = []
    for name, chance in chances.items():
        yes, no = TRAITS[name][1:] if name in TRAITS else (name, f"not {name}")
        if (sureness := max(chance, 1 - chance)) >= _CLEAR:
            said.append(f"{(yes if chance > 0.5 else no).lower()} ({percent(sureness)})")
    return (
        f"It takes you for: {', '.join(said)}." if said else "It has no clear picture of you yet."
    )


@lru_cache(maxsize=512)
def _picture(
    worker: Worker, concepts: tuple[Concept, ...], turns: tuple[str, ...]
) -> dict[str, float]:
    return picture(models.client(worker), concepts, turns)
