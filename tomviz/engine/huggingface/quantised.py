"""Linear maps whose weights are rounded to 8 or 4 bits, and multiplied by ONNX Runtime.

Each map is a graph of one product, so the model stays a torch model and every hook still works.
The product rounds its input to 8 bits too, in the same blocks as the weights.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import Any, Self

import onnxruntime
import safetensors.torch
import torch
from onnx import TensorProto, helper
from torch import Tensor, nn
from transformers import PreTrainedModel

from tomviz.engine.huggingface.blocks import find_blocks
from tomviz.engine.huggingface.kernels import FrozenProduct
from tomviz.engine.memory import release_gaps
from tomviz.storage import write_atomically

_BLOCKS = {4: 32, 8: 64}  # how many weights share a scale, by their bits
_HEAD_BITS = 8  # since the output head loses most by rounding
_ROWS_AT_ONCE = 1024  # of a weight, as it is rounded

onnxruntime.set_global_thread_pool_sizes(torch.get_num_threads(), 1)


def quantise(model: PreTrainedModel, bits: int, folder: Path) -> None:
    """Round the maps of the blocks and the head, and keep them in `folder` for the next time."""
    head, blocks = model.get_output_embeddings(), find_blocks(model)
    maps = [(own, _HEAD_BITS) for own in _frozen_maps(head)]
    maps += [(own, bits) for block in blocks for own in _frozen_maps(block)]
    with ThreadPoolExecutor(torch.get_num_threads()) as threads:
        paths = (folder / f"{number}.safetensors" for number in count())
        list(threads.map(_convert, *zip(*maps, strict=True), paths))
    vars(model)["is_quantized"] = True
    # A mixture's experts aren't linear maps, and would take twice the memory.
    if all(weight.dim() < 3 for block in blocks for weight in block.parameters()):
        _widen(model)


class Product:
    """With `codes`, [outputs, blocks, bytes], and `scales`, [outputs, blocks], as in a file."""

    def __init__(self, codes: Tensor, scales: Tensor, bits: int, inputs: int) -> None:
        self._codes, self._scales, self._bits, self._inputs = codes, scales, bits, inputs
        arrays = {"codes": codes.numpy(), "scales": scales.numpy()}
        options = onnxruntime.SessionOptions()
        # Hundreds of sessions would otherwise each have their own threads and their own heap.
        options.use_per_session_threads = options.enable_cpu_mem_arena = False
        values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, arrays.values()))
        options.add_external_initializers(list(arrays), values)
        self._session = onnxruntime.InferenceSession(
            self._graph(arrays), options, providers=["CPUExecutionProvider"]
        )

    def __call__(self, rows: Tensor) -> Tensor:
        (output,) = self._session.run(["output"], {"input": rows.float().numpy()})
        return torch.from_numpy(output).to(rows.dtype)

    def __deepcopy__(self, _memo: object) -> Self:
        """A model's twin shares it."""
        return self

    def weight(self) -> Tensor:
        codes = self._codes
        if self._bits == 4:
            codes = torch.stack([codes & 15, codes >> 4], dim=-1).flatten(2)
        blocks = codes.float().sub_(2 ** (self._bits - 1)).mul_(self._scales[..., None])
        return blocks.flatten(1)[:, : self._inputs]

    def _graph(self, arrays: dict[str, Any]) -> bytes:
        node = helper.make_node(
            "MatMulNBits",
            ["input", *arrays],
            ["output"],
            domain="com.microsoft",
            K=self._inputs,
            N=len(self._codes),
            bits=self._bits,
            block_size=_BLOCKS[self._bits],
            accuracy_level=4,
        )
        given = [
            TensorProto(
                name=name,
                dims=array.shape,
                data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
                data_location=TensorProto.EXTERNAL,
                external_data=[{"key": "location", "value": name}],
            )
            for name, array in arrays.items()
        ]
        inputs, outputs = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None)]
            for name in ("input", "output")
        )
        graph = helper.make_graph([node], "product", inputs, outputs, given)
        sets = [helper.make_opsetid("", 21), helper.make_opsetid(node.domain, 1)]
        return bytes(
            helper.make_model(graph, opset_imports=sets, ir_version=10).SerializeToString()
        )


class QuantisedLinear(nn.Linear):
    product: Product

    @property
    def weight(self) -> Tensor:  # type: ignore[override]
        """Widened anew each time."""
        return self.product.weight()

    def forward(self, input: Tensor) -> Tensor:
        if input.requires_grad:  # it gets a copy, as the library's array can't be changed in place
            output = FrozenProduct.apply(input, self, lambda rows: self.product(rows).clone())
        else:
            output = self.product(input)
        return output if self.bias is None else output + self.bias


def rounded(weight: Tensor, bits: int) -> dict[str, Tensor]:
    """Each block's weight of greatest size gets the lowest code, which has no positive twin."""
    size, middle, codes, scales = _BLOCKS[bits], 2 ** (bits - 1), [], []
    for rows in weight.split(_ROWS_AT_ONCE):
        blocks = nn.functional.pad(rows.float(), (0, -rows.shape[1] % size)).unflatten(
            1, (-1, size)
        )
        scale = blocks.gather(2, blocks.abs().argmax(2, keepdim=True)) / -middle
        own = (blocks / scale).nan_to_num_().round_().add_(middle).clamp_(0, 2 * middle - 1).byte()
        codes.append(own[..., ::2] | own[..., 1::2] << 4 if bits == 4 else own)
        scales.append(scale[..., 0])
    return {"codes": torch.cat(codes), "scales": torch.cat(scales)}


def _frozen_maps(module: nn.Module | None) -> Iterator[nn.Linear]:
    """Not a PEFT adapter's own, nor one into whose weight it writes."""
    if type(module) is nn.Linear:
        yield module
    elif module is not None and not hasattr(module, "parameter_name"):
        for name, child in module.named_children():
            if name not in getattr(module, "adapter_layer_names", ()):
                yield from _frozen_maps(child)


def _convert(linear: Any, bits: int, path: Path) -> None:
    if not path.exists():
        write_atomically(path, safetensors.torch.save(rounded(linear.weight.detach(), bits)))
    del linear.weight
    linear.__class__ = QuantisedLinear
    linear.product = Product(
        **safetensors.torch.load_file(path), bits=bits, inputs=linear.in_features
    )
    release_gaps()  # or the library's passing copies would nearly double the peak


def _widen(model: PreTrainedModel) -> None:
    """All but the embeddings, which stay in the model's file, since few of their rows are read."""
    tables = {own: own.weight.data for own in model.modules() if isinstance(own, nn.Embedding)}
    for table in tables:
        del table.weight
    nn.Module.float(model)
    for table, weight in tables.items():
        table.register_buffer("weight", weight)
    for module in {*tables, model.get_input_embeddings()}:  # which a PEFT adapter may wrap
        module.register_forward_hook(lambda _table, _ids, rows: rows.float())
