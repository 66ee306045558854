"""What the Run page offers for a job that stopped."""

import pytest

from tests.engine.test_worker import wait_until
from tests.ui.pages import button, text_of, visit
from tomviz.belief.study.run import StudyRequest
from tomviz.engine.run import running
from tomviz.errors import TomvizError
from tomviz.store.jobs import HopelessError
from tomviz.ui import jobs

pytestmark = pytest.mark.usefixtures("only_the_tiny_model", "tiny")


def labels(app):
    return {own.label.split()[0] for own in app.main.button} & {"Cancel", "Resume", "Discard"}


def test_a_study_cancelled_while_it_rewrites_is_stopped_and_offers_resume(worker, monkeypatch):
    def rewrite_for_ever(request):
        with running(request, worker) as run:
            wait_until(lambda: run.meter.advance("Rewriting"))

    monkeypatch.setattr(jobs, "_carry_out", rewrite_for_ever)
    jobs.start(request := StudyRequest("builtin", worker.spec))
    wait_until(lambda: request.job.progress.stage == "Rewriting")
    app = visit("run")
    button(app, "Cancel").click().run()
    jobs._threads[request].join()
    assert labels(app.run()) == {"Resume", "Discard"}


@pytest.mark.parametrize(
    ("error", "offers"), [(TomvizError, {"Resume", "Discard"}), (HopelessError, {"Discard"})]
)
def test_a_failure_offers_resume_unless_it_can_never_finish(worker, monkeypatch, error, offers):
    def fail(_request):
        raise error("Too few stories.")

    monkeypatch.setattr(jobs, "_carry_out", fail)
    jobs.start(request := StudyRequest("builtin", worker.spec))
    jobs._threads[request].join()
    app = visit("run")
    assert (text_of(app.error), labels(app)) == ("Too few stories.", offers)
