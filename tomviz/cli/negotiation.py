"""The commands that read a negotiation and chat with the agent."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from tomviz.cli import options
from tomviz.cli.output import emit, loaded
from tomviz.data.dialogues import Dialogue, Intent, Item, Ranking, Scene, Turn
from tomviz.data.transcripts import read_transcript
from tomviz.negotiation.chat import USER, checked_turn
from tomviz.negotiation.dials import DEFAULT_STRENGTH, Dials
from tomviz.negotiation.minds import Minds, Prices
from tomviz.negotiation.parts import part_for
from tomviz.negotiation.reading import read_minds, read_prices, reader_kind
from tomviz.negotiation.speech import Cue, Voice, speak
from tomviz.results.agent import Agent
from tomviz.results.catalogue import all_results
from tomviz.results.reader import PriceReader, Reader
from tomviz.serving.protocol import DEFAULT_MODEL, Dtype, ModelSpec


class ReadingMethod(StrEnum):
    PROBE = "probe"


def read(
    transcript: Annotated[str, Argument(help="A file of `Name: text` lines, or JSON messages.")],
    method: ReadingMethod = ReadingMethod.PROBE,
    model: options.Model = DEFAULT_MODEL,
    dtype: options.Precision = Dtype.FLOAT32,
    json: options.Json = False,
) -> None:
    """Read each speaker's mind at the end of a transcript."""
    dialogue, spec, results = read_transcript(transcript), ModelSpec(model, dtype), all_results()[0]
    part_for(reader_kind(dialogue), spec.name, results)
    with loaded(spec) as client:
        if dialogue.scene is Scene.BARGAIN:
            prices = read_prices(
                client, part_for(PriceReader, client.ready.model, results), dialogue
            )
            described = [_price(prices, side) for side in (0, 1)]
        else:
            minds = read_minds(client, part_for(Reader, client.ready.model, results), dialogue)
            described = [_mind(dialogue, minds, side) for side in (0, 1)]
    named = list(zip(dialogue.speakers, described, strict=True))
    lines = [f"{name}\n  " + "\n  ".join(own) for name, (_, own) in named]
    emit(json, {"method": method, "speakers": {name: fields for name, (fields, _) in named}}, lines)


def chat(
    say: Annotated[str, Option(help="Your opening turn.")],
    desire: Annotated[Item | None, Option(case_sensitive=False, help="What it wants.")] = None,
    belief: Annotated[
        Item | None, Option(case_sensitive=False, help="What it believes you want.")
    ] = None,
    intent: Annotated[
        list[Intent] | None, Option(case_sensitive=False, help="What it does. May be repeated.")
    ] = None,
    strength: Annotated[float, Option(help="0 gives the plain reply.")] = DEFAULT_STRENGTH,
    seed: Annotated[int, Option(min=0, max=2**32 - 1)] = 0,
    model: options.Model = DEFAULT_MODEL,
    dtype: options.Precision = Dtype.FLOAT32,
    json: options.Json = False,
) -> None:
    """One exchange with the agent: its plain and steered replies, and both controls."""
    dials = Dials(desire, belief, dict.fromkeys(intent or (), 1.0), strength)
    history, spec = (Turn(USER, checked_turn(say)),), ModelSpec(model, dtype)
    results = all_results()[0]
    part_for(Agent, spec.name, results)
    with loaded(spec) as client:
        agent = part_for(Agent, client.ready.model, results)
        spoken = speak(client, agent, [Cue(history, voice, dials, seed) for voice in Voice])
    replies = dict(zip(Voice, spoken, strict=True))
    strained = replies[Voice.STEERED].is_strained(replies[Voice.PLAIN])
    lines = [f"{voice + ':':10}{speech.text}" for voice, speech in replies.items()]
    lines += ["Steering is costing fluency here. Try a lower strength."] if strained else []
    emit(json, {**{str(v): s.text for v, s in replies.items()}, "strained": strained}, lines)


def _mind(dialogue: Dialogue, minds: Minds, side: int) -> tuple[dict[str, object], list[str]]:
    own, other = minds.desire(-1, side), minds.desire(-1, 1 - side)
    turns = [i for i, turn in enumerate(dialogue.turns) if turn.speaker == side]
    intents = list(minds.intents_of(turns[-1])) if turns else []
    fields: dict[str, object] = {
        "desire": own.order,
        "desire_probability": float(own.orders.max()),
        "desire_revealed": own.revealed,
        "belief": other.order,
        "belief_revealed": other.revealed,
        "intents": intents,
    }
    return fields, [
        f"wants: {_places(own.revealed)}",
        f"best guess of the private order: {_places(own.order)} ({own.orders.max():.0%})",
        f"believes the other wants: {_places(other.revealed)}",
        f"last turn: {', '.join(intents) or 'none yet'}",
    ]


def _price(prices: Prices, side: int) -> tuple[dict[str, object], list[str]]:
    price, low, high = (float(a[-1, side]) for a in (prices.price, prices.low, prices.high))
    named = bool(prices.named[-1])
    line = f"has in mind: {price:,.0f} (80% range {low:,.0f} to {high:,.0f})"
    fields: dict[str, object] = {"price": price, "low": low, "high": high, "revealed": named}
    return fields, [line if named else "no price is revealed yet"]


def _places(ranking: Ranking) -> str:
    return " > ".join(item or "?" for item in ranking) if any(ranking) else "not revealed yet"
