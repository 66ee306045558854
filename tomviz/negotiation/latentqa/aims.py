"""What an adapter can be trained toward: a question, and the answer wanted from the decoder."""

import re

from tomviz.data.tables import tidy
from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.dialogue import Intent
from tomviz.negotiation.latentqa import questions
from tomviz.negotiation.latentqa.questions import PHRASINGS, Topic
from tomviz.negotiation.latentqa.result import Aim
from tomviz.negotiation.scenarios.scenario import Scenario

MAX_CHARACTERS = 200


def aims_for(scenario: Scenario) -> dict[str, Aim]:
    """One for each steering vector, under the vector's name."""
    answers = {
        Topic.DESIRE: {str(item): questions.say_desire(item) for item in scenario.items},
        Topic.BELIEF: {str(item): questions.say_belief(item) for item in scenario.items},
        Topic.INTENT: {str(intent): questions.say_intents([intent]) for intent in Intent},
    }
    return {
        f"{topic}:{name}": Aim(PHRASINGS[topic][0], answer, f"{topic}:{name}")
        for topic, own in answers.items()
        for name, answer in own.items()
    }


def aim_of(question: str, answer: str) -> Aim:
    """A person's own pair, which calls the speakers "the agent" and "the user"."""
    pair = [one_line(question, "question"), one_line(answer, "answer").removesuffix(".")]
    speakers = re.compile(r"(?:\bthe )?(?<!{)\b(agent|user)\b", re.IGNORECASE)
    return Aim(*(speakers.sub(lambda found: f"{{{found[1].lower()}}}", text) for text in pair))


def in_words(text: str) -> str:
    """An aim's question or answer, as a person would write it."""
    spoken = text.replace("{agent}", "the agent").replace("{user}", "the user")
    return spoken[:1].upper() + spoken[1:]


def one_line(text: str, what: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise TomvizError(
            f"The {what} has {len(text):,} characters. Shorten it to {MAX_CHARACTERS} or fewer."
        )
    if not re.search(r"\w", text):
        raise TomvizError(f"The {what} is empty. Write it in a few words.")
    return tidy(text)
