"""The model that a person names, with any adapter."""

from tomviz.artifacts.lookup import find_belief_adapter
from tomviz.backends.protocol import Dtype, ModelSpec


def subject(model: str, dtype: Dtype, adapter: str | None) -> ModelSpec:
    """A missing adapter is refused before any model loads."""
    spec = ModelSpec(model, dtype).with_adapter(adapter)
    if spec.adapter:
        find_belief_adapter(spec.name)
    return spec
