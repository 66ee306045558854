"""Steering by LatentQA's LoRA adapters. The control scrambles the directions that they write in."""

from dataclasses import replace

from tomviz.engine.protocol import Branch
from tomviz.negotiation.steering.method import METHODS, SteeringMethod, Treatment
from tomviz.negotiation.steering.settings import SteeringSettings
from tomviz.negotiation.steering.speaker import Speaker


def add_adapters(plain: Branch, settings: SteeringSettings, speaker: Speaker) -> Branch:
    levels = {speaker.adapter(label): level for label, level in settings.levels.items() if level}
    levels |= {adapter: 1.0 for name, adapter in speaker.adapters.items() if name in speaker.own}
    loras = {adapter.lora: settings.strength * level for adapter, level in levels.items()}
    return replace(plain, loras=loras)


def add_scrambled(plain: Branch, settings: SteeringSettings, speaker: Speaker) -> Branch:
    loras = add_adapters(plain, settings, speaker).loras
    return replace(plain, loras={one.control(plain.seed): s for one, s in loras.items()})


LORA = SteeringMethod(
    "latentqa",
    "LatentQA",
    "LatentQA",
    add_adapters,
    control=Treatment("scrambled", "Scrambled adapter", "a scrambled adapter", add_scrambled),
    needs_adapters=True,
    about="LatentQA turns on adapters, each trained until a decoder reading the activations gives "
    "the wanted answer.",
    order=0,
)
METHODS.add(LORA)
