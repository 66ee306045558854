"""tomviz from a notebook. This is the only public module, and docs/python.md is its manual."""

from tomviz.api._accuracy import Accuracy
from tomviz.api._activations import Activations
from tomviz.api._arguments import typed as _typed
from tomviz.api._chat import Chat, parse_offer
from tomviz.api._concept import Concept, ConceptReport
from tomviz.api._model import Model
from tomviz.api._run import Patching, Run
from tomviz.api._study import Study, compare, confirm, load_stories, open_study, rewrite
from tomviz.api._trace import Trace
from tomviz.core.direction import Direction
from tomviz.core.probe import Probe
from tomviz.core.sites import EVERY, Add, Replace, Site
from tomviz.data.stories import Story
from tomviz.errors import TomvizError
from tomviz.perspective.rewrite import Rewrite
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
    "open_study",
    "parse_offer",
    "rewrite",
]
for _class in (Accuracy, Activations, Chat, Concept, Model, Run, Study):
    _typed(_class)
compare, confirm, load_stories, open_study, parse_offer, rewrite = (
    _typed(compare),
    _typed(confirm),
    _typed(load_stories),
    _typed(open_study),
    _typed(parse_offer),
    _typed(rewrite),
)
_load_plugins()
