"""Transcripts as people type and save them."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomviz.errors import TomvizError
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.chat_files import export_chat
from tomviz.negotiation.dialogues.dialogue import Dialogue, Turn
from tomviz.negotiation.dialogues.transcripts import (
    MAX_CHARACTERS,
    MAX_INPUT_CHARACTERS,
    MAX_TURN_CHARACTERS,
    MAX_TURNS,
    parse_transcript_file,
    parse_transcripts,
    read_transcripts,
)
from tomviz.negotiation.scenarios.builtin import BARGAIN

NAMES = ("Zoë", "Ben")
TEXTS = (
    "I'm short of water, so here is what I would like to offer: two firewood.",
    'That\'s "generous" of you. Meet at 10:30 :) or see https://example.org first.',
    "Fine.",
)
EXPECTED = Dialogue("transcript", tuple(Turn(n % 2, text) for n, text in enumerate(TEXTS)), NAMES)
MESSAGES = [
    {"role": ("user", "assistant")[n % 2], "name": NAMES[n % 2], "content": text}
    for n, text in enumerate(TEXTS)
]
LAYOUTS = [
    "{name}: {text}",
    "{name}:{text}",
    "  {name} :\t{text}  ",
    "{name}：{text}",
    "{name}:\n{text}",
    "**{name}:** {text}",
    "**{name}**: {text}",
    "**{name}: {text}**",
    "### {name}:\n\n{text}\n\n---",
    "- *{name}:* {text}",
    "> {name}: {text}",
    "1. {name}: {text}",
    "[10:02] {name}: {text}",
    "10:02:33 {name}: {text}",
    "(9:05 p.m.) **{name}:** {text}",
    "2025-03-01T10:02:33Z {name}: {text}",
    "1/3/25, 10:02 AM - {name}: {text}",
    "[Mar 1, 2025 10:02] {name}: {text}",
    "{name} (10:02): {text}",
    "[00:01:02]\n{name}: {text}",
]


def parse_transcript(text):
    (dialogue,) = parse_transcripts(text)
    return dialogue


def typed(layout=LAYOUTS[0]):
    return "\n".join(layout.format(name=NAMES[n % 2], text=text) for n, text in enumerate(TEXTS))


def chat(*contents):
    roles = ("user", "assistant")
    return json.dumps([{"role": roles[n % 2], "content": c} for n, c in enumerate(contents)])


FORMS = {
    "byte-order mark": "\ufeff" + typed(),
    "CRLF": typed().replace("\n", "\r\n"),
    "CR": typed().replace("\n", "\r"),
    "blank lines": "\n \n" + typed().replace("\n", "\n\n\n") + "\n\n",
    "title": "At the lake\n===\n" + typed(),
    "titles with colons": "# Campsite chat: day one\nDate: 1 March\n\n" + typed(),
    "bracketed title": "[Saved from my phone]\n" + typed(),
    "system line": "System: Be brief.\nVery brief.\n" + typed(),
    "waiting speaker": typed() + "\nBen:",
    "varying case": typed().replace("Zoë", "ZOË", 1).replace("Ben", "ben"),
    "decomposed accent": typed().replace("ë", "e\u0308", 1),
    "curly quotes": typed().replace("'", "’").replace('"generous"', "“generous”"),
    "wrapped": typed().replace("short of ", "short of\n"),
    "wrapped before a colon": typed().replace("like to ", "like to\n"),
    "indented before a colon": typed().replace("would ", "would\n    "),
    "wrapped before a time": typed().replace("Meet ", "Meet\n"),
    "wrapped before a smiley": typed().replace("10:30 ", "10:30\n"),
    "wrapped before a link": typed().replace("see ", "see\n"),
    "JSON": json.dumps(MESSAGES),
    "JSON object": "\ufeff" + json.dumps({"model": "any", "messages": MESSAGES}, indent=2),
    "JSON in a fence": f"```json\n{json.dumps(MESSAGES, indent=2)}\n```",
    "JSON below a title": f"Title: our chat\n{json.dumps(MESSAGES, indent=2)}",
    "JSON parts": json.dumps(
        [
            {**m, "content": [{"type": "text", "text": t} for t in m["content"].split(" ", 1)]}
            for m in MESSAGES
        ]
    ),
    "JSON with tools": json.dumps(
        [
            *({"role": role, "content": "Unsaid."} for role in ("system", "developer", "tool")),
            {"role": "assistant", "content": None, "tool_calls": []},
            *MESSAGES,
        ]
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_of_a_turn_reads_the_same(layout):
    assert parse_transcript(typed(layout)) == EXPECTED


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_the_same_pasted_or_saved(form, tmp_path):
    path = tmp_path / "chat.txt"
    path.write_bytes(FORMS[form].encode())
    assert parse_transcripts(FORMS[form]) == read_transcripts(path) == (EXPECTED,)


@pytest.mark.parametrize(
    ("text", "speakers"),
    [
        ("Ana: Hello?", ("Ana", "The other")),
        ("McKay: Hi\nAI: Hello", ("McKay", "AI")),
        ("Camper 1: Hi\nCamper 2:2 water, please", ("Camper 1", "Camper 2")),
        ("Dr. Mary van Dyke: Hi\nthe ranger: Hello", ("Dr. Mary van Dyke", "The Ranger")),
        ("小明：你好\n小红：你好", ("小明", "小红")),
        (chat("Hi", "Hello"), ("User", "Assistant")),
    ],
)
def test_speakers_are_named(text, speakers):
    assert parse_transcript(text).speakers == speakers


def test_the_buyer_is_speaker_zero_whoever_opens():
    assert parse_transcript("SELLER: $90.\nbuyer: $60?") == Dialogue(
        "transcript", (Turn(1, "$90."), Turn(0, "$60?")), ("Buyer", "Seller"), BARGAIN
    )


@pytest.mark.parametrize("retyped", ["SITE 1", "Site 1.", "Ｓｉｔｅ １"])
def test_a_retyped_id_does_not_split_its_dialogue(retyped):
    table = f"dialogue,speaker,text\nSite 1,Ana,Hi\n{retyped},Ben,Hello\nSite 2,Ana,Hey"
    found = {dialogue.id: len(dialogue.turns) for dialogue in parse_transcripts(table)}
    assert found == {"Site 1": 2, "Site 2": 1}


def test_a_speaker_may_take_two_turns_running():
    turns = parse_transcript("Ana: Hi\nAna: Hello?\nBen: Hi").turns
    assert [turn.speaker for turn in turns] == [0, 0, 1]


def test_half_an_emoji_is_replaced():
    assert parse_transcript(chat("Hi \ud83d")).turns == (Turn(0, "Hi ?"),)


FAULTS = {
    "No turns were found": "Nobody is named here.",
    'Line 5: "Bne" would be a third speaker.*"Ben" .line 2': typed() + "\n\nBne: Bye.",
    'Line 3: "Ben" would be a third speaker.*"Lake" .line 1': "Lake: day one\n" + typed(),
    'Line 2: "offer" could be the second speaker': "Ana: I think I am ready to make an\noffer: two",
    'Message 4: "user" would be a third': json.dumps([*MESSAGES, {"role": "user", "content": "x"}]),
    "Line 3, column 1: this isn't valid JSON": 'Ours\n[{"role": "user", "content": "Hi"},\n]',
    "straight double quotes": "[{“role”: “user”, “content”: “Hi”}]",
    "nested too deeply": "[" * 50_000,
    "must be a list of messages": '{"chat": []}',
    'Message 1: it must be an object with a "role"': '["Hi"]',
    'Message 2: its "content" must be': chat("Hi", [{"type": "image_url", "image_url": {}}]),
    'Message 1: its "content" must be': '[{"role": "user", "content": ' + "9" * 5000 + "}]",
    "Message 1: the name is over": json.dumps([{"role": "a" * 41, "content": "Hi"}]),
    "Line 61: .* limit of 60 turns": "Ana: Hi\n" * (MAX_TURNS + 1),
    "Message 1: the turn has 1,001 characters": chat("a" * (MAX_TURN_CHARACTERS + 1)),
    "Message 13: .* limit of 12,000 characters": chat(*["a" * MAX_TURN_CHARACTERS] * 12, "a"),
    "far over the limit": "a" * (MAX_INPUT_CHARACTERS + 1),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named_with_its_place(message):
    with pytest.raises(TomvizError, match=message):
        parse_transcript(FAULTS[message])


@pytest.mark.parametrize("length", [MAX_TURN_CHARACTERS, MAX_CHARACTERS // MAX_TURNS])
def test_the_limits_themselves_are_allowed(length):
    count = MAX_CHARACTERS // length
    assert len(parse_transcript(chat(*["a" * length] * count)).turns) == count


@pytest.mark.parametrize("piece", ["*", "#", "[1:11", "- ", "a:b\n", "\n", "1:11 ", "{x\n"])
def test_the_largest_input_is_refused(piece):
    with pytest.raises(TomvizError):
        parse_transcript(piece * (MAX_INPUT_CHARACTERS // len(piece)))


def test_a_file_that_cannot_be_read_is_named(tmp_path):
    path = tmp_path / "chat.txt"
    with pytest.raises(TomvizError, match=r"no file at .*chat\.txt"):
        read_transcripts(path)
    path.write_text(typed(), encoding="utf-16")
    assert read_transcripts(path) == (EXPECTED,)
    path.write_bytes(bytes(range(256)))
    with pytest.raises(TomvizError, match=r"chat\.txt\. No turns"):
        read_transcripts(path)


WORDS = st.sampled_from(["water", "I'd", "3", "$1,200.50", "at 10:30", "so:", "Ben:", "🙂", "水"])
TURNS = st.builds(Turn, st.integers(0, 1), st.lists(WORDS, min_size=1, max_size=8).map(" ".join))


@given(st.lists(TURNS, max_size=10), st.sampled_from(["\n", "\r\n", "\n\n"]), st.data())
def test_any_dialogue_survives_being_typed_or_exported(more, newline, data):
    turns = (*EXPECTED.turns, *more)
    one_line = st.sampled_from([layout for layout in LAYOUTS if "\n" not in layout])
    case = st.sampled_from([str, str.upper, str.lower])
    lines = [
        data.draw(one_line).strip().format(name=data.draw(case)(NAMES[t.speaker]), text=t.text)
        for t in turns
    ]
    messages = [{"role": "user", "name": NAMES[t.speaker], "content": t.text} for t in turns]
    expected = Dialogue("transcript", turns, NAMES)
    assert parse_transcript(newline.join(lines)) == expected
    assert parse_transcript(json.dumps(messages)) == expected


@given(st.text('Ab1 :：*_#[]{}"\n'), st.text())
def test_any_text_gives_a_sound_dialogue_or_a_message(before, after):
    with suppress(TomvizError):
        dialogue = parse_transcript(f"{before}\nAna: Hi\n{after}")
        assert dialogue.turns[0].speaker == 0
        assert all(dialogue.speakers)
        assert all(turn.text and turn.speaker in (0, 1) for turn in dialogue.turns)


def test_only_a_saved_chat_may_pass_the_limit_on_turns():
    def chat(turns, **header):
        messages = [{"role": "ab"[i % 2], "content": "x" * 200} for i in range(turns)]
        return json.dumps({**header, "messages": messages}).encode()

    assert len(parse_transcript_file(chat(1000, format=1, model="m"))[0].turns) == 1000
    with pytest.raises(TomvizError, match="limit of 1,000 turns"):
        parse_transcript_file(chat(1001, format=1, model="m"))
    with pytest.raises(TomvizError, match="limit of 60 turns"):
        parse_transcript_file(chat(61))


def test_a_saved_chat_that_is_cut_anywhere_is_called_damaged():
    saved = export_chat(Negotiation(0), "modèle")
    for end in range(3, len(saved)):
        with pytest.raises(TomvizError, match="chat is damaged"):
            parse_transcript_file(saved[:end])
