import os

import pytest

from tomviz.engine.activation_cache import ActivationCache, cache_limit
from tomviz.errors import TomvizError


def test_the_least_recently_used_entries_go_first(tmp_path):
    cache = ActivationCache(tmp_path, max_bytes=400)
    for age, key in enumerate("abc"):
        cache.put(key, key.encode() * 100)
        os.utime(cache._path(key), (age, age))
    cache.get("a")
    cache.put("d", b"d" * 100)
    assert [key for key in "abcd" if cache.get(key)] == ["a", "c", "d"]
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 400


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-1], lambda b: b[:-1] + b"?"])
def test_a_damaged_entry_is_a_miss(tmp_path, damage):
    cache = ActivationCache(tmp_path, max_bytes=400)
    cache.put("key", b"content")
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.get("key") is None


def test_a_full_disk_only_loses_the_entry(tmp_path, full_disk):
    cache = ActivationCache(tmp_path, max_bytes=400)
    cache.put("old", b"kept")
    with full_disk():
        cache.put("new", b"lost")
    assert (cache.get("old"), cache.get("new")) == (b"kept", None)
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("setting", ["lots", "-1", "nan", "inf"])
def test_a_bad_limit_is_named(setting, monkeypatch):
    monkeypatch.setenv("TOMVIZ_CACHE_GB", setting)
    with pytest.raises(TomvizError, match="TOMVIZ_CACHE_GB"):
        cache_limit()
