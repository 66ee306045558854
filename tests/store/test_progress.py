from types import SimpleNamespace

from tomviz.store import progress
from tomviz.store.progress import Meter, Progress


def test_saved_work_counts_as_done_and_leaves_the_time_left_to_the_real_pace(monkeypatch):
    clock, seen = SimpleNamespace(monotonic=lambda: now), []
    monkeypatch.setattr(progress, "time", clock)
    now = 0
    meter = Meter(seen.append)
    meter.expect(100)
    now = 20
    meter.skip("Resuming", 50)
    now = 80
    meter.advance("Working", 10)
    assert seen == [Progress("Resuming", 0.5, None), Progress("Working", 0.6, 240)]
