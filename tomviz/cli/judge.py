"""The command that judges the agent's steering."""

import sys
from typing import Annotated

from typer import Option

from tomviz.cli import agent_options, options
from tomviz.cli.output import emit, showing_progress
from tomviz.engine.protocol import Dtype
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.evaluation.judge import run, turns
from tomviz.evaluation.judge.result import Comparison
from tomviz.evaluation.judge.run import PER_LABEL, JudgeRequest
from tomviz.negotiation.dialogues.dialogue import Split
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO
from tomviz.store.catalogue import all_results


def judge(
    judge: Annotated[
        list[str] | None,
        Option(help="A model of an OpenAI-compatible service. May be repeated. Else, a proxy."),
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Send the judges' requests.")] = False,
    per_label: Annotated[int, Option(min=1, help="The most test turns for a label.")] = PER_LABEL,
    model: options.PartModel = None,
    dtype: options.Precision = Dtype.FLOAT32,
    ray: options.Ray = None,
    json: options.Json = False,
) -> None:
    """Is a steered reply nearer the human's than a plain one? It resumes if stopped."""
    results = all_results()
    # A comparison takes hours, so a model that has one comes before the default.
    compared = (one.manifest.model.name for one in results if isinstance(one, Comparison))
    spec = agent_options.spec_for(model or next(compared, None), dtype, results, DEFAULT_SCENARIO)
    request = JudgeRequest(spec, per_label, tuple(dict.fromkeys(judge or ())))
    if not (comparison := run.find_comparison(request, results)):
        turns.choose(Split.TEST, per_label)  # refuse a missing dataset before any model loads
        with Worker(spec, ray=ray) as worker, showing_progress() as watch:
            comparison = run.compare(request, worker, watch)
    if request.judges:
        calls = run.calls_needed(comparison, request.judges)
        cost = f"Judging takes {calls:,} requests to the service."
        if calls and not yes:
            raise TomvizError(f"{cost} Add --yes to send them.")
        print(cost, file=sys.stderr)
        with showing_progress() as watch:
            comparison = run.rejudge(request, comparison, watch)
    emit(json, *comparison.report.summary())
