import json

import pandas as pd
import pytest

from tests.cli.commands import assert_refused
from tomviz.negotiation.dialogues.dialogue import Intent


def test_read_gives_each_speakers_mental_state_or_price(tomviz, trained, model, tmp_path):
    (tmp_path / "talk.txt").write_text("Ana: I need water.\nBo: I need food.\n")
    status, out, _ = tomviz("read", tmp_path / "talk.txt", *model, "--json")
    ana, bo = (json.loads(out)["speakers"][name] for name in ("Ana", "Bo"))
    assert status == 0
    assert sorted(ana["desire"]) == ["firewood", "food", "water"]
    assert (ana["desire"][0], bo["desire"][0]) == ("water", "food")
    assert (ana["belief"], bo["belief"]) == (bo["desire"], ana["desire"])
    assert set() < set(ana["intents"]) <= set(Intent)

    (tmp_path / "deal.txt").write_text("Buyer: Is it for sale?\nSeller: Yes, for $800.\n")
    seller = json.loads(tomviz("read", tmp_path / "deal.txt", *model, "--json")[1])["speakers"][
        "Seller"
    ]
    assert seller["price"] == pytest.approx(800, rel=0.3)


def test_latentqa_reads_and_answers_beside_its_controls(tomviz, decoded, model, tmp_path):
    (tmp_path / "talk.txt").write_text("Ana: I need water.\nBo: I need food.\n")
    read = ("read", tmp_path / "talk.txt", "--ask", "What does Bo need?", *model)
    assert "Add --method latentqa" in tomviz(*read)[2]
    value = json.loads(tomviz(*read, "--method", "latentqa", "--json")[1])
    assert (list(value["speakers"]), list(value["answers"])) == (
        ["Ana", "Bo"],
        ["own", "other", "none"],
    )


def test_a_saved_chat_of_100_exchanges_is_read(tomviz, trained, model, tmp_path):
    said = ["I need water, since we hike all day and there is no stream on the way up.", "Fine."]
    messages = [
        {"role": ("user", "assistant")[i % 2], "content": said[i % 2] * 2} for i in range(200)
    ]
    saved = {"format": 1, "model": "m", "messages": messages, "game": {}}
    (tmp_path / "chat.json").write_text(json.dumps(saved))
    assert tomviz("read", tmp_path / "chat.json", *model, "--csv", tmp_path / "rows.csv")[0] == 0
    assert pd.read_csv(tmp_path / "rows.csv")["turn"].max() == 200


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["read", "nowhere.txt"], "nowhere.txt"),
        (["read", "nowhere.txt", "--method", "latentqa"], "nowhere.txt"),
    ],
)
def test_bad_input_gets_one_message_before_any_model_loads(tomviz, arguments, cause, monkeypatch):
    assert_refused(tomviz, arguments, cause, monkeypatch)
