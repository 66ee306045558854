"""Hearing and reading each person, and making them one offer, as a resumable job."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

from tomviz.engine.client import Client
from tomviz.engine.protocol import ModelSpec
from tomviz.engine.run import command_of, running
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.negotiation.agent.cast import probes_of, reader_of
from tomviz.negotiation.agent.chat import USER, without_terms
from tomviz.negotiation.agent.ears import Ears, lend
from tomviz.negotiation.agent.exchanges import Act, Insight
from tomviz.negotiation.agent.hearing import Standing, act_of
from tomviz.negotiation.agent.script import Scene
from tomviz.negotiation.agent.strategy import best_ultimatum, chances_of_orders
from tomviz.negotiation.dialogues.corpus import refuse_overlap
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.probes.reader import read_states
from tomviz.negotiation.probes.result import Probes
from tomviz.negotiation.scenarios.game import Game
from tomviz.negotiation.scenarios.scenario import SCENARIOS
from tomviz.negotiation.tournament.run import held_out_dialogues
from tomviz.negotiation.ultimatum.people import Person, campers, dealers
from tomviz.negotiation.ultimatum.result import UltimatumManifest, Ultimatums
from tomviz.store.catalogue import all_results
from tomviz.store.jobs import Resumable
from tomviz.store.progress import Watch

PEOPLE = 250
_RULES = 1  # raise it when a change to the agent changes its offers
_PEOPLE_A_PIECE = 10


@dataclass(frozen=True)
class UltimatumRequest(Resumable):
    """`people` is the most from each dataset."""

    kind = Ultimatums.kind

    model: ModelSpec = field(default_factory=ModelSpec)
    people: int = PEOPLE

    def __post_init__(self) -> None:
        if self.people < 2:
            raise TomvizError("The short game needs at least 2 people.")

    @property
    def command(self) -> str:
        return command_of(self, self.kind)


def people_by_dataset(most: int) -> dict[str, list[Person]]:
    found = {"casino": campers(held_out_dialogues()), "deal-or-no-deal": dealers()}
    return {name: list(islice(people, most)) for name, people in found.items()}


def run_ultimatums(
    request: UltimatumRequest, worker: Worker, watch: Watch | None = None
) -> Ultimatums:
    """Run the job, resume it, or return its result if it is already finished."""
    people = people_by_dataset(request.people)

    def compute() -> None:
        pieces = []
        run.meter.expect(sum(map(len, people.values())))
        for name, own in people.items():
            reader = reader_of(probes.get(name), run.client, lend)
            for start in range(0, len(own), _PEOPLE_A_PIECE):
                some = own[start : start + _PEOPLE_A_PIECE]
                play = partial(offers_to, some, reader, ears, probes.get(name))
                pieces.append(run.piece((name, start), play).assign(dataset=name))
                run.meter.advance("Making offers", len(some))
        rows = pd.concat(pieces, ignore_index=True)[list(Ultimatums.tables["offers"])]
        Ultimatums(run.folder, UltimatumManifest(run.model, request.command, parts), rows).save()

    with running(request, worker, watch) as run:
        results, probes = all_results(), dict[str, Probes]()
        ears = Ears.of(run.client, results)
        for name, (person, *_) in people.items():
            own = probes_of(run.model, results, SCENARIOS[person.scenario.name])
            if isinstance(own, Probes):
                refuse_overlap(own.manifest.trained_on, held_out_dialogues())
                probes[name] = own
        parts = (ears.adapter.parent.name, *(own.id for own in probes.values()))
        said = [list(map(astuple, person.talk)) for own in people.values() for person in own]
        folder = Ultimatums.folder_for("", run.model, parts, said, _RULES)
        return run.produce(Ultimatums, folder, compute)


def offers_to(
    people: Sequence[Person], client: Client, ears: Ears, probes: Probes | None
) -> pd.DataFrame:
    scenes = [list(_scenes(person)) for person in people]
    labels, rows = iter(ears.labels([scene for own in scenes for scene in own])), []
    for person, own in zip(people, scenes, strict=True):
        heard = [act_of(next(labels), scene, Standing()) for scene in own]
        probed = _probed(client, probes, person) if probes else None
        for insight in Insight:
            outcome = outcome_of(person, belief_about(person, heard, probed, insight))
            rows.append({"person": person.name, "insight": str(insight), **outcome})
    return pd.DataFrame(rows)


def belief_about(
    person: Person, heard: Sequence[Act], probed: np.ndarray | None, insight: Insight
) -> np.ndarray:
    """The chance of each of their possible values, from that of the orders which it agrees with."""
    scenario, possible = person.scenario, person.possible
    if insight is Insight.TRUTH:
        return (possible == person.values).all(1).astype(float)
    chances = chances_of_orders(scenario, [(act, None) for act in heard], probed, insight, ())
    places = np.array([[scenario.items.index(item) for item in own] for own in scenario.orders])
    agrees = (np.diff(possible[:, places]) <= 0).all(-1)
    weights = agrees @ chances / agrees.sum(1)
    return weights / weights.sum()


def outcome_of(person: Person, belief: np.ndarray) -> dict[str, float]:
    """They take an offer that is worth at least half of their points."""
    game, walk_away = Game(person.scenario), person.scenario.payoffs.walk_away
    theirs = np.array([share.counts for share in game.shares()])
    gains = person.rivals @ (game.whole.counts - theirs).T - walk_away
    chosen = [best_ultimatum(own, person.possible @ theirs.T, belief) for own in gains]
    taken = 2 * theirs[chosen] @ person.values >= person.values @ game.whole.counts
    won = gains[range(len(chosen)), chosen] * taken
    return {"points": float(walk_away + won.mean()), "taken": float(taken.mean())}


def _scenes(person: Person) -> Iterator[Scene]:
    for before, turn in zip((None, *person.talk), person.talk, strict=False):
        if turn.speaker == USER:
            last = before.text if before and before.speaker != USER else ""
            yield Scene(person.scenario, None, last, turn.text)


def _probed(client: Client, probes: Probes, person: Person) -> np.ndarray:
    """As in a game, the probes read the other side's turns only where they name no item."""
    scenario = probes.manifest.scenario
    turns = (
        turn if turn.speaker == USER else replace(turn, text=without_terms(turn.text, scenario))
        for turn in person.talk
    )
    talk = Dialogue(person.name, tuple(turn for turn in turns if turn.text), scenario=scenario)
    return read_states(client, probes, talk).orders[-1, USER]
