"""The command that reads the speakers' mental states in a transcript."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tomviz.cli import agent_options, options
from tomviz.cli.output import emit, loaded
from tomviz.engine.protocol import Dtype
from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.dialogue import Dialogue
from tomviz.negotiation.dialogues.transcripts import on_misfit, read_transcripts
from tomviz.negotiation.latentqa import answers as asking
from tomviz.negotiation.latentqa import questions
from tomviz.negotiation.latentqa.aims import one_line
from tomviz.negotiation.latentqa.questions import Topic
from tomviz.negotiation.latentqa.result import Decoder
from tomviz.negotiation.parts.result import find_trained
from tomviz.negotiation.probes.desires import Desire, in_words
from tomviz.negotiation.probes.prices import Prices
from tomviz.negotiation.probes.reader import MentalStates, probes_for, read_all, read_dialogue
from tomviz.negotiation.scenarios.definitions import find_scenario
from tomviz.storage import write_atomically
from tomviz.store.catalogue import all_results
from tomviz.store.tables import as_csv

Described = tuple[dict[str, object], list[str]]


class ReadingMethod(StrEnum):
    PROBE = "probe"
    LATENTQA = "latentqa"


def read(
    transcript: Annotated[str, Argument(help="Text, JSON, a table or a WhatsApp export.")],
    name: Annotated[
        str | None, Option("--dialogue", help="Which to print, of several. By default, the first.")
    ] = None,
    csv: Annotated[
        Path | None, Option(help="Save the probes' reading of every turn of all.")
    ] = None,
    method: ReadingMethod = ReadingMethod.PROBE,
    ask: Annotated[str | None, Option(help="A question of your own, for LatentQA.")] = None,
    scenario: Annotated[
        str | None,
        Option(**agent_options.SCENARIO, help="By default, it is recognised from the text."),
    ] = None,
    model: options.PartModel = None,
    dtype: options.Precision = Dtype.FLOAT32,
    ray: options.Ray = None,
    json: options.Json = False,
) -> None:
    """Read what each speaker wants, believes and intends at the end of a transcript."""
    found = read_transcripts(transcript, find_scenario(scenario) if scenario else None)
    dialogues, results = {own.id: own for own in found}, all_results()
    if not (dialogue := dialogues.get(name or next(iter(dialogues)))):
        raise TomvizError(f"There is no dialogue {name!r}. The first is {next(iter(dialogues))!r}.")
    if len(dialogues) > 1 and not name:
        print(f"This is {dialogue.id!r}, the first of {len(dialogues)} dialogues.", file=sys.stderr)
    if misfit := on_misfit(dialogue):
        print(misfit, file=sys.stderr)
    is_latent = method is ReadingMethod.LATENTQA
    if ask is not None and not is_latent:
        raise TomvizError("Only LatentQA takes a question. Add --method latentqa.")
    question = None if ask is None else one_line(ask, "question")
    spec = agent_options.spec_for(model, dtype, results, dialogue.scenario if is_latent else None)
    if is_latent:  # what hasn't been trained is refused before the model loads
        find_trained(Decoder, spec.name, results, scenario=dialogue.scenario)
    else:
        probes_for(dialogue, spec.name, results)
    answers = {}
    with loaded(spec, ray) as client:
        if is_latent:
            decoder = find_trained(Decoder, client.ready.model, results, scenario=dialogue.scenario)
            answer, layer = asking.answering(client, decoder), decoder.manifest.layer
            described = _decoded(answer, dialogue, layer)
            if question:
                if unknown := asking.on_unknown(decoder, question, dialogue):
                    print(unknown, file=sys.stderr)
                answers = asking.ask_all(answer, dialogue, layer, len(dialogue.turns), question)
        else:
            described = _probed(dialogue, read_dialogue(client, dialogue, results))
        if csv:
            write_atomically(csv.absolute(), as_csv(read_all(client, dialogues.values(), results)))
    named = list(zip(dialogue.speakers, described, strict=True))
    lines = [f"{name}\n  " + "\n  ".join(own) for name, (_, own) in named]
    lines += [f"{asking.SOURCES[source]}: {said.text}" for source, said in answers.items()]
    value = {"method": method, "speakers": {name: fields for name, (fields, _) in named}}
    asked = {"answers": {source: said.text for source, said in answers.items()}} if answers else {}
    emit(json, {**value, **asked}, lines)


def _probed(dialogue: Dialogue, reading: MentalStates | Prices) -> list[Described]:
    if isinstance(reading, Prices):
        return [_price(reading, side) for side in (0, 1)]
    return [_mental_state(dialogue, reading, side) for side in (0, 1)]


def _decoded(answer: asking.Answering, dialogue: Dialogue, layer: int) -> list[Described]:
    if dialogue.scenario.is_priced:
        said = asking.ask_points(answer, dialogue, layer, asking.at_the_end(dialogue, Topic.PRICE))
        prices = map(questions.price_in, said.values())
        return [({"price": p}, [f"has in mind: {p:,.0f}" if p else "no price"]) for p in prices]
    points = asking.at_the_end(dialogue, Topic.ORDER, Topic.REVEALED)
    points += asking.of_turns(dialogue, dialogue.last_turns.values())
    stated = asking.Stated(dialogue, asking.ask_points(answer, dialogue, layer, points))
    return [_mental_state(dialogue, stated, side) for side in (0, 1)]


def _mental_state(dialogue: Dialogue, states: MentalStates | asking.Stated, side: int) -> Described:
    own, other = states.desire(-1, side), states.desire(-1, 1 - side)
    last = dialogue.last_turns.get(side)
    intents = [] if last is None else list(states.intents_of(last))
    fields: dict[str, object] = {
        "desire": own.order,
        "desire_revealed": own.revealed,
        "belief": other.order,
        "belief_revealed": other.revealed,
        "intents": intents,
    }
    guess = in_words(own.order)
    if isinstance(own, Desire):
        fields["desire_probability"] = float(own.orders.max())
        guess += f" ({own.orders.max():.0%})"
    return fields, [
        f"wants: {in_words(own.revealed)}",
        f"best guess of the private order: {guess}",
        f"believes the other wants: {in_words(other.revealed)}",
        f"last turn: {', '.join(intents) or 'none yet'}",
    ]


def _price(prices: Prices, side: int) -> Described:
    price, low, high = (float(a[-1, side]) for a in (prices.price, prices.low, prices.high))
    named = bool(prices.named[-1])
    line = f"has in mind: {price:,.0f} (80% range {low:,.0f} to {high:,.0f})"
    fields: dict[str, object] = {"price": price, "low": low, "high": high, "revealed": named}
    return fields, [line if named else "no price is revealed yet"]
