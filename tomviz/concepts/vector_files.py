"""A concept as a file: tomviz's own zip, safetensors, or a GGUF control vector for llama.cpp.

All number a vector by the block, counted from 0, to whose output it is added.
"""

import re
import shlex
import tempfile
from collections.abc import Callable
from numbers import Real
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, deserialize, safe_open

from tomviz.concepts.activations import usual_scale
from tomviz.concepts.collection import MAX_NAME, checked_name, keep, renamed, require_fit
from tomviz.concepts.result import Concept
from tomviz.core.direction import Direction
from tomviz.core.model import ModelInfo, short_name
from tomviz.data.files import check_size
from tomviz.data.tables import letters_of
from tomviz.engine.client import Client
from tomviz.engine.hub import model_type
from tomviz.engine.protocol import ModelSpec
from tomviz.engine.run import flags
from tomviz.errors import TomvizError
from tomviz.store import archives

SUFFIXES = (".zip", ".safetensors", ".gguf")
MAX_BYTES = 20_000_000
MAX_SCALE = 10_000

_FORMAT, _MODEL, _FAMILY = "1", "general.base_model.0.name", "controlvector.model_hint"
_UNKNOWN = "unknown"
_FLOATS = {"F16": "<f2", "F32": "<f4", "F64": "<f8"}
_FAULTS = (SafetensorError, ValueError, LookupError, TypeError, OverflowError, NotImplementedError)
_IN_LLAMA_CPP = {"mistral": "llama", "mixtral": "llama", "gemma3text": "gemma3"}


class _Found(NamedTuple):
    """A file's tensors, and whatever it says of their name, their model and its family."""

    tensors: dict[str, np.ndarray]
    name: str
    model: str
    family: str = ""


def export_concept(concept: Concept, suffix: str) -> bytes:
    """Only the zip has its probe and its report."""
    tensors = {f"direction.{layer}": own for layer, own in concept.direction.items()}
    match check_suffix(suffix):
        case ".zip":
            return archives.export_result(concept)
        case ".gguf":
            return _as_gguf(concept, tensors)
    name, model = concept.manifest.name, concept.manifest.model.short_name
    return safetensors.numpy.save(tensors, {"tomviz_format": _FORMAT, "name": name, "model": model})


def check_suffix(suffix: str) -> str:
    if suffix.lower() not in SUFFIXES:
        raise TomvizError(f"A concept is saved as {', '.join(SUFFIXES)}, and not as {suffix!r}.")
    return suffix.lower()


def check_settings(is_vector: bool, positive: str | None, scale: float | None) -> None:
    """Refuse a setting that is for the other kind of file, and so would do nothing."""
    if is_vector and positive is not None:
        raise TomvizError("A vector has no labels. To turn it round, give a scale below 0.")
    if not is_vector and scale is not None:
        raise TomvizError("A scale is only for a vector's file, as it is imported.")


def import_concept(
    file_name: str, content: bytes, client: Client, name: str = "", scale: float | None = None
) -> Concept:
    """One that was made for another model is refused, and not kept.

    Its vectors are multiplied by `scale`. Without one they stay as they are, unless they are
    another library's of length 1, which say nothing of how hard to push.
    """
    check_size(len(content), MAX_BYTES)
    path, model, name = Path(file_name), client.ready.model, name and checked_name(name)
    if content.startswith(b"PK\x03\x04"):
        if scale not in (None, 1):
            raise TomvizError("A whole concept keeps its own size. Import it without a scale.")
        concept = _from_zip(content, model)
        return renamed(concept, name) if name else concept
    found = _opened(content, _from_gguf if content[:4] == b"GGUF" else _from_tensors)
    _check_origin(found, model)
    vectors = dict(_placed(key, own, model) for key, own in found.tensors.items())
    if not 0 < len(vectors) == len(found.tensors):
        raise TomvizError("The file must have one vector for each layer that it steers.")
    if scale is None:
        is_unit = np.allclose([np.linalg.norm(own) for own in vectors.values()], 1, atol=0.01)
        scale = usual_scale(client, list(vectors)) if is_unit and not found.model else 1
    if not (isinstance(scale, Real) and 1 / MAX_SCALE <= abs(scale) <= MAX_SCALE):
        limits = f"from {1 / MAX_SCALE:g} to {MAX_SCALE:,}, or minus that"
        raise TomvizError(f"The scale must be a number {limits}, and not {scale!r}.")
    options = flags(ModelSpec.of(model), name=name or None, scale=f"{scale:g}")
    command = shlex.join(["tomviz", "concept", path.name, *options])
    name = name or (found.name or path.stem)[:MAX_NAME]
    return keep(name, float(scale) * Direction(vectors), model, command)


def _check_origin(found: _Found, model: ModelInfo) -> None:
    if found.model and short_name(found.model).lower() != model.short_name.lower():
        raise TomvizError(f"This vector is for {found.model}, and not {model.short_name}.")
    if found.family not in ("", _UNKNOWN) and (family := _family_of(model)) != _UNKNOWN:
        own = letters_of(family)
        if letters_of(found.family) not in (own, _IN_LLAMA_CPP.get(own)):
            raise TomvizError(
                f"This vector is for a {found.family} model, and {model.short_name} is a {family}."
            )


def _family_of(model: ModelInfo) -> str:
    return model_type(ModelSpec.of(model).stock.name) or _UNKNOWN


def _from_zip(content: bytes, model: ModelInfo) -> Concept:
    def check(found: object) -> None:
        if not isinstance(found, Concept):
            raise TomvizError("The zip file holds another kind of result, and no concept.")
        require_fit(found.manifest, model)

    concept = archives.import_result(content, check)
    assert isinstance(concept, Concept)
    return concept


def _placed(key: str, tensor: np.ndarray, model: ModelInfo) -> tuple[int, np.ndarray]:
    if not (found := re.fullmatch(r"\D*(\d{1,4})\D*", key)):
        raise TomvizError(
            f"The tensor {key!r} must have its layer in its name, as in direction.15."
        )
    vector = tensor.squeeze().astype(np.float32)
    if int(found[1]) >= model.n_layers or vector.shape != (model.width,):
        raise TomvizError(
            f"This vector is for another model: {key} has the shape {tensor.shape}, and "
            f"{model.short_name} has layers 0 to {model.n_layers - 1}, of width {model.width}."
        )
    if not np.isfinite(vector).all():
        raise TomvizError(f"The tensor {key!r} has values that aren't numbers.")
    return int(found[1]), vector


def _opened(content: bytes, read: Callable[[Path], _Found]) -> _Found:
    """Both libraries read only from a path."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        (path := Path(scratch, "vector")).write_bytes(content)
        try:
            return read(path)
        except _FAULTS as error:
            raise TomvizError(
                "The file isn't a whole GGUF or safetensors file of 16-bit or 32-bit floats."
            ) from error


def _from_tensors(path: Path) -> _Found:
    with safe_open(path, "numpy") as file:
        about = file.metadata() or {}
    if about.get("tomviz_format", _FORMAT) != _FORMAT:
        raise TomvizError("This vector was saved by a newer tomviz. Upgrade it.")
    tensors = {key: _floats(**own) for key, own in deserialize(path.read_bytes())}
    return _Found(tensors, about.get("name", ""), about.get("model", ""))


def _floats(dtype: str, shape: list[int], data: bytes) -> np.ndarray:
    if dtype == "BF16":  # which NumPy lacks, and which is the upper half of a float32
        return (np.frombuffer(data, "<u2").astype(np.uint32) << 16).view(np.float32).reshape(shape)
    return np.frombuffer(data, _FLOATS[dtype]).reshape(shape)


def _from_gguf(path: Path) -> _Found:
    import gguf  # slow to import, and few files need it

    file = gguf.GGUFReader(path)
    if not all(own.name.startswith("direction.") for own in file.tensors):
        raise TomvizError("This GGUF file isn't a control vector.")
    tensors = {
        own.name: np.array(gguf.dequantize(own.data, own.tensor_type)) for own in file.tensors
    }
    fields = map(file.get_field, ("general.name", _MODEL, _FAMILY))
    return _Found(tensors, *(str(own.contents()) if own else "" for own in fields))


def _as_gguf(concept: Concept, tensors: dict[str, np.ndarray]) -> bytes:
    import gguf

    if 0 in concept.direction:
        raise TomvizError("llama.cpp can't steer layer 0, which this concept does.")
    with tempfile.TemporaryDirectory() as scratch:
        writer = gguf.GGUFWriter(path := Path(scratch, "vector"), "controlvector")
        writer.add_name(concept.manifest.name)
        writer.add_string(_MODEL, concept.manifest.model.short_name)
        writer.add_string(_FAMILY, _family_of(concept.manifest.model))
        writer.add_int32("controlvector.layer_count", len(tensors))
        for name, vector in tensors.items():
            writer.add_tensor(name, vector)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        return path.read_bytes()
