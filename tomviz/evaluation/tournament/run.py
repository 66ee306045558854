"""A whole tournament, as one resumable job."""

import shlex
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import partial

import pandas as pd

from tomviz.agent.belief import Insight
from tomviz.agent.opponent import Opponent
from tomviz.agent.speech import Role
from tomviz.artifacts.catalogue import all_artifacts
from tomviz.artifacts.jobs import HopelessError, Resumable
from tomviz.artifacts.kinds.agent import Agent
from tomviz.artifacts.kinds.probes import Probes
from tomviz.artifacts.kinds.tournament import Tournament, TournamentManifest
from tomviz.artifacts.lookup import find_trained
from tomviz.artifacts.progress import Watch
from tomviz.backends.protocol import ModelSpec
from tomviz.data.corpus import campsite, refuse_overlap
from tomviz.data.dialogues import Dialogue, Split
from tomviz.data.negotiations import load_dialogues
from tomviz.errors import TomvizError
from tomviz.evaluation.tournament.games import play
from tomviz.evaluation.tournament.partners import Participant, participants_of
from tomviz.runtime.flags import flags
from tomviz.runtime.jobs import Run, running
from tomviz.runtime.supervisor import Worker
from tomviz.scenarios.migrations import DEFAULT_SCENARIO
from tomviz.steering.speaker import Speaker

GAMES, MOST_GAMES = 120, 10_000
_RULES = 3  # raise it when a change to the agent or its partners changes how games go


@dataclass(frozen=True)
class TournamentRequest(Resumable):
    kind = Tournament.kind

    model: ModelSpec = field(default_factory=ModelSpec)
    games: int = GAMES

    def __post_init__(self) -> None:
        if not 2 <= self.games <= MOST_GAMES:
            raise TomvizError(f"A tournament has from 2 to {MOST_GAMES:,} games.")

    @property
    def command(self) -> str:
        return shlex.join(["tomviz", "tournament", *flags(self.model, games=self.games)])


def held_out_dialogues() -> list[Dialogue]:
    tested = {one.id for one in campsite(Split.TEST)}
    return [one for one in load_dialogues("casino") if one.id in tested]


def run_tournament(
    request: TournamentRequest, worker: Worker, watch: Watch | None = None
) -> Tournament:
    """Run the job, resume it, or return its result if it is already finished."""
    dialogues = held_out_dialogues()
    people = participants_of(dialogues)
    if {one.order for one in people} != {*DEFAULT_SCENARIO.orders}:
        raise HopelessError("CaSiNo's test dialogues lack a reason for some order of the items.")
    with running(request, worker, watch) as run:
        artifacts = all_artifacts()[0]
        agent = find_trained(Agent, run.model, artifacts)
        probes = find_trained(Probes, run.model, artifacts)
        refuse_overlap({*agent.manifest.trained_on, *probes.manifest.trained_on}, dialogues)
        opponent = Opponent(run.client, Speaker(agent), probes, (Role.STEERED,))
        manifest = TournamentManifest(run.model, request.command, agent.id, probes.id)
        inputs = (agent.id, probes.id, request.games, list(map(astuple, people)), _RULES)
        folder = Tournament.folder_for("", run.model, inputs)
        return run.produce(
            Tournament, folder, partial(_play_all, run, opponent, people, request.games, manifest)
        )


def _play_all(
    run: Run,
    opponent: Opponent,
    people: Sequence[Participant],
    games: int,
    manifest: TournamentManifest,
) -> None:
    def every_way(number: int) -> pd.DataFrame:
        sharing = replace(opponent, client=run.client.remembering())
        ways = (play(sharing, people, number, insight) for insight in Insight)
        return run.piece(number, lambda: pd.concat(ways, ignore_index=True))

    run.meter.expect(games)
    played = []
    for rows in run.client.map(every_way, range(games)):
        played.append(rows)
        run.meter.advance("Playing", 1)
    rows = pd.concat(played, ignore_index=True)
    outcomes, exchanges = (rows[list(columns)] for columns in Tournament.tables.values())
    Tournament(run.folder, manifest, outcomes.drop_duplicates(ignore_index=True), exchanges).save()
