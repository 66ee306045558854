"""tomviz from a notebook. This is the only public module, and docs/python.md is its manual."""

from tomviz.api._accuracy import Accuracy
from tomviz.api._activations import Activations
from tomviz.api._chat import Chat, parse_offer
from tomviz.api._concept import Concept, ConceptReport
from tomviz.api._model import Model
from tomviz.api._study import Study, compare, confirm, load_stories, open_study, rewrite
from tomviz.api._trace import Trace
from tomviz.data.stories import Story
from tomviz.errors import TomvizError
from tomviz.perspective.rewrite import Rewrite
from tomviz.registry import load_plugins as _load_plugins

__all__ = [
    "Accuracy",
    "Activations",
    "Chat",
    "Concept",
    "ConceptReport",
    "Model",
    "Rewrite",
    "Story",
    "Study",
    "TomvizError",
    "Trace",
    "compare",
    "confirm",
    "load_stories",
    "open_study",
    "parse_offer",
    "rewrite",
]
_load_plugins()
