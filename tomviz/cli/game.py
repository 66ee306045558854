"""The commands that play against the agent: in words, and in a tournament."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from tomviz.cli import agent_options, options
from tomviz.cli.output import emit, showing_progress, started
from tomviz.engine.adapter import Adapter
from tomviz.engine.client import Client
from tomviz.engine.protocol import DEFAULT_MODEL, Dtype, ModelSpec
from tomviz.engine.supervisor import Worker
from tomviz.errors import TomvizError
from tomviz.negotiation.agent.cast import speaker_for
from tomviz.negotiation.agent.chat import Negotiation, checked_turn, dealt, playable
from tomviz.negotiation.agent.chat_files import export_chat
from tomviz.negotiation.agent.exchanges import Controls, Role
from tomviz.negotiation.agent.opponent import Opponent, voice_of
from tomviz.negotiation.agent.result import Agent
from tomviz.negotiation.agent.review import briefing, outcome_in_words, verdict
from tomviz.negotiation.latentqa.result import Decoder
from tomviz.negotiation.parts.result import find_trained
from tomviz.negotiation.parts.run import train_adapter
from tomviz.negotiation.scenarios.builtin import DEFAULT_SCENARIO
from tomviz.negotiation.steering import (
    DEFAULT_METHOD,
    DEFAULT_STRENGTH,
    LORA,
    METHODS,
    SteeringSettings,
)
from tomviz.negotiation.teaching.result import Negotiator
from tomviz.negotiation.tournament.run import (
    GAMES,
    TournamentRequest,
    held_out_dialogues,
    run_tournament,
)
from tomviz.negotiation.ultimatum.run import (
    PEOPLE,
    UltimatumRequest,
    people_by_dataset,
    run_ultimatums,
)
from tomviz.storage import write_atomically
from tomviz.store.catalogue import all_results, find


def chat(
    say: Annotated[
        str | None, Option(help="One opening turn, to compare replies to. Else, a whole game.")
    ] = None,
    desire: agent_options.Desire = None,
    belief: agent_options.Belief = None,
    intent: agent_options.Intents = None,
    strength: Annotated[
        float, Option(help="0 gives the plain reply, and below 0 reverses the dials.")
    ] = DEFAULT_STRENGTH,
    method: Annotated[str, Option(**options.one_of(METHODS))] = DEFAULT_METHOD,
    own: Annotated[str | None, Option(help="A part of the id of an adapter of your own.")] = None,
    steer: options.Steer = None,
    agent: Annotated[str | None, Option(help="A part of its id. By default, the best.")] = None,
    scenario: agent_options.ScenarioName = DEFAULT_SCENARIO.name,
    short: Annotated[
        bool, Option("--short", help="A few turns of talk, and then one offer to take or leave.")
    ] = False,
    seed: Annotated[int, Option(min=0, max=2**32 - 1)] = 0,
    save: Annotated[Path | None, Option(help="Keep the game in this file as it goes.")] = None,
    model: options.PartModel = None,
    dtype: options.Precision = Dtype.FLOAT32,
    ray: options.Ray = None,
    json: options.Json = False,
) -> None:
    """Play the agent in words, or compare its plain, steered and control replies to one turn."""
    played, chosen, results = (
        playable(scenario),
        METHODS[LORA.name if own else method],
        all_results(),
    )
    settings = SteeringSettings.typed(played, desire, belief, intent or (), strength)
    start = dealt(seed, played, short)
    opening = None if say is None else checked_turn(say)
    if json and not opening:
        raise TomvizError("A whole game isn't one JSON value. Add --say, or keep it with --save.")
    if agent and not model:
        voices = [one for one in results if isinstance(one, Agent | Negotiator)]
        missing = f"There is no agent {agent!r}. `tomviz results` lists them."
        model = find(Adapter, name=agent, among=voices, missing=missing).manifest.model.name
    spec = agent_options.spec_for(model, dtype, results, played if chosen.needs_adapters else None)
    concepts = {
        c.id: s for c, s in agent_options.strengths_of(steer or (), spec.name, results).items()
    }
    controls = Controls(
        settings, not (settings.levels or own), None, chosen.name, concepts=concepts
    )
    spec = spec if model or ray else speaker_for(spec, controls)
    # Refuse a missing agent or decoder before any model loads.
    if agent or settings.levels:
        voice_of(spec.name, results, played, agent)
    if chosen.needs_adapters:
        find_trained(Decoder, spec.name, results, scenario=played)
    with started(spec, ray) as worker:
        train = partial(train_adapter, worker, partial(print, file=sys.stderr), played)
        opponent = Opponent.of(Client(worker), results, played, agent, train)
        controls = opponent.with_own(controls, own)
        moves = _compare(opponent, start, opening, controls, json) if opening else None
        for game in moves or _converse(opponent, start, controls):
            if save:
                content = export_chat(replace(game, controls=controls), Path(spec.name).name)
                write_atomically(save.absolute(), content)


def _compare(
    opponent: Opponent, game: Negotiation, said: str, controls: Controls, as_json: bool
) -> Iterator[Negotiation]:
    game = replace(opponent, roles=tuple(Role)).answer(game, said, controls)
    replies = game.talks[-1].replies
    strained = replies[Role.STEERED].is_strained(replies[Role.PLAIN])
    texts = {str(role): speech.text for role, speech in replies.items()}
    lines = [f"{role + ':':10}{text}" for role, text in texts.items()]
    lines += ["Steering is costing fluency here. Try a lower strength."] if strained else []
    emit(as_json, {**texts, "strained": strained}, lines)
    yield game


def _converse(opponent: Opponent, game: Negotiation, controls: Controls) -> Iterator[Negotiation]:
    """The game after each line of the input, until either runs out."""
    print(briefing(game), *filter(None, [opponent.lacks(game.scenario)]), sep="\n")
    print("Type a turn and press Enter. Say goodbye to walk away.")
    opponent = replace(opponent, roles=(Role.STEERED,))
    while not game.ending:
        try:
            game = opponent.answer(game, input("You: "), controls)
        except EOFError:
            print("\nThe game was left unfinished.")
            return
        except TomvizError as error:
            print(error, file=sys.stderr)
        else:
            print(f"Agent: {game.talks[-1].reply}")
            yield game
    print(f"{outcome_in_words(game)}. {verdict(game)}")


def tournament(
    games: Annotated[int, Option(help="Each is played with every kind of reading.")] = GAMES,
    model: options.Model = DEFAULT_MODEL,
    dtype: options.Precision = Dtype.FLOAT32,
    ray: options.Ray = None,
    json: options.Json = False,
) -> None:
    """Does reading its partner win the agent anything? It resumes if stopped."""
    request = TournamentRequest(ModelSpec(model, dtype), games)
    held_out_dialogues()  # refuse a missing dataset before any model loads
    with Worker(request.model, ray=ray) as worker, showing_progress() as watch:
        emit(json, *run_tournament(request, worker, watch).report.summary())


def ultimatum(
    people: Annotated[int, Option(help="The most from each dataset.")] = PEOPLE,
    model: options.Model = DEFAULT_MODEL,
    dtype: options.Precision = Dtype.FLOAT32,
    ray: options.Ray = None,
    json: options.Json = False,
) -> None:
    """What does reading win in the short game, on real people's turns? It resumes if stopped."""
    request = UltimatumRequest(ModelSpec(model, dtype), people)
    people_by_dataset(people)  # refuse a missing dataset before any model loads
    with Worker(request.model, ray=ray) as worker, showing_progress() as watch:
        emit(json, *run_ultimatums(request, worker, watch).report.summary())
