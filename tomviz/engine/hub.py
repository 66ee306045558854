"""Getting a model's files, from a local folder or the Hugging Face Hub, and reading its config."""

import errno
import io
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import constants, hf_hub_download, snapshot_download, try_to_load_from_cache
from tqdm import tqdm

from tomviz.data.files import existing_folder
from tomviz.engine.protocol import DEFAULT_MODEL, Loading
from tomviz.errors import TomvizError
from tomviz.storage import digest, writing_to

_WANTED = ["*.safetensors", "*.json", "*.jinja", "*.model", "*.txt"]
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS, errno.ENOTDIR)
_UNWANTED = ["*/*", "consolidated*"]  # second copies of the same weights
_LAYER_KEYS = ("num_hidden_layers", "n_layer", "n_layers", "num_layers")


def fetch(
    name: str, report: Callable[[Loading], None], wanted: str | None = None
) -> tuple[Path, str]:
    """The folder that holds the model, and its revision: the `wanted` one, or the latest."""
    if folder := existing_folder(name):
        if wanted:
            raise TomvizError(f"{name} is a folder, which has no revisions to choose from.")
        files = sorted(path for path in folder.iterdir() if path.is_file())
        revision = digest([(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in files])[:40]
    else:
        folder = _download(name, report, wanted)
        revision = folder.name
    if not any(folder.glob("*.safetensors")):
        raise TomvizError(
            f"{name} has no safetensors weights. tomviz loads no other kind, because pickled "
            "weights can run code."
        )
    return folder, revision


def cached_folder(name: str, revision: str | None = None) -> Path | None:
    """A copy that has all its weights, whichever program downloaded it."""
    with suppress(OSError, ValueError, KeyError):
        if isinstance(
            config := try_to_load_from_cache(name, "config.json", revision=revision), str
        ):
            folder = Path(config).parent
            index = folder / "model.safetensors.index.json"
            shards = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else []
            if all((folder / shard).exists() for shard in set(shards) or ["model.safetensors"]):
                return folder
    return None


def _download(name: str, report: Callable[[Loading], None], asked: str | None) -> Path:
    class Bar(tqdm):
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            kwargs.pop("name", None)
            super().__init__(*args, **{**kwargs, "file": io.StringIO(), "disable": False})

        def display(self, *_args: Any, **_kwargs: Any) -> None:
            if self.unit == "B" and self.total and self.n:
                size = f"{self.n / 1e6:,.0f} of {self.total / 1e6:,.0f} MB"
                report(Loading(f"Downloading the model: {size}", min(self.n / self.total, 1.0)))

    with writing_to(Path(constants.HF_HUB_CACHE)):
        try:
            # The revision is the one that transformers would load: a mirror's listing can lag.
            revision = Path(str(hf_hub_download(name, "config.json", revision=asked))).parent.name
            wanted: dict[str, Any] = {"allow_patterns": _WANTED, "ignore_patterns": _UNWANTED}
            folder = snapshot_download(name, revision=revision, tqdm_class=Bar, **wanted)
        except Exception as error:
            if cached := cached_folder(name, asked):
                return cached
            if isinstance(error, OSError) and error.errno in _DISK_FAULTS:
                raise
            raise TomvizError(
                f"Can't get the model {name!r}{f' at {asked!r}' if asked else ''}: it isn't a "
                "folder here, and the Hugging Face Hub didn't supply it. Check the name (the "
                f"default is {DEFAULT_MODEL}) and the network; a gated model also needs "
                "`hf auth login`."
            ) from error
    return Path(str(folder))


def layer_count(model: str) -> int | None:
    config = _config(model)
    config = config.get("text_config") or config
    return next((config[key] for key in _LAYER_KEYS if isinstance(config.get(key), int)), None)


def model_type(model: str) -> str | None:
    """Its family, such as llama."""
    return _config(model).get("model_type")


def _config(model: str) -> dict[str, Any]:
    """Empty where it can't be had. If the model is at fault, loading it will say why."""
    with suppress(Exception):
        path = Path(model, "config.json")
        if not path.is_file():
            cached = try_to_load_from_cache(model, path.name)
            path = Path(str(cached or hf_hub_download(model, path.name)))
        return dict(json.loads(path.read_bytes()))
    return {}
