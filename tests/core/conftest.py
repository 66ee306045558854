from functools import cache

import pytest

from tests.core.hooks import Hooked
from tests.engine.in_process import InProcess
from tomviz import api


@pytest.fixture
def pair(tiny_folder):
    """Returns an api.Model of that family, in this process, and the same as a stock model."""

    @cache
    def make(family="llama"):
        model = api.Model.__new__(api.Model)
        model._client = InProcess(tiny_folder(family), prefix_bytes=2**24)
        return model, Hooked(tiny_folder(family))

    return make
