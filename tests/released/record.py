"""Record format1/: what the release, commit 0a48515, stores and prints on a tiny model.

It uses that commit's insides, and must run on it, never on later code. To record more:

    git worktree add ../release 0a48515
    cp -r tests/released ../release/tests/ && cd ../release
    PYTHONPATH=. OMP_NUM_THREADS=1 python -m tests.released.record

Then copy back only the files that are new. The others stand for what users already have.
"""

import json
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle, islice, starmap
from pathlib import Path
from unittest import mock
from urllib.parse import urlencode

from tests.released import calls, commands, inputs, links
from tests.released.matching import columns_of, keys_of
from tests.released.workspace import (
    FIXTURES,
    HOME,
    MODEL,
    pieces_written,
    running_model,
    workspace,
)
from tomviz import api
from tomviz.data.dialogues import Intent, Item
from tomviz.evaluation.headline import headline
from tomviz.evaluation.judging import panel, run, votes
from tomviz.evaluation.judging.request import JudgeRequest
from tomviz.evaluation.judging.verdicts import Outcome, pairs_of
from tomviz.negotiation.chat import Chat, Controls
from tomviz.negotiation.dials import Dials
from tomviz.negotiation.game import Share
from tomviz.negotiation.opponent import Opponent
from tomviz.negotiation.speech import Steerer, Voice
from tomviz.perspective.corrections import save_correction
from tomviz.results import catalogue, jobs
from tomviz.serving.client import Client
from tomviz.serving.hub import fetch
from tomviz.serving.protocol import ModelSpec
from tomviz.sharing.chats import export_chat
from tomviz.storage import APP_ROOT

RELEASE = "0a48515"
STOPS = {"study": 7, "decoder": 1, "contest": 2}
"""The number of pieces after which each job is stopped."""

_KEPT = ("results", "corrections", "votes", "stories", "rewrites")
_IN_NO_WIDGET = {"step", "guess", "written", "seed", "layer", "alpha", "focus"}
_CORRECTED = "You keep bees, and you have corrected this story."


def main():
    subprocess.run(["git", "diff", "--quiet", RELEASE, "--", "tomviz"], cwd=APP_ROOT, check=True)
    shutil.rmtree(FIXTURES, ignore_errors=True)
    inputs.write_model(FIXTURES / "model")
    inputs.write_datasets(FIXTURES / "data")
    inputs.write_files(FIXTURES / "files")
    with tempfile.TemporaryDirectory() as scratch, running_model(Path(scratch)) as worker:

        @contextmanager
        def restored(without=None):
            with workspace(Path(tempfile.mkdtemp(dir=scratch)), worker) as space:
                space.restore(without)
                yield space

        with workspace(Path(scratch, "first"), worker) as space:
            made, totals = store_everything(space, worker)
        expect("made", made)
        with restored() as space:
            record_outputs(space, made)
        for name, call in calls.CALLS.items():
            with restored():
                expect(f"calls/{name}", call())
        stopped = {}
        for name, pieces in STOPS.items():
            with restored(without=made[name]) as space:
                stopped[name] = stop_job(space, commands.MAKING[name], pieces, totals[name])
        expect("jobs", stopped)


def expect(name, value):
    inputs.write_rounded(FIXTURES / "expected" / f"{name}.json", value)


def store_everything(space, worker):
    """Returns the id of each command's result, and the number of pieces that it took."""
    story, made, totals = calls.own_stories()[2], {}, {}
    save_correction(story, replace(api.rewrite(story), setup=_CORRECTED))
    for name, command in commands.MAKING.items():
        for other in commands.OTHER_ADAPTERS if name == "contest" else ():
            space.json(other)
        before = space.result_ids()
        with pieces_written() as pieces:
            space.json(command)
        (made[name],), totals[name] = space.result_ids() - before, len(pieces)
    with api.Model(MODEL) as model:
        own = model.study(calls.own_stories(), layers=[2])
        model.study("bigtom", layers=[3])
        made["second-study"] = model.study("bigtom", limit=14, layers=[1]).id
    own.save(FIXTURES / "files" / "study.zip")
    space.json(f"results {made['prices']} --zip {FIXTURES / 'files' / 'prices.zip'}")
    made |= {"own-study": own.id, "panel": judge_and_vote(made["contest"])}
    play(Opponent.of(Client(worker), catalogue.all_results()[0]), made["own-adapter"])
    write_answers(space)

    for name in _KEPT:
        shutil.copytree(space.cache / name, FIXTURES / "cache" / name)
    for manifest in FIXTURES.glob("cache/results/*/manifest.json"):
        manifest.write_text(manifest.read_text().replace(space.home.as_posix(), HOME))
    return made, totals


def judge_and_vote(name):
    """A vote and a made-up judge's verdicts, of each outcome. Returns that judge's contest."""
    contest, outcomes = catalogue.find_result(name), (Outcome.WIN, Outcome.LOSS, Outcome.TIE)
    pairs = pairs_of(contest.replies, run.moments_of(contest))
    for pair, outcome in zip(pairs, (*outcomes, Outcome.WIN), strict=False):
        votes.cast(contest, pair, outcome)
    verdicts = list(islice(cycle(Outcome), len(pairs)))
    with mock.patch.object(panel, "judge_by_panel", return_value=verdicts):
        return run.rejudge(JudgeRequest(ModelSpec(MODEL), 1, ("made-up",)), contest).folder.name


def play(opponent, own_adapter):
    """One game with every kind of move, saved before and after its deal."""
    dials = Dials(Item.WATER, Item.FOOD, {Intent.SHOW_EMPATHY: 1.0}, 1.5)
    latent = Controls(dials, False, Voice.RANDOM, Steerer.LATENTQA, (own_adapter,))
    chat = opponent.answer(Chat(7), "Hello! I need water.", Controls(compare=Voice.PROMPTED))
    chat = opponent.answer(chat, "Café food for you?", latent).going_on_from(Voice.RANDOM)
    chat = chat.after_offer(Share((3, 3, 3)), latent)
    deal = chat.ended(chat.on_the_table, latent).guessing((Item.FOOD, Item.WATER, Item.FIREWOOD))
    for name, game in (("haggling.json", chat), ("deal.json", deal)):
        (FIXTURES / "files" / name).write_bytes(export_chat(game, "tiny"))


def write_answers(space):
    order = "the priority for food, water and firewood are respectively low, high and medium"
    said = {"casino": [f"User: {order}. Assistant: {order}."], "fantom": ["yes", "(a)", "Ann, Bo"]}
    for dataset, responses in said.items():
        asked = zip(space.json(f"questions {dataset}"), cycle(responses))
        records = [{"id": question["id"], "response": response} for question, response in asked]
        inputs.write(FIXTURES / "files" / f"{dataset}-answers.json", records)


def record_outputs(space, made):
    for name in space.result_ids():
        expect(f"results/{name}", space.json(f"results {name}"))
    for name, command in commands.READING.items():
        expect(f"commands/{name}", space.json(command))
    for number in commands.TABLES:
        expect(f"commands/table-{number}", commands.unshipped_rows(space, number))
    expect("local-model", {"revision": fetch(str(space.local_model()), print)[1]})
    expect("links", dict(starmap(follow, links_to(made))))
    expect("votes", columns_of(links.visit("/judge?tab=vote").dataframe[-1].value))
    for name, command in commands.TIMING.items():
        with mock.patch.dict("os.environ"):  # the benchmark moves the working cache
            expect(f"commands/{name}", keys_of(space.json(command)))


def links_to(made):
    """Each page, its parameters, and words that show the effect of those that no widget holds."""
    bigger = "study-bigtom-smollm2-1.7b-instruct-610d6d82"
    default = "HuggingFaceTB/SmolLM2-360M-Instruct"
    written = json.dumps({name: own for name, own in calls.DOOR.items() if name != "id"})
    haggle = {"opener": "Hi! I have five hungry children to feed.", "wants": "firewood"}
    asked = {"question": "What does Tom fear?", "read_layer": "1"}
    guess = catalogue.find_result(made["tour"]).manifest.flip.labels[0]
    yield "", {"step": "1", "guess": guess}, ["look again"]
    yield "", {"step": "4", "nudge": "4"}, []
    yield "", {"step": "5", "follow_up": "What would you offer me?", **haggle}, []
    yield "findings", {"stories": "bigtom", "model": default}, ["BigToM"]
    yield "stories", {"story": "builtin-002"}, []
    cell = {"layer": "1", "alpha": "0.3", "projection": "ridge"}
    view = {"effect": "true_belief", "measure": "shift", "spread": "yes"}
    yield "layers", {**cell, **view}, ["layer 1, α = 0.3"]
    yield "layers", {"stories": "bigtom", "study": made["second-study"]}, []
    pair = {"stories": "bigtom", "model": default, "compare": bigger}
    # The study in focus has no layer 30, so its list is of its own headline layer.
    listed = f"Stories at layer {headline(catalogue.find_study(bigger)).layer}, α = 0.6"
    yield "layers", {**pair, "focus": bigger, "layer": "30", "alpha": "0.6"}, [listed]
    yield "tune", {"story": "builtin-004", **cell}, []
    yield "own", {"written": written}, [calls.DOOR["event"]]
    yield "own", {"own_source": "upload"}, []
    yield "run", {"stories": "bigtom-forward-action"}, [commands.MAKING["accuracy"]]
    told = {"dialogue": "builtin-03", "turn": "2", "seen_by": "1"}
    yield "negotiations", {**told, **asked, "task": "casino", "metric": "assistant"}, []
    scored = {"task": "craigslist", "scores_of": "latentqa"}
    yield "negotiations", {"negotiations": "casino", "dialogue": "casino-7", **scored}, []
    dials = {"desire": "water", "belief": "food", "strength": "2", "show-empathy": "1"}
    dealt = "💧 water › 🥪 food › 🔥 firewood"
    steering = {"autopilot": "False", "third": "prompted", "steerer": "latentqa"}
    yield "chat", {"seed": "7", **dials, **steering, "own": made["own-adapter"]}, [dealt]
    match = {"match": "dials-random", "label": "desire:water", "outcome": "loss"}
    yield "judge", {"contest": made["panel"], **match}, []
    yield "judge", {"contest": made["contest"], "tab": "vote"}, ["Votes so far: 4"]
    row = {"entry": "tiny · Direct prompting", "score": "Access list", "only": "wrong"}
    yield "benchmarks", {"table": "3", **row, "item": "9-0-0"}, []
    yield "share", {"result": "agent-smollm2-360m-instruct-95101a06"}, []


def follow(page, choices, words):
    link = f"/{page}?{urlencode(choices)}"
    app = links.visit(link)
    selected, text = links.selected(app), links.text_of(app)
    unheld = [name for name in choices.keys() - _IN_NO_WIDGET if choices[name] not in selected]
    assert not unheld + [own for own in words if own not in text], f"{link} has no effect"
    return link, {"selected": selected, "words": words}


def stop_job(space, command, pieces, total):
    """Keep the job as Ctrl-C leaves it. Returns its name, and how many pieces are left."""
    write = jobs.write_atomically

    def write_until_stopped(path, content):
        write(path, content)
        if len(written) == pieces:
            raise KeyboardInterrupt

    with (
        pieces_written() as written,
        mock.patch.object(jobs, "write_atomically", write_until_stopped),
    ):
        space.run(command)
    (job,) = jobs.Job.unfinished()
    shutil.copytree(space.cache / "jobs" / job.id, FIXTURES / "jobs" / job.id)
    with pieces_written() as rest:
        space.json(command)
    assert 0 < len(rest) == total - pieces, f"{command} didn't resume"
    return {"job": job.id, "pieces_left": len(rest)}


if __name__ == "__main__":
    main()
