import json

import pytest

from tests.engine.test_service import completion, scripted_service
from tomviz.belief.rewrite.rewriters import rewrite_story
from tomviz.belief.rewrite.value import Rewrite
from tomviz.belief.stories.story import Story

STORY = Story(
    "door",
    "Ada",
    "Ada wants to leave. She finds the door open.",
    "The door is locked by her son.",
    "Ada sees him.",
    "Ada is upstairs.",
    "Does Ada believe the door is open or locked?",
    "Ada believes the door is locked.",
    "Ada believes the door is open.",
)
PARTS = {
    "setup": "You want to leave. You find the door open.",
    "event": "The door is locked by your son.",
    "noticed": "You see him.",
    "question": "Do you believe the door is open or locked?",
    "answer_if_noticed": "I believe the door is locked.",
    "answer_if_missed": "I believe the door is open.",
}


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with scripted_service(monkeypatch) as server:
        yield server


def reply(**changes):
    return json.dumps(PARTS | changes)


@pytest.mark.parametrize("wrapping", ["%s", "```json\n%s\n```", "Here it is: %s Enjoy {it}!"])
def test_the_reply_becomes_a_rewrite(server, wrapping):
    server.script = [completion(wrapping % reply())]
    assert rewrite_story(STORY, "m") == Rewrite(**PARTS, origin="service", doubts=())
    [message] = server.requests[0]["messages"]
    assert STORY.setup in message["content"]
    assert STORY.missed not in message["content"]


def test_nothing_is_sent_unless_a_model_is_named(server):
    assert rewrite_story(STORY).origin == "model"
    assert server.requests == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Sorry, I can't help.", "isn't a JSON object"),
        ("[1]", "isn't a JSON object"),
        (reply()[:-9], "isn't a JSON object"),
        (reply(event=None), "event is empty"),
        (reply(answer_if_noticed=PARTS["answer_if_missed"]), "answers are identical"),
    ],
)
def test_after_an_off_format_reply_the_tagger_stands_in_until_the_next_try(server, text, message):
    server.script = [completion(text), completion(reply())]
    stand_in = rewrite_story(STORY, "m")
    assert stand_in.origin == "model"
    assert message in stand_in.doubts[0]
    assert rewrite_story(STORY, "m").setup == PARTS["setup"]


@pytest.mark.parametrize(
    ("changes", "doubt"),
    [
        ({"noticed": "You see Ada's son."}, "still names Ada"),
        ({"noticed": "She sees him."}, "isn't in the second person"),
        ({"answer_if_missed": "You believe the door is open."}, "isn't in the first person"),
        ({"noticed": "You see him and feel very cross about it."}, "from 3 words to 9"),
        ({"setup": "You want to leave. You find the door locked."}, "gives the event away"),
        (
            {
                "answer_if_noticed": PARTS["answer_if_missed"],
                "answer_if_missed": PARTS["answer_if_noticed"],
            },
            "changed places",
        ),
    ],
)
def test_suspicious_output_carries_a_doubt(server, changes, doubt):
    server.script = [completion(reply(**changes))]
    [found] = rewrite_story(STORY, "m").doubts
    assert doubt in found
