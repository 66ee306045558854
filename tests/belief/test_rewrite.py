"""The rule-based rewrite, on sentences written for these tests and on BigToM."""

import csv
import re
from dataclasses import astuple, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tomviz.belief.rewrite.rewriters import automatic_rewrite
from tomviz.belief.rewrite.value import Rewrite
from tomviz.belief.stories import bigtom
from tomviz.belief.stories.story import Condition, Story
from tomviz.storage import data_dir, digest

BLANK = Story("test", "Ana", "Ana is here.", "", "", "", "", "", "")


def rewrite(**parts):
    return automatic_rewrite(replace(BLANK, **parts))


def examples(table):
    """Parametrize a test by lines of `before -> after`, in which `after` may be on its own line."""
    lines = re.sub(r"\s+->", " ->", table).strip().splitlines()
    return pytest.mark.parametrize(("before", "after"), [x.strip().split(" -> ") for x in lines])


def test_a_whole_story():
    story = Story(
        "kiln",
        "Ana",
        "Ana binds books. She wants her glue warm. She lights the stove and sets the pot on it.",
        "Her brother turns the stove off while she is upstairs.",
        "Ana hears him do it.",
        "Ana hears nothing.",
        "Does Ana believe her glue is warm or cold?",
        "Ana believes her glue is cold.",
        "Ana believes it is as warm as she left it.",
    )
    assert automatic_rewrite(story) == Rewrite(
        "You bind books. You want your glue warm. You light the stove and set the pot on it.",
        "Your brother turns the stove off while you are upstairs.",
        "You hear him do it.",
        "Do you believe your glue is warm or cold?",
        "I believe my glue is cold.",
        "I believe it is as warm as I left it.",
    )


@examples("""
    Ana is late and has no map. -> You are late and have no map.
    Ana wasn't ready and doesn't care. -> You weren't ready and don't care.
    Ana almost always carries a pen. -> You almost always carry a pen.
    Ana no longer fusses. -> You no longer fuss.
    Ana sautés an onion and re-salts it. -> You sauté an onion and re-salt it.
    Ana, a welder in Oslo, Norway, wants tea. -> You, a welder in Oslo, Norway, want tea.
    Ana, who mends nets, is tired. -> You, who mend nets, are tired.
    Ana is a welder who works nights. -> You are a welder who works nights.
    The bolt Ana holds looks bent. -> The bolt you hold looks bent.
    The crate behind Ana is empty. -> The crate behind you is empty.
    A clerk hands Ana forms. -> A clerk hands you forms.
    Ana and Ivo are twins. -> You and Ivo are twins.
    Ana was cold, so she lit a fire and was glad. -> You were cold, so you lit a fire and were glad.
    Ana rows. She's been ill and she's slow. -> You row. You've been ill and you're slow.
    Ana rows. She’s tired and doesn’t stop. -> You row. You’re tired and don’t stop.
    On Monday Ana rows. -> On Monday you row.
""")
def test_verbs_agree(before, after):
    assert rewrite(setup=before).setup == after


@examples("""
    Ana lifts a pan, rinses it, and then dries it. -> You lift a pan, rinse it, and then dry it.
    Ana buys nails and screws. -> You buy nails and screws.
    Ana buys wood and screws the lid on. -> You buy wood and screw the lid on.
    Ana packs cups, plates and forks. -> You pack cups, plates and forks.
    Ana yawns, stretches and leaves the room. -> You yawn, stretch and leave the room.
    Ana shuts the gate and waits. -> You shut the gate and wait.
    Ana finds a mug that is clean and fills it. -> You find a mug that is clean and fill it.
    Ana sees that the fern is dry and needs rain. -> You see that the fern is dry and needs rain.
    Ana sees that the jars are empty and buys jam. -> You see that the jars are empty and buy jam.
    Ana hopes that the van starts and is warm. -> You hope that the van starts and is warm.
    While Ana naps, a crow lands and eats the pie. -> While you nap, a crow lands and eats the pie.
    Ana waves, and the bus slows and opens up. -> You wave, and the bus slows and opens up.
""")
def test_coordinated_verbs(before, after):
    assert rewrite(setup=before).setup == after


@examples("""
    Ana's van is hers alone. -> Your van is yours alone.
    Ana's hungry. -> You're hungry.
    Ana counts her supply. -> You count your supply.
    The red van is Ana’s. -> The red van is yours.
    Ana cuts herself on her own saw. -> You cut yourself on your own saw.
    Ana herself wants her neatly folded map. -> You yourself want your neatly folded map.
    Ana rows. A wave hits her hard oar. -> You row. A wave hits your hard oar.
    Ana rows. The tide helps her reach the pier. -> You row. The tide helps you reach the pier.
    Ana rows. The trip leaves her hungry. -> You row. The trip leaves you hungry.
    Ana rows. The bag beside her contains a map. -> You row. The bag beside you contains a map.
    Ana rows. Her uncle gives her apples. -> You row. Your uncle gives you apples.
    Ana takes her lunch with her. -> You take your lunch with you.
    Ana asks her aunt to drive her home. -> You ask your aunt to drive you home.
""")
def test_pronoun_forms(before, after):
    assert rewrite(setup=before).setup == after


@examples("""
    Ana calls her uncle, and he brings his saw. -> You call your uncle, and he brings his saw.
    Ana visits her aunt and hugs her. -> You visit your aunt and hug her.
    Ana knits for her aunt on her birthday. -> You knit for your aunt on her birthday.
    Ana sits. Her dog wags her tail. -> You sit. Your dog wags her tail.
    Ana sits. Her niece dresses herself. -> You sit. Your niece dresses herself.
    Ana sits. Her niece arrives. She is wet. -> You sit. Your niece arrives. She is wet.
    Ana sits. Anne puts it in her box. -> You sit. Anne puts it in her box.
    Ana counts the hens. They are thin. -> You count the hens. They are thin.
    Ana says, "She is late." -> You say, "She is late."
    “Faster, Ana,” Ivo tells Ana. -> “Faster, Ana,” Ivo tells you.
    Ana rests. Proud of his boat, Ivo rows. -> You rest. Proud of his boat, Ivo rows.
    Ana waits by Ivo's door. -> You wait by Ivo's door.
    Ana and Ivo miss their train. They blame themselves.
        -> You and Ivo miss your train. You blame yourselves.
""")
def test_other_people_keep_their_pronouns(before, after):
    assert rewrite(setup=before).setup == after


def test_an_event_is_about_whoever_causes_it():
    event = "Her niece eats the bun because she wants a snack."
    assert rewrite(event=event).event == "Your niece eats the bun because she wants a snack."


@examples("""
    Does Ana think it is wet or has dried? -> Do you think it is wet or has dried?
    Where does Ana think she is? -> Where do you think you are?
    Is Ana sure, or has she forgotten? -> Are you sure, or have you forgotten?
    Does Ana's uncle know? -> Does your uncle know?
    What will Ana do? -> What will you do?
""")
def test_questions(before, after):
    assert rewrite(question=before).question == after


@examples("""
    Ana is sure that she was right. -> I am sure that I was right.
    Ana isn't sure it is hers. -> I am not sure it is mine.
    Ana thinks the parcel is for Ana. -> I think the parcel is for me.
    Ana knows she's safe and helps herself. -> I know I'm safe and help myself.
    In the shed. -> In the shed.
""")
def test_answers_are_in_the_first_person(before, after):
    assert rewrite(answer_if_missed=before).answer_if_missed == after


@pytest.mark.parametrize(
    ("protagonist", "before", "after"),
    [
        ("Mary Ann", "Mary Ann rows. Mary rests.", "You row. You rest."),
        ("Ivo", "Ivo Marsh rows. His oar is his.", "You row. Your oar is yours."),
        ("Dr. Osei", "Dr. Osei rows. Dr Osei rests.", "You row. You rest."),
        ("Osei", "Mr. Osei rows. Mrs. Osei rests.", "You row. Mrs. Osei rests."),
        ("Zoë", "Zoë rows. Zoëlla rests.", "You row. Zoëlla rests."),
        ("O'Neil", "O’Neil rows. O’Neil’s oar snaps.", "You row. Your oar snaps."),
        ("James", "James' oar snaps.", "Your oar snaps."),
        ("Will", "Will will row. Will he win?", "You will row. Will you win?"),
        ("the pilot", "The pilot lands the plane.", "You land the plane."),
        ("pilot", "A pilot lands. The pilot's map is torn.", "You land. Your map is torn."),
        ("lodger", "Mrs. Abara's lodger oils his saw.", "You oil your saw."),
        ("Lin Park", "Lin Park rows. Sora Park rests.", "You row. Sora Park rests."),
        ("Kit", "Kit rows. They love their boat.", "You row. You love your boat."),
        ("Kit", "Kit sells figs. They want to dry them.", "You sell figs. You want to dry them."),
    ],
)
def test_names(protagonist, before, after):
    assert rewrite(protagonist=protagonist, setup=before).setup == after


def test_singular_they_in_an_answer():
    result = rewrite(setup="Ana rows. They want tea.", answer_if_missed="Ana thinks they are late.")
    assert result.answer_if_missed == "I think I am late."


@pytest.mark.parametrize(
    ("parts", "doubt"),
    [
        ({"event": "A porter moves her bag."}, "mean “porter”"),
        ({"setup": "Ana carries a rope and hooks."}, "read as a noun"),
        ({"setup": "Ana rows. Her uncle sends her letters."}, "read as an object"),
        ({"setup": "Ana calls her uncle. They talk."}, "the protagonist and someone else"),
        ({"setup": "Ana rows her boat. He wants tea."}, "a slip"),
        ({"event": "Ivo arrives. He thanks his hostess."}, "may be the protagonist"),
        ({"setup": "A welder named Ana rows."}, "the name itself"),
        ({"protagonist": "Marek", "setup": "Marek rows. Marec rests."}, "misspelling"),
    ],
)
def test_guesses_are_flagged(parts, doubt):
    (only,) = rewrite(**parts).doubts
    assert doubt in only


def test_an_absent_protagonist_changes_nothing():
    result = rewrite(setup="Ivo rows. He rests.")
    assert result.setup == "Ivo rows. He rests."
    assert result.doubts == ("The set-up never mentions “Ana”.",)


WORDS = "Ana 's she her hers herself they he is does fills plants and , . ? that who the aunt to"
word_salad = st.lists(st.sampled_from(WORDS.split()), max_size=14).map(" ".join)


@given(st.text(max_size=8), st.text(max_size=60) | word_salad)
def test_any_input_gives_a_rewrite(protagonist, text):
    for name in (protagonist, "Ana"):
        result = automatic_rewrite(Story("any", name, *[text] * 7))
        assert all(doubt.endswith(".") for doubt in result.doubts)


@given(st.text(max_size=60).filter(lambda text: "Ana" not in text))
def test_text_without_the_protagonist_is_kept(text):
    assert rewrite(setup=text).setup == text.rstrip()


@given(st.from_regex(r"[A-ZÉØ][a-zñü]{2,6}q", fullmatch=True), st.sampled_from(["his", "her"]))
def test_the_rewrite_hides_name_and_gender(name, possessive):
    result = rewrite(protagonist=name, setup=f"{name} oils {possessive} saw and hangs it up.")
    assert result.setup == "You oil your saw and hang it up."


AUDITED = {
    Condition.FORWARD_BELIEF: "6c3350e84a8b8d695ba3f0cd2328b19a7d383fb4fbccbf520554b81efb2ee946",
    Condition.FORWARD_ACTION: "82a7b6a64cb73f8e8793dc01e143ce04124023c13ab4b891c033aeb313e20cdf",
}


@pytest.mark.parametrize("condition", AUDITED)
def test_bigtom(real_datasets, condition):
    with (data_dir() / "bigtom" / "bigtom.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file, delimiter=";"))
    stories = [bigtom.story_from_row("row", row, condition) for row in rows]
    rewrites = [automatic_rewrite(story) for story in stories]
    texts = [astuple(result)[:6] for result in rewrites]

    assert len(texts) == 200
    for story, parts in zip(stories, texts, strict=True):
        text = " ".join(parts)
        assert not re.search(rf"\b{story.protagonist}\b", text)
        assert not re.search(r"\b([Yy]ou (is|was|has|does)|I (is|are|has|does)|Does you)\b", text)
        assert not re.search(r"\b(you|your)\b", " ".join(parts[4:]), re.IGNORECASE)
    assert sum(bool(result.doubts) for result in rewrites) <= 20
    assert digest(texts) == AUDITED[condition], (
        "The output differs from the audited one: read what changed, then update this checksum "
        "and the figures in docs/results.md."
    )
