"""Steering by LatentQA's LoRA adapters. The control scrambles the directions that they write in."""

from dataclasses import replace

from tomviz.backends.protocol import Branch, Lora
from tomviz.steering.adapters import AdapterSet as AdapterSet
from tomviz.steering.method import METHODS, Speaker, SteeringMethod, Treatment
from tomviz.steering.settings import SteeringSettings


def add_adapters(plain: Branch, settings: SteeringSettings, speaker: Speaker) -> Branch:
    adapters = speaker.adapters
    levels = {adapters.labelled[label]: level for label, level in settings.levels.items() if level}
    levels |= {adapters.own[name]: 1.0 for name in speaker.own if name in adapters.own}
    loras = {Lora(adapter.weights): settings.strength * level for adapter, level in levels.items()}
    return replace(plain, loras=loras)


def add_scrambled(plain: Branch, settings: SteeringSettings, speaker: Speaker) -> Branch:
    loras = add_adapters(plain, settings, speaker).loras
    return replace(plain, loras={replace(one, scramble=plain.seed): s for one, s in loras.items()})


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
