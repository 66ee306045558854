"""What recent texts left in the model, from which a conversation's next turn goes on."""

from collections import OrderedDict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from torch import Tensor

from tomviz.core.text import shared_length
from tomviz.engine.forward import Ids


@dataclass(frozen=True)
class Prefix:
    """By layer: `states`, [keys and values, kv heads, tokens, dim], and any `outputs`, [tokens,
    width]."""

    ids: Ids = ()
    states: Mapping[int, Tensor] = field(default_factory=dict)
    outputs: Mapping[int, Tensor] = field(default_factory=dict)

    @property
    def nbytes(self) -> int:
        """Of the whole tensors that these may be views of."""
        tensors = (*self.states.values(), *self.outputs.values())
        return sum(tensor.untyped_storage().nbytes() for tensor in tensors)

    def cut(self, length: int) -> "Prefix":
        states = {layer: own[:, :, :length] for layer, own in self.states.items()}
        outputs = {layer: own[:length] for layer, own in self.outputs.items()}
        return Prefix(self.ids[:length], states, outputs)


class PrefixCache:
    """The last text, and those before it up to `max_bytes`.

    A `kind` names whatever else the states depend on, such as an adapter.
    """

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._kept: OrderedDict[tuple[Hashable, Ids], Prefix] = OrderedDict()

    def start_of(self, kind: Hashable, ids: Ids) -> Prefix:
        """As much of `ids` as any kept text starts with."""
        shared = {key: shared_length(key[1], ids) for key in self._kept if key[0] == kind}
        if not shared:
            return Prefix()
        best = max(shared, key=shared.__getitem__)
        return self._kept[best].cut(shared[best])

    def keep(self, kind: Hashable, prefix: Prefix) -> None:
        for key in [k for k in self._kept if k[0] == kind and prefix.ids[: len(k[1])] == k[1]]:
            del self._kept[key]
        self._kept[kind, prefix.ids] = prefix
        while len(self._kept) > 1 and sum(p.nbytes for p in self._kept.values()) > self._max_bytes:
            self._kept.popitem(last=False)
