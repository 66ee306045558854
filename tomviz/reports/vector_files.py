"""A concept as a file: tomviz's own zip, safetensors, or a GGUF control vector for llama.cpp.

All number a vector by the block, counted from 0, to whose output it is added.
"""

import re
import shlex
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from tomviz.artifacts.kinds.concept import Concept
from tomviz.artifacts.model import ModelInfo, short_name
from tomviz.concepts.collection import MAX_NAME, keep, require_fit
from tomviz.data.files import check_size
from tomviz.errors import TomvizError
from tomviz.reports import archives

SUFFIXES = (".zip", ".safetensors", ".gguf")
MAX_BYTES = 20_000_000

_FORMAT, _MODEL = "1", "general.base_model.0.name"
_Found = tuple[dict[str, np.ndarray], str]
"""Tensors by name, and the model that the file says they are for, if it does."""


def export_concept(concept: Concept, suffix: str) -> bytes:
    """Only the zip has its probe and its report."""
    tensors = {f"direction.{layer}": own for layer, own in sorted(concept.steering.items())}
    match check_suffix(suffix):
        case ".zip":
            return archives.export_artifact(concept)
        case ".gguf":
            return _as_gguf(concept, tensors)
    about = {"tomviz_format": _FORMAT, "model": concept.manifest.model.short_name}
    return safetensors.numpy.save(tensors, about)


def check_suffix(suffix: str) -> str:
    if suffix.lower() not in SUFFIXES:
        raise TomvizError(f"A concept is saved as {', '.join(SUFFIXES)}, and not as {suffix!r}.")
    return suffix.lower()


def import_concept(file_name: str, content: bytes, model: ModelInfo, name: str = "") -> Concept:
    """One that was made for another model is refused, and not kept."""
    check_size(len(content), MAX_BYTES)
    path = Path(file_name)
    if content.startswith(b"PK\x03\x04"):
        return _from_zip(content, model)
    tensors, made_for = _opened(content, _from_gguf if content[:4] == b"GGUF" else _from_tensors)
    if made_for and short_name(made_for).lower() != model.short_name.lower():
        raise TomvizError(f"This vector is for {made_for}, and not {model.short_name}.")
    steering = dict(_placed(key, own, model) for key, own in tensors.items())
    if not 0 < len(steering) == len(tensors):
        raise TomvizError("The file must have one vector for each layer that it steers.")
    command = shlex.join(["tomviz", "concept", path.name, "--model", model.name])
    return keep(name or path.stem[:MAX_NAME], steering, model, command)


def _from_zip(content: bytes, model: ModelInfo) -> Concept:
    def check(found: object) -> None:
        if not isinstance(found, Concept):
            raise TomvizError("The zip file holds another kind of result, and no concept.")
        require_fit(found.manifest, model)

    concept = archives.import_artifact(content, check)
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
        except (SafetensorError, ValueError, LookupError, TypeError, OverflowError) as error:
            raise TomvizError(
                "The file isn't a whole GGUF or safetensors file of 16-bit or 32-bit floats."
            ) from error


def _from_tensors(path: Path) -> _Found:
    with safe_open(path, "numpy") as file:
        about = file.metadata() or {}
    if about.get("tomviz_format", _FORMAT) != _FORMAT:
        raise TomvizError("This vector was saved by a newer tomviz. Upgrade it.")
    return safetensors.numpy.load_file(path), about.get("model", "")


def _from_gguf(path: Path) -> _Found:
    import gguf  # slow to import, and few files need it

    file = gguf.GGUFReader(path)
    if not all(own.name.startswith("direction.") for own in file.tensors):
        raise TomvizError("This GGUF file isn't a control vector.")
    made_for = file.get_field(_MODEL)
    tensors = {
        own.name: np.array(gguf.dequantize(own.data, own.tensor_type)) for own in file.tensors
    }
    return tensors, str(made_for.contents()) if made_for else ""


def _as_gguf(concept: Concept, tensors: dict[str, np.ndarray]) -> bytes:
    import gguf

    if 0 in concept.steering:
        raise TomvizError("llama.cpp can't steer layer 0, which this concept does.")
    with tempfile.TemporaryDirectory() as scratch:
        writer = gguf.GGUFWriter(path := Path(scratch, "vector"), "controlvector")
        writer.add_name(concept.manifest.name)
        writer.add_string(_MODEL, concept.manifest.model.short_name)
        writer.add_int32("controlvector.layer_count", len(tensors))
        for name, vector in tensors.items():
            writer.add_tensor(name, vector)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        return path.read_bytes()
