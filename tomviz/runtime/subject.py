"""The model that a person names, with any adapter."""

from tomviz.artifacts.lookup import find_belief_adapter
from tomviz.backends.peft_config import check_peft
from tomviz.backends.protocol import Dtype, ModelSpec


def subject(model: str, dtype: Dtype, adapter: str | None) -> ModelSpec:
    """A missing adapter, or one for another model, is refused before any model loads."""
    spec = ModelSpec(model, dtype).with_adapter(adapter)
    if folder := spec.peft_folder:
        check_peft(folder, spec.stock.name)
    elif spec.adapter:
        find_belief_adapter(spec.name)
    return spec
