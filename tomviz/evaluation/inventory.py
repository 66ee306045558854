"""Which published datasets have yet to be downloaded."""

from tomviz.data.downloads import DATASETS, is_present
from tomviz.evaluation.tasks.fantom_sets import is_sample


def missing_datasets() -> list[str]:
    """Their names. A sample of FANToM counts as having it."""
    return [
        name for name in DATASETS if not is_present(name) and not (name == "fantom" and is_sample())
    ]
