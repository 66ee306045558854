"""Record format2/: the kinds and formats that the second release, commit 9621a4f, added.

It starts from what format1/ holds, and must run on that commit, never on later code:

    git worktree add ../release 9621a4f
    cp -r tests/released ../release/tests/ && cd ../release
    PYTHONPATH=. OMP_NUM_THREADS=1 python -m tests.released.record_format2

Then copy back only the files that are new. The others stand for what users already have.
"""

import json
import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest import mock
from urllib.parse import urlencode

import numpy as np
from safetensors.numpy import save_file
from tomviz.agent import speech
from tomviz.artifacts import jobs
from tomviz.artifacts.catalogue import find_artifact
from tomviz.evaluation.tournament import run as tournament
from tomviz.evaluation.tournament.partners import Participant
from tomviz.reports.chats import export_chat, import_chat
from tomviz.scenarios.campsite import CAMPSITE
from tomviz.scenarios.game import Share

from tests.released import calls, commands, inputs, links
from tests.released.workspace import (
    HOME,
    LATER,
    MODEL,
    moved,
    own_hub,
    running_model,
    workspace,
)
from tomviz import api
from tomviz.concepts import speaking
from tomviz.storage import APP_ROOT

RELEASE = "9621a4f"

_FILES = LATER / "files"
_EXPORTED = ("belief", "mixed-study", "trace", "switch", "tournament")
_ALLOTMENT = """format = 1
name = "allotment"
setting = "Two neighbours share out what is left on a café's plot."
speakers = ["Noor", "Wim"]
worth = [6, 3, 2]

[issues]
"seed trays" = 3
"spades" = 2
"canes" = 2
"""
_HIDDEN = [
    ("Lena", "key", "jar", "drawer", "boot"),
    ("Omar", "coin", "sock", "tin", "vase"),
    ("Zoë", "ring", "bowl", "case", "sack"),
    ("Piet", "map", "chest", "crate", "bag"),
    ("Ines", "pen", "mug", "pouch", "desk"),
    ("Ravi", "card", "book", "purse", "hat"),
]
_DOUBTFUL = {
    "id": "sisters",
    "setup": "Ada works late with her sister Bea. She lends her the key, and she finds it stiff.",
}
_PEOPLE = [  # the made-up CaSiNo has no reasons
    Participant(f"casino-{number}/0", order, f"We have run out of {order[0]}.")
    for number, order in enumerate(CAMPSITE.orders)
]
_GAMES = {
    "campsite": ("campsite", ["Hi! I really need water.", "I want 3 water, 3 food and 2 firewood"]),
    "bargain": ("bargain", ["Is the café table still for sale?", "I can pay $20"]),
    "allotment": (
        "allotment.toml",
        ["I need spades.", "I want 2 spades, 3 seed trays and 2 canes"],
    ),
}


def main():
    subprocess.run(["git", "diff", "--quiet", RELEASE, "--", "tomviz"], cwd=APP_ROOT, check=True)
    shutil.rmtree(LATER, ignore_errors=True)
    write_inputs()
    expect("flags", commands.flag_table())
    expect("signatures", calls.signatures())
    with (
        tempfile.TemporaryDirectory() as scratch,
        running_model(Path(scratch)) as worker,
        workspace(Path(scratch, "home"), worker) as space,
        own_hub(space.home),
        mock.patch.object(tournament, "participants_of", return_value=_PEOPLE),
        mock.patch.object(speech, "SAMPLING", replace(speech.SAMPLING, max_tokens=8)),
        mock.patch.object(speaking, "SAMPLING", replace(speaking.SAMPLING, max_tokens=8)),
    ):
        space.restore()
        before = set(space.cache.rglob("*"))
        made = store_everything(space)
        export(space, made)
        expect("chats", dict(play(made)))
        for name in made.values():
            expect(f"results/{name}", space.json(f"results {name}"))
        for name, command in commands.READING_LATER.items():
            expect(f"commands/{name}", space.json(command))
        expect("calls/taught", calls.under_the_belief_adapter())
        expect("calls/confirmed", calls.attributes(api.rewrite(api.load_stories("mixed.json")[0])))
        expect("calls/mixed", calls.attributes(api.load_stories("mixed.json")))
        expect("links", dict(follow_links(made)))
        keep_cache(space, before)
        expect("made", made)
        expect("job", {"job": stop_study(space, made["answers-study"])})


def expect(name, value):
    inputs.write_rounded(LATER / "expected" / f"{name}.json", value)


def write_inputs():
    passages = [
        {
            "story": f"{who} puts the {thing} in the {old}. {who} goes out. "
            f"A friend moves the {thing} to the {new}.",
            "question": f"Where will {who} look for the {thing}?",
            "answer": f"in the {old}",
            "wrong": [f"in the {new}", f"in the {other}"],
        }
        for who, thing, old, new, other in _HIDDEN
    ]
    rows = [[one["story"], one["question"], one["answer"], *one["wrong"]] for one in passages]
    verbs = ["rain", "snow", "work", "help", "hurt", "last", "fit", "sell", "melt", "burn", "fade"]
    pairs = [f"Will it {own}?,It might {own}.,It will {own}." for own in [*verbs, "break"]]
    inputs.write(_FILES / "passages.json", passages)
    inputs.write(_FILES / "passages.csv", "\n".join(["a,b,c,d,e", *map(",".join, rows), ""]))
    inputs.write(_FILES / "hedging.csv", "\n".join(["prompt,positive,negative", *pairs, ""]))
    inputs.write(_FILES / "allotment.toml", _ALLOTMENT)
    vectors = np.random.default_rng(0).normal(size=(2, 32)).astype(np.float32)
    save_file({"direction.1": vectors[0], "direction.2": vectors[1]}, _FILES / "vector.safetensors")

    doubtful = api.Story(**calls.DOOR | _DOUBTFUL)
    further = api.Story(**calls.DOOR, other_answers=("Ada believes the door is gone.",))
    stories = [doubtful, further, *api.load_stories("builtin", limit=10)]
    stories += api.load_stories(_FILES / "passages.json", limit=2)
    document = {"format": 2, "condition": "forward-belief", "stories": [s.record for s in stories]}
    inputs.write(_FILES / "mixed.json", document)


def store_everything(space):
    """Returns the id of each result."""
    doubtful, made = api.load_stories("mixed.json")[0], {}
    assert api.rewrite(doubtful).doubts
    api.confirm(doubtful)
    for name, command in commands.MAKING_LATER.items():
        before = space.result_ids()
        space.json(command)
        (made[name],) = space.result_ids() - before
    with api.Model(MODEL) as model:
        before = space.result_ids()
        model.combine({"hedging": 1.5, "borrowed": -0.5}, "mixture")
        (made["combined"],) = space.result_ids() - before
    return made


def export(space, made):
    for name in _EXPORTED:
        space.json(f"results {made[name]} --zip {_FILES / name}.zip")
    for suffix in ("zip", "safetensors", "gguf"):
        space.json(f"concept hedging --model {MODEL} --save {_FILES / 'hedging'}.{suffix}")
    space.json(f"results {made['belief']} --peft peft")
    (_FILES / "peft").mkdir()
    for name in ("adapter_config.json", "adapter_model.safetensors"):
        shutil.copy(Path("peft", name), _FILES / "peft")


def play(made):
    """A game of each scenario, saved before and after its deal. Yields how each file stands."""
    with api.Model(MODEL) as model:
        for name, (scenario, (opener, offer)) in _GAMES.items():
            game = model.chat(seed=11, scenario=scenario)
            dials = {"desire": "food", "belief": "water", "intents": ["show-empathy"]}
            game.say(opener, steer={"hedging": 1.0}, **dials if name == "campsite" else {})
            game.say(offer)
            if name == "campsite":  # with an offer made in the form, and the dials as they stood
                chat, now = game._chat, game._chat.talks[0].controls
                game._chat = replace(chat.after_offer(Share((3, 3, 3)), now), controls=now)
            assert game.offer and not game.outcome, name
            yield save(game, f"{name}-chat.json")
            game.say("ok deal")
            assert game.outcome["deal"], name
            yield save(game, f"{name}-deal.json")


def save(game, name):
    for folder in (Path(), _FILES):
        game.save(folder / name)
    assert export_chat(import_chat(Path(name).read_bytes()), "tiny") == Path(name).read_bytes()
    return name, calls.standing_of(game)


def follow_links(made):
    """Each link, with the choices and the words that it restores in a new session."""
    for name in ("campsite-chat", "campsite-deal", "bargain-deal", "allotment-chat"):
        app = links.upload(links.visit("/chat"), f"{name}.json")
        turns = json.loads(Path(f"{name}.json").read_bytes())["messages"]
        yield follow("chat", address_of(app, "turns"), [turn["content"] for turn in turns])
    yield follow("chat", {"scenario": "own", "toml": _ALLOTMENT, "seed": "3"}, ["Seed trays"])

    app = links.visit(f"/chat?talk=free&concepts={made['fitted']}:1.5")
    for said in ("Is the café far?", "And is it <b>open</b>?"):
        links.checked(app.chat_input[0].set_value(said).run())
    (first, earlier), (second, last) = app.session_state["free_talk"]
    words = [first, earlier["steered"], second, *last.values()]
    yield follow("chat", address_of(app, "free_turns"), words)

    app = links.visit("/own")
    for name in calls.DOOR.keys() - {"id"}:
        box = app.text_area if name == "setup" else app.text_input
        box(key=f"story_{name}").set_value(calls.DOOR[name])
    next(button for button in app.button if button.label == "Try it").click().run()
    words = [calls.DOOR[name] for name in ("setup", "event", "noticed", "missed", "question")]
    yield follow("own", address_of(links.checked(app), "written"), words)

    played = find_artifact(made["tournament"]).exchanges
    game = played[(played["game"] == played["game"].max()) & (played["insight"] == "off")]
    choices = {"played": str(game["game"].max()), "insight": "off"}
    yield follow("tournament", choices, game["reply"].tolist())
    yield follow("concepts", {"concept": made["mean"]}, [])
    yield follow("layers", {"study": made["answers-study"], "effect": "other_story"}, [])


def address_of(app, needed):
    """Without the name of the game in this server's memory, which no other server has."""
    choices = {name: "".join(own) for name, own in app.query_params.items()}
    assert choices[needed]
    return choices | ({"game": "from-another-server"} if "game" in choices else {})


def follow(page, choices, words):
    app = links.visit(link := f"/{page}?{urlencode(choices)}")
    assert not [own for own in words if own not in links.text_of(app)], f"{link} has no effect"
    return link, {"selected": links.selected(app), "words": words}


def keep_cache(space, before):
    for path in sorted(set(space.cache.rglob("*")) - before):
        place = path.relative_to(space.cache)
        if path.is_file() and place.parts[0] in ("results", "corrections", "stories", "rewrites"):
            (kept := LATER / "cache" / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, kept)
            if path.name == "manifest.json":
                home, text = space.home.as_posix(), path.read_text()
                kept.write_text(moved(text, home, HOME))
                assert moved(kept.read_text(), HOME, home) == text


def stop_study(space, name):
    """Keep the job as Ctrl-C leaves it, with checksummed pieces. Returns the job's name."""
    shutil.rmtree(space.results / name)
    write, written = jobs.write_atomically, []

    def write_until_stopped(path, content):
        write(path, content)
        written.extend([path] * ("checked" in path.parts))
        if len(written) == 5:
            raise KeyboardInterrupt

    with mock.patch.object(jobs, "write_atomically", write_until_stopped):
        space.run(commands.MAKING_LATER["answers-study"])
    (job,) = jobs.Job.unfinished()
    shutil.copytree(space.cache / "jobs" / job.id, LATER / "jobs" / job.id)
    return job.id


if __name__ == "__main__":
    main()
