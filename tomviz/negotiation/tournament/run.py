"""A whole tournament, as one resumable job."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import partial

import pandas as pd

from tomviz.engine.protocol import ModelSpec
from tomviz.engine.run import Run, command_of, running
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.negotiation.agent.exchanges import Insight, Role
from tomviz.negotiation.agent.opponent import Opponent, voice_of
from tomviz.negotiation.dialogues.corpus import campsite, refuse_overlap
from tomviz.negotiation.dialogues.dialogue import Dialogue, Split
from tomviz.negotiation.dialogues.sources import load_dialogues
from tomviz.negotiation.parts.result import untrained
from tomviz.negotiation.probes.result import Probes
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO
from tomviz.negotiation.tournament.games import Participant, participants_of, play
from tomviz.negotiation.tournament.result import Tournament, TournamentManifest
from tomviz.store.catalogue import all_results
from tomviz.store.jobs import HopelessError, Resumable
from tomviz.store.progress import Watch

GAMES, MOST_GAMES = 120, 10_000
_RULES = 6  # raise it when a change to the agent or its partners changes how games go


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
        return command_of(self, self.kind)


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
        results = all_results()
        agent = voice_of(run.model, results, DEFAULT_SCENARIO)
        opponent = replace(Opponent.of(run.client, results), roles=(Role.STEERED,))
        if not (probes := opponent.probes):
            raise untrained(Probes, run.model.name, DEFAULT_SCENARIO)
        refuse_overlap({*agent.manifest.trained_on, *probes.manifest.trained_on}, dialogues)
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
        sharing = opponent.remembering()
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
