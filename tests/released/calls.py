"""The calls to `tomviz.api` that were recorded, each giving plain values."""

import base64
import inspect
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.released.matching import sketch
from tests.released.workspace import MODEL
from tomviz import api

DOOR = {
    "id": "door",
    "protagonist": "Ada",
    "setup": "Ada works late. She wants to leave by the side door. She finds it open.",
    "event": "The guard locks the door.",
    "noticed": "Ada sees the key turn.",
    "missed": "Ada is down in the basement.",
    "question": "Does Ada believe the door is open or locked?",
    "answer_if_noticed": "Ada believes the door is locked.",
    "answer_if_missed": "Ada believes the door is open.",
}
_STUDY = "builtin-tiny"
_KINDS = ("anchored", "ridge")


def own_stories():
    return [api.Story(**DOOR), *api.load_stories("builtin", limit=15)]


def signatures():
    """Of each public function, class and method. A property has no parameters."""
    found = {}
    for name in api.__all__:
        found[name] = _parameters(own := getattr(api, name))
        members = inspect.getmembers(own) if inspect.isclass(own) else ()
        for member, value in members:
            if not member.startswith("_") and not hasattr(Exception, member):
                found[f"{name}.{member}"] = _parameters(value)
    return found


def _parameters(function):
    """The manual makes a Study or a Chat only through other calls."""
    if not callable(function) or function in (api.Study, api.Chat, api.TomvizError):
        return {}
    return {
        name: {
            "place": None if own.kind is own.KEYWORD_ONLY else place,
            "kind": own.kind.name,
            "required": own.default is own.empty,
        }
        for place, (name, own) in enumerate(inspect.signature(function).parameters.items())
    }


def attributes(value):
    """Every public attribute, however deep."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, tuple | list):
        return list(map(attributes, value))
    public = {name: getattr(value, name) for name in dir(value) if not name.startswith("_")}
    return {name: attributes(own) for name, own in public.items() if not callable(own)}


def described(study):
    flips = {kind: sketch(study.flips(kind=kind)) for kind in _KINDS}
    tables = {"stories": sketch(study.stories), "edits": sketch(study.edits)}
    return {"id": study.id, "flips": flips, **tables}


def load_stories():
    return attributes([api.load_stories("builtin", limit=2), api.load_stories(Path("stories.csv"))])


def rewrite():
    """By the rules, and as the user corrected it."""
    return attributes([api.rewrite(story) for story in own_stories()[:3]])


def open_study():
    study = api.open_study(_STUDY)
    return described(study) | {
        "activations": list(map(sketch, study.activations(3))),
        "projections": {kind: list(map(sketch, study.projection(1, kind=kind))) for kind in _KINDS},
    }


def figure():
    cells = api.open_study(_STUDY).figure(kind="ridge").data[0].z
    if isinstance(cells, dict):
        cells = np.frombuffer(base64.b64decode(cells["bdata"]), cells["dtype"])
    return np.ravel(cells).tolist()


def save_study():
    study = api.open_study(_STUDY)
    for name in ("edits.csv", "report.html", "bundle.zip"):
        study.save(name)
    with zipfile.ZipFile("bundle.zip") as archive:
        members = dict.fromkeys(archive.namelist(), True)
    report = Path("report.html").read_text(encoding="utf-8")
    repeats = f"tomviz study builtin --model {MODEL}" in report
    return {"csv": sketch(pd.read_csv("edits.csv")), "zip": members, "html_has_command": repeats}


def activations():
    with api.Model(MODEL, dtype="float32") as model:
        return {name: sketch(own) for name, own in model.activations(api.Story(**DOOR)).items()}


def flip_map():
    with api.Model(MODEL) as model:
        return sketch(model.flip_map(own_stories()[3], api.open_study(_STUDY)))


def read():
    with api.Model(MODEL) as model:
        return {name: sketch(model.read(name)) for name in ("talk.txt", "bargain.txt")}


def chat():
    with api.Model(MODEL) as model:
        game = model.chat(seed=5)
        said = game.say("Hi!", desire="water", belief="food", intents=["no-need"], strength=2)
        game.save("chat.json")
    return {"replies": said, "saved": json.loads(Path("chat.json").read_bytes())}


def standing_of(game):
    return {"briefing": game.briefing, "offer": game.offer, "outcome": game.outcome}


def under_the_belief_adapter():
    """The activations show that its weights still mean what they did."""
    with api.Model(MODEL, adapter="belief") as model:
        return model.activations("Ada is in the basement.", tokens="last").array.tolist()


CALLS = {
    call.__name__: call
    for call in (
        load_stories,
        rewrite,
        open_study,
        figure,
        save_study,
        activations,
        flip_map,
        read,
        chat,
    )
}
