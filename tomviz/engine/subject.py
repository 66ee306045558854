"""The model that a person names, with any adapter, checked before anything loads."""

import shlex
from contextlib import suppress
from typing import cast

from tomviz.core.model import short_name, split_name
from tomviz.engine.adapter import Adapter
from tomviz.engine.peft_folder import check_peft
from tomviz.engine.protocol import Dtype, ModelSpec
from tomviz.errors import MissingError
from tomviz.store.catalogue import find
from tomviz.store.result import KINDS


def subject(model: str, dtype: Dtype, adapter: str | None) -> ModelSpec:
    """A missing adapter, or one for another model, is refused before any model loads."""
    spec = ModelSpec(model, dtype).with_adapter(adapter)
    if folder := spec.peft_folder:
        check_peft(folder, spec.stock.name)
    elif spec.adapter:
        find_belief_adapter(spec.name)
    return spec


def taught_if_any(spec: ModelSpec) -> ModelSpec:
    """The model's taught twin, unless it has none or already has an adapter."""
    with suppress(MissingError):
        return spec if spec.adapter else subject(spec.name, spec.dtype, "belief")
    return spec


def find_belief_adapter(taught: str) -> Adapter:
    """The one that a taught model's name asks for: by its id, or else the longest trained."""
    stock, wanted = split_name(taught)
    command = shlex.join(["tomviz", "train", "belief", "--model", stock])
    return find(
        cast(type[Adapter], KINDS["belief"]),
        stock,
        where=lambda one: wanted in (one.kind, one.id),
        missing=f"{short_name(stock)} has no adapter {wanted!r}. Run `{command}`.",
    )
