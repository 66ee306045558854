"""Public datasets, fetched from their publishers and verified by checksum."""

from dataclasses import dataclass
from pathlib import Path

from tomviz.errors import TomvizError
from tomviz.storage import data_dir, writing_to

TIMEOUT_SECONDS = 30.0


class MissingDatasetError(TomvizError):
    """A dataset has to be downloaded first."""


@dataclass(frozen=True)
class Dataset:
    """A published file, and where it is kept relative to `data_dir()`."""

    title: str
    credit: str
    licence: str
    url: str
    sha256: str
    relative_path: str

    @property
    def path(self) -> Path:
        return data_dir() / self.relative_path


DATASETS = {
    "bigtom": Dataset(
        title="BigToM",
        credit="Gandhi et al. 2023",
        licence="MIT",
        url="https://raw.githubusercontent.com/cicl-stanford/procedural-evals-tom/"
        "fe647d680bddb69f738519313bed625f9e93b549/data/bigtom/bigtom.csv",
        sha256="a14884fbff5b61d3fa194ab166764b553ab795fcb1359e69d1282eadf3011a46",
        relative_path="bigtom/bigtom.csv",
    ),
}


def is_present(name: str) -> bool:
    return _dataset(name).path.is_file()


def download(name: str) -> Path:
    """Fetch a dataset unless an intact copy is there. A failure leaves the folder as it was."""
    # Imported here because they slow every start-up and only this function needs them.
    import pooch
    import requests

    dataset = _dataset(name)
    path = dataset.path
    by_hand = f"Try again, or save {dataset.url} as {path}."
    pooch.get_logger().setLevel("WARNING")
    with writing_to(path.parent):
        try:
            pooch.retrieve(
                dataset.url,
                known_hash=f"sha256:{dataset.sha256}",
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
    return path


def _dataset(name: str) -> Dataset:
    if name not in DATASETS:
        raise TomvizError(f"There is no dataset {name!r}. Choose from: {', '.join(DATASETS)}.")
    return DATASETS[name]
