"""Small stand-ins for the datasets, so that training is tested without them."""

import random
from dataclasses import replace
from functools import cache

import numpy as np

from tomviz.negotiation.dialogues.dialogue import Dialogue, Split, Turn
from tomviz.negotiation.dialogues.sources import load_dialogues as load
from tomviz.negotiation.scenarios.builtin import BARGAIN, CAMPSITE


@cache
def load_dialogues(source):
    if source == "craigslist":
        return tuple(_bargain(number) for number in range(60))
    splits = [Split.TEST] * 6 + [Split.VALID] * 2 + [Split.TRAIN] * 16
    camps = [d for d in load("builtin") if d.scenario == CAMPSITE]
    labelled = [replace(d, id=f"made-{d.id}", split=s) for d, s in zip(camps, splits, strict=True)]
    if source == "negotiationtom":
        return tuple(labelled[:20])
    return tuple(
        replace(d, rounds=(), turns=tuple(replace(turn, intents=None) for turn in d.turns))
        for d in labelled
    )


def embed(texts):
    counts = np.array([[1 + text.count(letter) for letter in "aeiost"] for text in texts])
    return counts / np.linalg.norm(counts, axis=1, keepdims=True)


def _bargain(number):
    draws = random.Random(number)
    listed = round(10 ** draws.uniform(1.3, 4))
    wanted = round(listed * draws.uniform(0.6, 0.9))
    said = ["Is it for sale?", f"Yes, for ${listed}.", f"I can pay ${wanted}.", "Done."]
    return Dialogue(
        f"bargain-{number}",
        tuple(Turn(i % 2, text) for i, text in enumerate(said)),
        ("Buyer", "Seller"),
        BARGAIN,
        Split.VALID if number < 40 else Split.TEST,
        prices=(wanted, listed),
        category="car" if listed > 1000 else "phone",
    )


def fantom_set(number, accessible=False):
    """Cy missed the news, unless it is accessible. Al comes later, in the full context alone."""
    state = {"missed_info_accessibility": "accessible" if accessible else "inaccessible"}
    knows = {"Ann": "yes", "Bo": "yes", "Cy": "yes" if accessible else "no", "Al": "no:long"}
    listed = state | {
        "question": "Who can tell?",
        "correct_answer": [name for name in knows if knows[name] == "yes"],
        "wrong_answer": [name for name in knows if knows[name] != "yes"],
    }
    binary = [state | {"question": f"Can {n}?", "correct_answer": a} for n, a in knows.items()]
    belief = {"question": "And Cy?", "correct_answer": "no clue", "wrong_answer": "a zebra"}
    return {
        "set_id": f"{number}-0-0",
        "conv_id": number // 2,
        "joining_speaker": "Cy",
        "missed_info": "Ann told of her pet.",
        "short_context": "Ann: I have a zebra.\nBo: Nice.\nCy: Hi.",
        "full_context": "Ann: I have a zebra.\nBo: Nice.\nCy: Hi.\nAl: Hello.",
        "factQA": {"question": "What has Ann?", "correct_answer": "A small zebra"},
        "beliefQAs": [state | belief],
        **{f"{key}QA_list": listed for key in ("answerability", "infoAccessibility")},
        **{f"{key}QAs_binary": binary for key in ("answerability", "infoAccessibility")},
    }


SETS = [fantom_set(number, accessible=number >= 20) for number in range(24)]
