"""Conversations as corpora and apps export them. Their text was written for these tests."""

import json

import pytest

from tests.data.test_file_forms import zipped
from tomviz.data.files import MAX_CORPUS_BYTES
from tomviz.errors import TomvizError
from tomviz.negotiation.dialogues.dialogue import Turn
from tomviz.negotiation.dialogues.sources import load_dialogues
from tomviz.negotiation.dialogues.transcripts import (
    on_misfit,
    parse_transcript_file,
    read_transcripts,
)
from tomviz.storage import data_dir

TURNS = (Turn(0, "Our water is gone."), Turn(1, "Have mine. Note: I keep the food."))
MARK = "\N{LEFT-TO-RIGHT MARK}"
IPHONE = (
    "[{0}] Kai: {mark}Kai is a contact.\n[{0}] Kai: Our water is gone.\n"
    "{mark}[{0}] Lea: {mark}sticker omitted\n"
    "[{0}] Lea: Have mine. {mark}<This message was edited>\n"
    "Note: I keep the food.\n"
)
ANDROID = (
    '{0} - Kai changed the subject to "Trip: May"\n{0} - Kai: Our water is gone.\n'
    "{0} - Lea: <Medien ausgeschlossen>\n{0} - Kai: This message was deleted\n"
    "{0} - Lea: IMG-1.jpg (file attached)\n{0} - Lea: Have mine.\nNote: I keep the food.\n"
)
STAMPS = ["9.1.2027 07.05", "1/9/27, 7:05\u202fPM", "2027-01-09, 07:05:59", "9/1/27 7:05 p.\xa0m."]
MESSAGES = [
    {"role": role, "content": t.text} for role, t in zip(("Kai", "Lea"), TURNS, strict=True)
]
SHAREGPT = [{"from": "system", "value": "Be kind."}]
SHAREGPT += [{"from": who, "value": t.text} for who, t in zip(("human", "gpt"), TURNS, strict=True)]
TALK = "THEM: i need the ball <eos> YOU: then the books are mine <eos> THEM: <selection>"


def parsed(content):
    return parse_transcript_file(content.encode() if isinstance(content, str) else content)


@pytest.mark.parametrize("stamp", STAMPS)
@pytest.mark.parametrize("layout", [IPHONE, ANDROID], ids=["iPhone", "Android"])
def test_whatsapp_gives_only_what_people_typed(layout, stamp):
    text = layout.format(stamp, mark=MARK)
    export = zipped({"_chat.txt": text.replace("\n", "\r\n"), "list.txt": "eggs", "a.jpg": "?"})
    for (dialogue,) in map(parsed, (text, export)):
        assert (dialogue.speakers, dialogue.turns) == (("Kai", "Lea"), TURNS)


def test_a_long_chat_opens_as_a_dialogue_for_each_day():
    days = parsed("".join(ANDROID.format(f"{day}.1.2027 07.05") for day in range(1, 32)))
    assert [(day.id, day.turns) for day in days] == [(f"{n}.1.2027", TURNS) for n in range(1, 32)]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        (json.dumps({"conversations": SHAREGPT}), ["transcript"]),
        (json.dumps([{"id": name, "conversations": SHAREGPT} for name in ("x", 7)]), ["x", "7"]),
        ("\n".join([json.dumps({"messages": MESSAGES})] * 2), ["1", "2"]),
        ("\n".join(map(json.dumps, MESSAGES)), ["transcript"]),
        (json.dumps([MESSAGES] * 3), ["1", "2", "3"]),
    ],
)
def test_message_lists_open_as_many_dialogues_as_they_hold(text, ids):
    assert [(one.id, one.turns) for one in parsed(text)] == [(name, TURNS) for name in ids]


@pytest.mark.parametrize(
    "line",
    [
        f"<input> 3 2 1 4 2 0 </input> <dialogue> {TALK} </dialogue> <output> item0=3 </output> "
        "<partner_input> 3 0 1 2 2 4 </partner_input>",
        f"3 2 1 4 2 0 {TALK} item0=3 item1=1 item2=0 <eos> reward=10 agree 3 0 1 2 2 4",
    ],
    ids=["tagged", "raw"],
)
def test_deal_or_no_deal_has_its_own_scenario_and_each_sides_values(line):
    first, second = parsed(f"{line}\n\n{line}\n")
    assert (first.id, second.id, first.speakers) == (
        "line-1",
        "line-3",
        ("The partner", "The player"),
    )
    assert first.turns == (Turn(0, "i need the ball"), Turn(1, "then the books are mine"))
    assert first.scenario.items == ("books", "hats", "balls")
    assert first.priorities == (("balls", "hats", "books"), ("hats", "books", "balls"))


def test_a_haggle_between_any_names_is_a_bargain_with_the_buyer_first():
    (talk,) = parsed("Kai: I'm selling it for 300.\nLea: It is scratched. 200?\nKai: 260, then.")
    assert (talk.scenario.name, talk.speakers, talk.turns[0].speaker) == (
        "bargain",
        ("Lea", "Kai"),
        1,
    )


def test_one_stray_word_picks_no_scenario():
    assert on_misfit(parsed("Kai: Shall I book a table?\nLea: Please do.")[0])


@pytest.mark.parametrize("name", ["casino/casino_test.json", "craigslist/test.json"])
def test_a_corpus_file_opens_with_the_labels_that_its_dataset_has(name, real_datasets):
    found = {one.id: one for one in read_transcripts(data_dir() / name)}
    known = [one for one in load_dialogues(name.partition("/")[0]) if one.split == "test"]
    assert len(known) in (100, 667)
    assert [found[one.id] for one in known] == known


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            json.dumps([{"chat_logs": [{"text": "Hi", "id": "a"}]}]),
            "1 .* CaSiNo's .* 'participant_info'",
        ),
        (json.dumps([{"events": 3, "scenario": 4}]), "CraigslistBargain's layout"),
        (json.dumps([MESSAGES, [{"content": "Hi"}]]), "Conversation 2, message 1"),
        ("YOU: the hat <eos> THEM: no", "Line 1: the dialogue has no end"),
        (zipped({"_chat.txt": bytes(MAX_CORPUS_BYTES + 1)}), "limit of 50 MB"),
    ],
    ids=range(5),
)
def test_a_fault_is_named_with_its_place(content, message):
    with pytest.raises(TomvizError, match=message):
        parsed(content)
