"""Public datasets, fetched from their publishers and verified by checksum."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tomviz.errors import TomvizError
from tomviz.storage import data_dir, writing_to

TIMEOUT_SECONDS = 30.0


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
    """Published files, kept together in one subfolder of `data_dir()`."""

    title: str
    credit: str
    licence: str
    subfolder: str
    files: tuple[PublishedFile, ...]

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


_GITHUB = "https://raw.githubusercontent.com"
_CASINO = f"{_GITHUB}/kushalchawla/CaSiNo/2f6ed4a6a55110152a7699fbaa8150d6036314be/data/split"
_CODALAB = "https://worksheets.codalab.org/rest/bundles"

DATASETS = {
    "bigtom": Dataset(
        title="BigToM",
        credit="Gandhi et al. 2023",
        licence="MIT",
        subfolder="bigtom",
        files=(
            PublishedFile(
                "bigtom.csv",
                f"{_GITHUB}/cicl-stanford/procedural-evals-tom/"
                "fe647d680bddb69f738519313bed625f9e93b549/data/bigtom/bigtom.csv",
                "a14884fbff5b61d3fa194ab166764b553ab795fcb1359e69d1282eadf3011a46",
            ),
        ),
    ),
    "casino": Dataset(
        title="CaSiNo",
        credit="Chawla et al. 2021",
        licence="CC BY 4.0",
        subfolder="casino",
        files=(
            PublishedFile(
                "casino_train.json",
                f"{_CASINO}/casino_train.json",
                "6b953d153fc8c78f27e911c1439b93b9b3519357e3ba825091b2e567845ba3a7",
            ),
            PublishedFile(
                "casino_valid.json",
                f"{_CASINO}/casino_valid.json",
                "91f2d1f09accedf98667ac081fd5083752738390734e991601b036643da077e0",
            ),
            PublishedFile(
                "casino_test.json",
                f"{_CASINO}/casino_test.json",
                "bf6da2d7c105396300d85a65819c04d99304ac9abb8a590ba342fd0c86b4dd12",
            ),
        ),
    ),
    "negotiationtom": Dataset(
        title="NegotiationToM",
        credit="Chan et al. 2024",
        licence="MIT",
        subfolder="negotiationtom",
        files=(
            PublishedFile(
                "NegotiationToM.zip",
                f"{_GITHUB}/HKUST-KnowComp/NegotiationToM/"
                "608d4aa04553f769ecda1a0601d9f5195e08024e/NegotiationToM.zip",
                "383d95982922f6d8383dadefc6ddc20b4b76cc17bc1fdfb61594c6c2414d6db6",
            ),
        ),
    ),
    "craigslist": Dataset(
        title="CraigslistBargain",
        credit="He et al. 2018",
        licence="none stated",
        subfolder="craigslist",
        files=(
            PublishedFile(
                "valid.json",
                f"{_CODALAB}/0x15c4160b43d44ee3a8386cca98da138c/contents/blob/parsed.json",
                "03b35dc18bd90d87dac46893ac4db8ab3eed51786d192975be68d3bab38e306e",
            ),
            PublishedFile(
                "test.json",
                # This bundle is the file itself, where the one above is a folder.
                f"{_CODALAB}/0x54d325bbcfb2463583995725ed8ca42b/contents/blob/",
                "c802f15f80ea3066d429375393319d7234daacbd6a26a6ad5afd0ad78a2f7736",
            ),
        ),
    ),
    "fantom": Dataset(
        title="FANToM",
        credit="Kim et al. 2023",
        licence="MIT, for evaluation only",
        subfolder="fantom",
        files=(
            PublishedFile(
                "fantom.tar.gz",
                "https://storage.googleapis.com/ai2-mosaic-public/projects/fantom/fantom.tar.gz",
                "1d08dfa0ea474c7f83b9bc7e3a7b466eab25194043489dd618b4c5223e1253a4",
            ),
        ),
    ),
}


def is_present(name: str) -> bool:
    return all(path.is_file() for path in _dataset(name).paths)


def intact_folder(name: str) -> Path:
    """Where the published files are. Readers trust their layout, so a checksum looks for damage."""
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
