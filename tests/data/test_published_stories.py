"""Stories in the layouts of published sets. Their text was written for these tests."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.data.test_file_forms import workbook, zipped
from tests.data.test_story_files import BO, ZOE, table
from tomviz.belief.stories.columns import UnknownColumnsError
from tomviz.belief.stories.passages import protagonist_in, split_passage
from tomviz.belief.stories.reader import parse_stories
from tomviz.belief.stories.records import as_rows
from tomviz.belief.stories.sources import keep_stories, load_stories
from tomviz.belief.stories.story import Condition, Story, StorySet
from tomviz.errors import TomvizError

SENTENCES = [
    "Ines entered the shed.",
    "The rope is in the tub.",
    "Ines exited the shed.",
    "Omar moved the rope to the sack.",
    "Omar likes plums.",
]
PASSAGE, QUESTION = " ".join(SENTENCES), "Where will Ines look for the rope?"
ROPE = Story(
    "story-001",
    "Ines",
    " ".join(SENTENCES[:3]),
    SENTENCES[3],
    "",
    SENTENCES[4],
    QUESTION,
    "sack",
    "tub",
)
NUMBERED = "".join(f"{number} {text}\n" for number, text in enumerate(SENTENCES, 1))
TOMBENCH = {"故事": "…", "选项A": "…", "STORY": PASSAGE, "QUESTION": QUESTION}
TOMBENCH |= {
    "OPTION-A": "A. sack",
    "OPTION-B": "B. tub",
    "OPTION-C": float("nan"),
    "答案\nANSWER": "B",
}
ASKED = [*TOMBENCH.values()][:-2]
OPENTOM = {"plot": "Other words.", "narrative": PASSAGE, "observed": False}
OPENTOM["plot_info"] = {"mover": "Omar", "original_place": "the tub", "move_to_place": "sack"}
OPENTOM["question"] = {"question": QUESTION, "answer": "tub", "type": "location-fo"}
HI_TOM = {"story": NUMBERED, "question": QUESTION, "choices": "A. sack, B. tub", "answer": "tub"}
UNKNOWN = table([["Gold", "Item", "Ask", "Foil"], ["tub", PASSAGE, QUESTION, "sack"]])

LAYOUTS = {
    "ToMi": f"{NUMBERED}6 {QUESTION}\ttub\t1\n",
    "ToMi with a title and spaces": f"Test set\r\n\r\n{NUMBERED}6 {QUESTION}  tub  1 2",
    "ToMBench": json.dumps(TOMBENCH),
    "ToMBench as a table": table([TOMBENCH, [*ASKED, "", "B"]]),
    "ToMBench as a workbook": workbook(task=[TOMBENCH, [*ASKED, None, "b"]]),
    "OpenToM": json.dumps([OPENTOM]),
    "Hi-ToM": json.dumps({"data": [HI_TOM]}, indent=4),
    "BigToM's one condition": f"{PASSAGE};{QUESTION};tub;sack\n",
    "the same under a title": f"Draft, by me\n\n{PASSAGE}\t{QUESTION}\ttub\tsack\t\n\t\t\t\n",
    "a header": table(
        [
            ["Passage", "Question", "Correct answer", "Distractor"],
            [PASSAGE, QUESTION, "tub", "sack"],
        ]
    ),
    "lettered columns": table(
        [["context", "question", "B", "A", "label"], [PASSAGE, QUESTION, "tub", "sack", "(b)"]]
    ),
    "a list in a cell": table(
        [["story", "question", "cands", "answer"], [PASSAGE, QUESTION, "['tub', 'sack']", "Tub"]]
    ),
    "numbered from 0": json.dumps([{**HI_TOM, "choices": ["tub", "sack"], "answer": 0}]),
    "numbered from 1": json.dumps([{**HI_TOM, "choices": ["sack", "tub"], "answer": 2}]),
}
FAULTS = {
    "could count from 0 or from 1": json.dumps([{**HI_TOM, "answer": 1}]),
    "Story 2: the answer 'jar' is none": json.dumps([HI_TOM, {**HI_TOM, "answer": "jar"}]),
    "Row 2: .* no wrong one": table([["story", "question", "answer"], ["Al sings.", "Who?", "Al"]]),
    "Line 6: the question needs a tab": f"{NUMBERED}6 {QUESTION}\n",
    "Story 1: the question is empty": json.dumps([{**HI_TOM, "question": " "}]),
    "Gold, Item, Ask, Foil.*--columns": UNKNOWN,
    "several files": zipped({"a.csv": UNKNOWN, "b.csv": UNKNOWN}),
}


def parsed(content, **options):
    return parse_stories(content.encode() if isinstance(content, str) else content, **options)


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_story(name):
    assert parsed(LAYOUTS[name]) == (ROPE,)
    assert ROPE.false_belief.story == PASSAGE


@pytest.mark.parametrize("message", FAULTS)
def test_what_is_ambiguous_or_wrong_is_named(message):
    with pytest.raises(TomvizError, match=message):
        parsed(FAULTS[message])


def test_each_question_has_the_sentences_before_it_and_a_scale_gives_its_options():
    asked = f"{NUMBERED}6 Is the rope in the tub?\tno\t4\n7 Ines left.\n8 {QUESTION}\ttub\t2\n"
    first, second, third = parsed(asked + LAYOUTS["ToMi"])
    assert (first.protagonist, first.false_belief.choices) == ("", ("Yes", "no"))
    assert second.false_belief.story == f"{PASSAGE} Ines left."
    assert third == replace(ROPE, id="story-003")


@pytest.mark.parametrize(
    "columns", ["answer,story,question,wrong", "Story=item, question=3,answer=GOLD,wrong=Foil"]
)
def test_columns_are_told_by_order_name_or_number(columns):
    with pytest.raises(UnknownColumnsError) as unknown:
        parsed(UNKNOWN)
    assert unknown.value.preview[0]["Ask"] == QUESTION
    assert parsed(UNKNOWN, columns=columns) == (ROPE,)


@pytest.mark.parametrize(
    ("columns", "message"),
    [("tale=1", "no role"), ("story=9", "no column '9'"), ("story,story", "Two columns")],
)
def test_bad_columns_are_named(columns, message):
    with pytest.raises(TomvizError, match=message):
        parsed(UNKNOWN, columns=columns)


@pytest.mark.parametrize(
    ("question", "who"),
    [
        ("Where does Omar think that Ines looks?", "Omar"),
        ("After Omar returns, where does Mei Lin look?", "Mei Lin"),
        ("From Ines's perspective, is the rope in the tub?", "Ines"),
        ("As Omar, what is your attitude to Ines?", "Omar"),
        ("Does the night porter believe it is locked?", "night porter"),
        ("Will Ines's lodger look in the tub?", "Ines's lodger"),
        ("Where is the rope really?", ""),
        ("Where does Paul look?", ""),
    ],
)
def test_the_protagonist_is_whoever_the_question_is_about(question, who):
    assert protagonist_in(question, "Omar, Mei Lin, Ines's lodger and a night porter met.") == who


@given(
    st.lists(
        st.sampled_from([*SENTENCES, "Ines does not see it.", "Then,", '"Go!" she says.']),
        min_size=1,
    )
)
def test_a_split_loses_no_word(sentences):
    parts = split_passage(" ".join(sentences), "Ines")
    assert parts[0]
    assert " ".join(filter(None, parts)) == " ".join(sentences)


def test_stories_of_both_kinds_survive_being_kept_and_tabled():
    stories = (ZOE, replace(ROPE, id="rope", other_answers=("jar", "box")))
    kept = keep_stories(StorySet("mine", Condition.FORWARD_BELIEF, stories))
    assert load_stories(str(kept)).stories == stories
    rows = list(as_rows(stories))
    names = list(dict.fromkeys(name for row in rows for name in row))
    assert (
        parsed(table([names, *([row.get(name, "") for name in names] for row in rows)])) == stories
    )


def twins(stories, name="0_forward_belief_{}_belief"):
    def rows(step):
        told = ((s.false_belief, s.true_belief)[step == 1] for s in stories)
        return table([(v.story, v.question, *v.choices[::step]) for v in told], delimiter=";")

    return {
        f"{name.format(which)}/stories.csv": rows(step)
        for which, step in (("false", -1), ("true", 1))
    }


def test_a_folder_of_conditions_opens_as_pairs(tmp_path):
    files = twins([ZOE, BO]) | twins([BO], "1_forward_belief_{}_belief")
    files |= twins([replace(BO, question="What will Bo do?")], "0_forward_action_{}_belief")
    for name, text in files.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text, encoding="utf-8")
    assert load_stories(str(tmp_path)).stories == parsed(zipped(files)) == (ZOE, BO)
    (action,) = load_stories(str(tmp_path), Condition.FORWARD_ACTION).stories
    assert action.question == "What will Bo do?"
    with pytest.raises(TomvizError, match="no backward-belief condition"):
        load_stories(str(tmp_path), Condition.BACKWARD_BELIEF)


def test_twins_that_do_not_match_are_refused():
    (missed, _), (_, noticed) = twins([ZOE, BO]).items(), twins([BO, ZOE]).items()
    with pytest.raises(TomvizError, match="story-001 isn't the same story"):
        parsed(zipped(dict([missed, noticed])))
