"""What the paper's tables call their methods and columns."""

from tomviz.artifacts.kinds.scorecard import Task
from tomviz.evaluation.negotiation import findings

METHODS = findings.METHODS | {
    "probe": "Reader",
    "finetune": "Fine-tuning",
    "direct": "Direct prompting",
    "cot": "Chain of thought",
    "words": "Words alone",
    "majority": "Always the same",
    "human": "Human",
}
TASKS = {
    Task.CASINO: "CaSiNo",
    Task.CRAIGSLIST: "Craigslist",
    Task.NEGOTIATIONTOM: "NegotiationToM",
    Task.FANTOM: "FANToM",
}
COLUMNS = {
    Task.CASINO: {"both": "Both", "user": "Agent 1", "assistant": "Agent 2"},
    Task.CRAIGSLIST: {"seller": "Seller R²", "buyer": "Buyer R²"},
    Task.NEGOTIATIONTOM: {
        "desire": "Desire",
        "belief": "Belief",
        "intent_micro": "Intent micro F1",
        "intent_macro": "Intent macro F1",
        "all": "ALL",
    },
    Task.FANTOM: {
        "all_star": "ALL*",
        "all": "ALL",
        "belief_choice": "Belief choice",
        "belief_distance": "Belief distance",
        "belief_token_f1": "Belief token F1",
        "answerability_all": "Answerability all",
        "answerability_list": "Answerability list",
        "answerability_yes_no": "Answerability yes/no",
        "access_all": "Access all",
        "access_list": "Access list",
        "access_yes_no": "Access yes/no",
        "fact_token_f1": "Fact token F1",
    },
}
LADDERS = {
    Task.NEGOTIATIONTOM: {
        "single": "One question",
        "desire": "Both desires",
        "states": "and beliefs",
        "all": "and intents (ALL)",
    },
    Task.FANTOM: {
        "single": "One question",
        "answerability_all": "Who could answer",
        "all": "and the rest (ALL)",
        "all_star": "and free answers (ALL*)",
    },
}
"""From one question to all of them. Each step after the second needs all that the last did."""
