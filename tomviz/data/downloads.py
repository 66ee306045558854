"""Public datasets, fetched from their publishers and verified by checksum."""

import hashlib
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tomviz.errors import TomvizError
from tomviz.storage import data_dir, writing_to

TIMEOUT_SECONDS = 30.0
FANTOM_SAMPLE = "fantom_sample.json"


class MissingDatasetError(TomvizError):
    """A dataset has to be downloaded first."""


@dataclass(frozen=True)
class PublishedFile:
    """`name` is what the file is called here, which its address needn't say."""

    name: str
    url: str
    sha256: str


@dataclass(frozen=True)
class Dataset:
    """Published files, kept together in one subfolder of `data_dir()`.

    One that comes `on_request` is needed by neither paper, so nothing else asks for it.
    """

    title: str
    credit: str
    licence: str
    subfolder: str
    files: tuple[PublishedFile, ...]
    on_request: bool = False

    @property
    def folder(self) -> Path:
        return data_dir() / self.subfolder

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(self.folder / file.name for file in self.files)

    def is_intact(self) -> bool:
        """Whether the files, which must be present, are the published ones."""
        return all(
            hashlib.sha256(path.read_bytes()).hexdigest() == file.sha256
            for file, path in zip(self.files, self.paths, strict=True)
        )


_LISTED = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
DATASETS = {
    name: Dataset(files=tuple(PublishedFile(**f) for f in own.pop("files")), subfolder=name, **own)
    for name, own in _LISTED.items()
}


def is_present(name: str) -> bool:
    return all(path.is_file() for path in _dataset(name).paths)


def is_sample() -> bool:
    """Whether some of FANToM's sets, saved as FANTOM_SAMPLE, stand in for the download."""
    return not is_present("fantom") and (DATASETS["fantom"].folder / FANTOM_SAMPLE).is_file()


def missing_datasets(on_request: bool = False) -> list[str]:
    """Their names, with or without those that come `on_request`. A sample counts as FANToM."""
    wanted = (name for name, own in DATASETS.items() if on_request or not own.on_request)
    return [name for name in wanted if not (is_present(name) or (name == "fantom" and is_sample()))]


def intact_folder(name: str) -> Path:
    """Where the published files are. Parsers trust their layout, so a checksum looks for damage."""
    dataset = _dataset(name)
    how = f"Run `tomviz data {name}`."
    if not is_present(name):
        raise MissingDatasetError(f"{dataset.title} isn't downloaded. {how}")
    try:
        stamps = tuple(path.stat().st_mtime_ns for path in dataset.paths)
        is_intact = _is_intact(dataset, dataset.folder, stamps)
    except OSError as error:
        raise TomvizError(
            f"Can't read {dataset.title} in {dataset.folder}: {error.strerror or error}."
        ) from error
    if not is_intact:
        raise MissingDatasetError(f"{dataset.title}'s copy in {dataset.folder} is damaged. {how}")
    return dataset.folder


@cache
def _is_intact(dataset: Dataset, _folder: Path, _stamps: tuple[int, ...]) -> bool:
    return dataset.is_intact()


def download(name: str) -> Path:
    """Fetch each file that has no intact copy, and return their folder.

    A failure keeps the files that arrived whole, and nothing of the others.
    """
    dataset = _dataset(name)
    for file in dataset.files:
        _fetch(dataset, file)
    return dataset.folder


def _fetch(dataset: Dataset, file: PublishedFile) -> None:
    # Imported here because they slow every start-up and only this function needs them.
    import pooch
    import requests

    path = dataset.folder / file.name
    by_hand = f"Try again, or save {file.url} as {path}."
    pooch.get_logger().setLevel("WARNING")
    with writing_to(path.parent):
        try:
            pooch.retrieve(
                file.url,
                known_hash=f"sha256:{file.sha256}",
                fname=path.name,
                path=path.parent,
                downloader=pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS),
            )
        except requests.RequestException as error:
            cause = (
                "the connection failed or timed out"
                if error.response is None
                else f"the server answered with status {error.response.status_code}"
            )
            raise TomvizError(f"Can't download {dataset.title}: {cause}. {by_hand}") from error
        except ValueError as error:
            raise TomvizError(
                f"The download of {dataset.title} doesn't match its checksum, so it was "
                f"discarded. A proxy or a sign-in page may have replaced it. {by_hand}"
            ) from error


def _dataset(name: str) -> Dataset:
    if name not in DATASETS:
        raise TomvizError(f"There is no dataset {name!r}. Choose from: {', '.join(DATASETS)}.")
    return DATASETS[name]
