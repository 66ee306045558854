"""A scenario file as people name, type and save it."""

import random
import unicodedata

import pytest

from tests.negotiation.games import as_label, heard
from tomviz.errors import TomvizError
from tomviz.negotiation.agent.chat import Negotiation
from tomviz.negotiation.agent.chat_files import game_in, game_link
from tomviz.negotiation.dialogues.builtin import examples_of
from tomviz.negotiation.scenarios.definitions import as_argument, defined, find_scenario
from tomviz.negotiation.scenarios.game import Game
from tomviz.negotiation.steering import SteeringSettings

FLAT = 'name = "Bob\'s flat 2"\n[issues]\n"crêpes" = 3\n"4k tvs" = 2\n"kid\'s toys" = 4\n'
GOOD = ["crêpes", "4k tvs", "tv stands", "R&D days", "room 101", "Стулья", "500gram bags", "a/c"]
BAD = ["12", "<b>", "a|b", "(x", "v1.2", "🍕"]
CURLY = "\N{RIGHT SINGLE QUOTATION MARK}"


@pytest.mark.parametrize(
    ("typed", "encoding"),
    [
        (FLAT, "utf-16"),
        (FLAT, "utf-8-sig"),
        (FLAT, "cp1252"),
        (unicodedata.normalize("NFD", FLAT), "utf-8"),
        (FLAT.upper(), "utf-8"),
        (FLAT.replace("'", CURLY), "utf-8"),
        (FLAT.replace(' "', " “").replace('\n"', "\n“").replace('"', "”"), "utf-8"),
        (FLAT.replace('\n"', "\n").replace('" =', " ="), "utf-8"),
        ("name = \"Bob's flat 2\"\nissues = { crêpes = 3, 4k tvs = 2, kid's toys = 4 }", "utf-8"),
        (FLAT.replace(" = ", "\N{NO-BREAK SPACE}=\t"), "utf-8"),
    ],
)
def test_it_reads_the_same_however_it_was_saved(tmp_path, typed, encoding):
    (path := tmp_path / "flat.toml").write_text(typed, encoding, newline="\r\n")
    scenario = find_scenario(str(path))
    assert (scenario.name, scenario.items) == ("bob's flat 2", ("crêpes", "4k tvs", "kid's toys"))
    assert scenario == defined(FLAT)


def test_quotes_inside_a_text_or_a_comment_are_left_alone():
    setting = f"They say, “it{CURLY}s ours”. # x = 1"
    assert defined(f'setting = "{setting}"  # “so\n{FLAT}').heading.startswith(setting)


def test_such_names_are_heard_dialled_linked_and_saved():
    scenario = defined(FLAT)
    assert heard("me 2 crepes 1 4k tv, you rest", scenario).takes == (2, 1, 0)
    assert heard("need 4K TVs", scenario).needs == ("4k tvs",)
    assert SteeringSettings.typed(scenario, f"Kid{CURLY}s toys", None, ()).desire == "kid's toys"
    assert game_in(game_link(Negotiation(1, scenario=scenario))).scenario == scenario
    assert as_argument(scenario) == "bobs_flat_2.toml"
    assert as_argument(defined(FLAT.replace("Bob's flat", "../a/b"))) == "a_b_2.toml"


def test_every_issue_of_a_file_is_read_and_playable_or_is_reported_by_name():
    draws, outcomes = random.Random(0), set()
    for _ in range(100):
        names = draws.sample(GOOD, draws.randint(2, 4))
        rows, fault = [(name, draws.randint(1, 4)) for name in names], None
        if draws.random() < 0.5:
            faults = [(draws.choice(BAD), 1), ("rugs", 0), ("rugs", "9" * 400), ("rugs", '"two"')]
            fault = draws.choice([*faults, (f"{names[0]} ", 1)])
            rows.insert(draws.randint(0, len(rows)), fault)
        text = 'name = "x"\n[issues]\n' + "".join(f'"{name}" = {n}\n' for name, n in rows)
        outcomes.add(fault is None)
        if fault:
            with pytest.raises(TomvizError) as refusal:
                defined(text)
            assert fault[0].strip().lower() in str(refusal.value)
            continue
        game = Game(scenario := defined(text))
        assert [(one.item, one.units) for one in scenario.issues] == [
            (name.lower(), n) for name, n in rows
        ]
        assert len(examples_of(scenario)) == len(scenario.examples) > 0
        share = draws.choice(game.shares())
        assert heard(f"me {as_label(share.counts, scenario)}", scenario).share == share, text
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"worth = {'[' * 900}\n{FLAT}", "nested too deeply"),
        (f"worth = {'{a=' * 600}\n{FLAT}", "nested too deeply"),
        (f"walk_away = {'9' * 400}\n{FLAT}", "`walk_away`"),
        (FLAT.replace("= 3", f"= -{'9' * 400}"), "one unit of 'crêpes'"),
        (f'Name = "other"\n{FLAT}', "`name` is given twice"),
        (FLAT.replace("flat 2", "<flat>"), '"bob\'s <flat>" needs a name'),
    ],
    ids=range(6),
)
def test_a_fault_gets_one_message(text, cause):
    with pytest.raises(TomvizError, match=cause):
        defined(text)
