"""tomviz from a notebook. This is the only public module, and docs/python.md is its manual."""

from tomviz.api._activations import Activations
from tomviz.api._beliefs import Beliefs
from tomviz.api._benchmarks import Table, questions, score, table
from tomviz.api._chat import Chat, parse_offer
from tomviz.api._concept import Concept, ConceptReport, Conversation
from tomviz.api._model import Model
from tomviz.api._result import Result, open_direction, open_result, results
from tomviz.api._run import Patching, Run
from tomviz.api._study import (
    Accuracy,
    Study,
    Trace,
    by_depth,
    compare,
    confirm,
    load_stories,
    open_study,
    rewrite,
)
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
    "Beliefs",
    "Chat",
    "Concept",
    "ConceptReport",
    "Conversation",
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
    "Table",
    "TomvizError",
    "Trace",
    "by_depth",
    "compare",
    "confirm",
    "load_stories",
    "open_direction",
    "open_result",
    "open_study",
    "parse_offer",
    "questions",
    "results",
    "rewrite",
    "score",
    "table",
]
_load_plugins()
