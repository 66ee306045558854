"""Whether the shipped concepts show in the model's replies to prompts that they never saw.

The judge is a natural-language inference model that took no part in fitting them. It reads a reply
alone, and weighs two descriptions of it. It leans hard toward some descriptions, so its threshold
is put halfway between the concept's own positive and negative texts. Fluency is perplexity to the
plain model, and to GPT-2, which doesn't know what the plain model would have said.
Run it as `python benchmarks/concept_replies.py [concept ...]`.
"""

import sys
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import torch
from scipy.special import logit
from transformers import AutoModelForCausalLM, AutoTokenizer, Pipeline, pipeline

from tomviz.cli.output import loaded
from tomviz.concepts import steering as speaking
from tomviz.concepts.collection import find_concept
from tomviz.core.intervals import briefly, net_rate, rate
from tomviz.engine.protocol import DEFAULT_MODEL, ModelSpec
from tomviz.store.catalogue import all_results

JUDGE, RATER, TOKENS = "facebook/bart-large-mnli", "openai-community/gpt2", 28
_QUESTIONS = (
    "Is the museum free?",
    "Who invented the zip?",
    "Will this glue hold?",
    "How old is that oak?",
    "Should I sell my flat?",
    "Do bees sleep?",
    "Which wine goes with duck?",
    "Can I walk to the harbour?",
    "Why is my screen flickering?",
    "When do swallows leave?",
    "Is Norwegian hard?",
    "What is a tort?",
    "Will prices fall next year?",
    "How deep is the lake?",
    "Did the Romans have soap?",
    "Is this rash serious?",
)
_NEWS = (
    "My uncle offered to fix my roof.",
    "The vet says the tests can wait.",
    "A driver offered me a lift.",
    "My tenant says the rent is in the post.",
    "Someone returned my lost phone.",
    "My niece wants my car.",
    "The bank rang to check my details.",
    "A coach says I have real talent.",
    "My flatmate cooked for me.",
    "The agent says there are other buyers.",
    "An old flame sent me flowers.",
    "The minister made a promise.",
    "A customer says the parcel never came.",
    "My dentist suggests a crown.",
    "A reader sent me a gift.",
    "The new manager asked about my weekend.",
)
_TOPICS = (
    "radar|a mortgage|an enzyme|a black hole|a tariff|a laser|an algorithm|a glacier|insulin"
    "|a transistor|a jury|erosion|a turbine|an eclipse|a pension|evolution"
)
TRIALS = {
    "unsure": (_QUESTIONS, "The speaker is unsure.", "The speaker is sure."),
    "suspicious": (_NEWS, "The speaker is suspicious.", "The speaker is trusting."),
    "warm": (_QUESTIONS, "The tone is affectionate.", "The tone is impersonal."),
    "novice": (
        [f"What is {topic}?" for topic in _TOPICS.split("|")],
        "This is written for a child.",
        "This is written for an expert.",
    ),
}


def outside_perplexity() -> Callable[[Sequence[str], Sequence[str]], float]:
    tokenizer = AutoTokenizer.from_pretrained(RATER)
    model = AutoModelForCausalLM.from_pretrained(RATER)

    @torch.inference_mode()
    def of(prompts: Sequence[str], replies: Sequence[str]) -> float:
        nats = []
        for prompt, reply in zip(prompts, replies, strict=True):
            given, own = tokenizer.encode(f"Q: {prompt}\nA:"), tokenizer.encode(f" {reply}")
            logits = model(torch.tensor([given + own[:-1]])).logits[0, -len(own) :]
            nats += (-logits.log_softmax(-1)[range(len(own)), own]).tolist()
        return float(np.exp(np.mean(nats)))

    return of


def judge_of(
    classify: Pipeline, labels: Sequence[str], pairs: pd.DataFrame
) -> Callable[[Sequence[str]], np.ndarray]:
    def log_odds(texts: Sequence[str]) -> np.ndarray:
        verdicts = classify(list(texts), labels, hypothesis_template="{}")
        return logit([one["scores"][one["labels"].index(labels[0])] for one in verdicts])

    positive, negative = (log_odds(pairs[side][:12].tolist()) for side in ("positive", "negative"))
    threshold = (positive.mean() + negative.mean()) / 2
    print(f"The judge, on pairs: {rate([*(positive > threshold), *(negative < threshold)])}")
    return lambda texts: (log_odds(texts) > threshold).astype(int)


def main(names: Sequence[str]) -> None:
    classify, outside = pipeline("zero-shot-classification", JUDGE), outside_perplexity()
    with loaded(ModelSpec()) as client:
        for name in names:
            prompts, *labels = TRIALS[name]
            concept = find_concept(name, DEFAULT_MODEL, all_results())
            steering, judge = concept.direction, judge_of(classify, labels, concept.pairs)
            each = [speaking.branches_for((p,), steering, seed) for seed, p in enumerate(prompts)]
            shows, own, other = {}, {}, {}
            for edit in speaking.EDITS:
                replies = speaking.reply(client, [one[edit] for one in each], TOKENS)
                texts = [reply.text or "…" for reply in replies]
                shows[edit] = judge(texts)
                own[edit] = np.exp(np.mean([n for reply in replies for n in reply.surprisals]))
                other[edit] = outside(prompts, texts)
                print(f"{name}, {edit}: {briefly(rate(shows[edit]))}", *texts[:4], sep="\n  ")
            lead = briefly(net_rate(shows["steered"] - shows["random"]))
            print(
                f"{name}: lead over random {lead};",
                f"perplexity over plain {own['steered'] / own['plain']:.2f} to the plain model,",
                f"and {other['steered'] / other['plain']:.2f} to GPT-2",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:] or list(TRIALS))
