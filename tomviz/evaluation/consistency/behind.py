"""Finding the items behind one of our scores, by joining the dataset back in."""

from tomviz.artifacts.kinds.benchmark_run import BenchmarkRun
from tomviz.data import corpus
from tomviz.data.dialogues import Split
from tomviz.errors import TomvizError
from tomviz.evaluation.consistency.cases import checksum, tested
from tomviz.evaluation.consistency.entries import Origin
from tomviz.evaluation.consistency.form_items import form_item
from tomviz.evaluation.consistency.items import Item
from tomviz.evaluation.consistency.labels import TASKS
from tomviz.evaluation.consistency.marking import marked
from tomviz.evaluation.scoring.exams import tasks_on
from tomviz.evaluation.scoring.sheet import Benchmark


def items_of(origin: Origin) -> list[Item]:
    result, task = origin.result, origin.result.manifest.task
    if isinstance(result, BenchmarkRun):
        cases = tested(task, result.manifest.limit)
        if checksum(cases) != result.manifest.checksum:
            raise TomvizError(
                f"These answers are to other questions of {TASKS[task]} than the ones here, such "
                f"as a sample's. To answer yours, run `{result.manifest.command}`."
            )
        return marked(cases, result.responses)[origin.group].items
    if (rows := result.replies) is None:
        raise TomvizError(
            f"This result holds totals only. For its items, run `{result.manifest.command}`."
        )
    said = origin.rows_in(rows).set_index("id")["response"].to_dict()
    benchmark, dialogues = Benchmark(task), corpus.published(task, Split.TEST)
    asked = (one for d in dialogues if d.id in said for one in tasks_on(benchmark, d))
    return [form_item(benchmark, one, said[one.dialogue]) for one in asked]
