import pytest

from tomviz.errors import TomvizError
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.chat_files import export_chat, import_chat
from tomviz.negotiation.scenarios.definitions import (
    EXAMPLE,
    MAX_CHARACTERS,
    defined,
    find_scenario,
    stored_scenario,
)

FLAT = 'name = "flat share"\nworth = [6, 2]\n[issues]\nshelves = 4\n"parking days" = 7\n'


def test_a_definition_gives_its_issues_and_points():
    scenario = defined(FLAT)
    assert [(one.item, one.units) for one in scenario.issues] == [
        ("shelves", 4),
        ("parking days", 7),
    ]
    assert scenario.payoffs.worth == (6, 2)
    assert scenario.heading == "They split 4 shelves and 7 parking days."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_file_as_people_save_it_gives_the_same_scenario(tmp_path, encoding):
    typed = FLAT.replace("name", "Name").replace("[issues]", "\n[Issues]").replace("shel", "Shel")
    path = tmp_path / "Flat.TOML"
    path.write_text(typed.replace('"parking days"', "parking_days"), encoding, newline="\r\n")
    assert find_scenario(str(path)) == defined(FLAT)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "`name`"),
        ("name = flat", "isn't valid TOML"),
        (FLAT.replace("= 4", "= 0"), "at least one unit"),
        (FLAT.replace("= 4", "= 1.5"), "`issues.shelves`"),
        (FLAT.replace("= 4", "= 99999"), "fewer units"),
        (FLAT.replace("shelves = 4", ""), "`issues`"),
        (FLAT.replace("[6, 2]", "[2, 6]"), "from the most points"),
        (FLAT.replace("[6, 2]", "[6]"), "as many worths"),
        (FLAT.replace("worth", "wroth"), "`wroth`"),
        (FLAT.replace("shelves", '"<b>(x"'), "lower-case words"),
        (f"format = 2\n{FLAT}", "newer tomviz"),
        (FLAT + "#" * MAX_CHARACTERS, "up to 2,000"),
    ],
)
def test_a_faulty_definition_is_refused_with_its_cause(text, cause):
    with pytest.raises(TomvizError, match=cause):
        defined(text)


def test_a_saved_game_carries_its_definition():
    chat = Negotiation(3, scenario=defined(EXAMPLE))
    assert import_chat(export_chat(chat, "tiny")).scenario.definition == EXAMPLE


@pytest.mark.parametrize(
    "setting", ["walk_away = 2", "walk_away = 0", "worth = [3, 1]", 'setting = "A flat."']
)
def test_a_setting_below_the_issues_is_not_taken_for_one(setting):
    text = f'name = "flat"\n[issues]\nspeakers = 2\nlamps = 3\n{setting}'
    with pytest.raises(TomvizError, match=f"Move `{setting.split()[0]}` above"):
        defined(text)
    assert defined(text.removesuffix(setting)).items == ("speakers", "lamps")


def test_what_was_stored_with_such_an_issue_still_opens():
    text = 'name = "flat"\n[issues]\nlamps = 3\nwalk_away = 2'
    assert stored_scenario({"toml": text}).items == ("lamps", "walk away")
