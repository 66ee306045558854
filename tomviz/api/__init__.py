"""tomviz from a notebook. This is the only public module, and docs/python.md is its manual."""

from tomviz.api._accuracy import Accuracy
from tomviz.api._activations import Activations
from tomviz.api._chat import Chat, parse_offer
from tomviz.api._concept import Concept, ConceptReport
from tomviz.api._model import Model
from tomviz.api._result import Result, open_result, results
from tomviz.api._run import Patching, Run
from tomviz.api._study import Study, compare, confirm, load_stories, open_study, rewrite
from tomviz.api._trace import Trace
from tomviz.belief.rewrite.value import Rewrite
from tomviz.belief.stories.story import Story
from tomviz.core.direction import Direction
from tomviz.core.probe import Probe
from tomviz.core.sites import EVERY, Add, Replace, Site
from tomviz.errors import TomvizError
from tomviz.registry import load_plugins as _load_plugins

__all__ = [
    "EVERY",
    "Accuracy",
    "Activations",
    "Add",
    "Chat",
    "Concept",
    "ConceptReport",
    "Direction",
    "Model",
    "Patching",
    "Probe",
    "Replace",
    "Result",
    "Rewrite",
    "Run",
    "Site",
    "Story",
    "Study",
    "TomvizError",
    "Trace",
    "compare",
    "confirm",
    "load_stories",
    "open_result",
    "open_study",
    "parse_offer",
    "results",
    "rewrite",
]
_load_plugins()
