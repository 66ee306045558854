from importlib import import_module

from tomviz.ui import header, view
from tomviz.ui.hosting import is_public

PARTS = {
    "findings": "Findings",
    "layers": "Flips by layer",
    "accuracy": "Right answers",
    "compare": "Models compared",
    "traces": "Where beliefs are kept",
    "tournament": "Tournament",
    "judge": "Judge",
    "benchmarks": "Benchmarks",
    **({} if is_public() else {"run": "Run"}),
    "share": "Share",
}

header.draw("Does it hold up?", with_taught=True)
import_module(f"tomviz.ui.results.{view.tab('What to show', 'part', PARTS)}").show()
