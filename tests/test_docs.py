"""The docs' figures are the shipped ones, their commands work, and their links lead somewhere."""

import functools
import re
import shlex
from importlib import import_module
from itertools import dropwhile, takewhile
from pathlib import Path

import pytest

from benchmarks import shipped_tables as st
from tomviz import cli
from tomviz.belief.study.result import Study
from tomviz.core import intervals
from tomviz.data.downloads import DATASETS
from tomviz.storage import APP_ROOT
from tomviz.store.catalogue import find

PAGES = {
    path.relative_to(APP_ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in (APP_ROOT / "README.md", *sorted(APP_ROOT.glob("docs/*.md")))
}
CODE_BLOCK = re.compile(r"^```(\w*) ?(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def prose(text):
    return CODE_BLOCK.sub("", text)


def section(page, heading):
    """The text from that heading to the next one."""
    return prose(PAGES[page]).split(f"# {heading}\n")[1].split("\n#")[0]


def tables(text):
    return re.findall(r"^\|.*(?:\n\|.*)*", text, re.MULTILINE)


# Figures


def test_the_results_page_has_the_shipped_tables_and_no_other_intervals():
    printed = tables(PAGES["docs/results.md"])
    shipped = st.all_tables()
    assert [table for table in shipped if table not in printed] == []
    assert [t for t in printed if t not in shipped and re.search(r"[(\[]\S*\d", t)] == []


def cell(heading, row, column, page="docs/results.md"):
    """From the first table under that heading that has such a row and column."""
    for table in tables(section(page, heading)):
        header, _, *rows = (map(str.strip, line.split("|")[1:-1]) for line in table.splitlines())
        columns = list(header)
        for cells in map(list, rows):
            if cells[0].startswith(row) and column in columns:
                return cells[columns.index(column)]
    raise LookupError(f"No {row!r} and {column!r} under {heading!r} in {page}.")


def rate(heading, row, column):
    return "{}% ({}% to {}%)".format(*re.findall(r"[\d.]+", cell(heading, row, column)))


def speed_up(row):
    return re.search(r"\d+ times", cell("Studies", row, "Figure", "docs/performance.md"))[0]


def findings():
    """Each of the README's figures, among enough of its words to say what it is a figure of."""
    yield f"answers {rate('The skill', 'ToMi', 'Taught 360M')} of ToMi's"
    yield f"stock model manages {rate('The skill', 'ToMi', 'Stock 360M')}"
    yield f"3B model {rate('The skill', 'ToMi', 'Stock 3B')}"
    yield f"right in only {rate('The skill', 'Prose pairs', 'Taught 360M')}"
    yield f"against {rate('The skill', 'Prose pairs', 'Stock 3B')} for the 3B"

    switch = functools.partial(rate, "The switch", column="Taught 360M, Timelines")
    yield f"as knowing in {switch('To knowing: the direction')}"
    yield f"not knowing in {switch('To not knowing: the direction')}"
    yield f"flip at most {switch('To knowing: a random direction')}"
    yield f"moves in at most {switch('To knowing: another person')}"

    flips = functools.partial(rate, "Flips", column="BigToM, 360M")
    yield f"flips a net {flips('Net effect')}"
    yield f"nothing learned flips {flips('Projection-free edit')}"
    yield f"flips only {flips('Edit toward another')}"

    latentqa = functools.partial(rate, "Reading with LatentQA")
    orders, top = "Both speakers' orders", "A speaker's top item"
    yield f"priorities right in {rate('Private orders, on CaSiNo', 'Our probes', orders)}"
    yield f"with no model, get {latentqa('TF-IDF', orders)}"
    yield f"top item in {latentqa('LatentQA', top)}"
    yield f"TF-IDF does so in {latentqa('TF-IDF', top)}"
    unseen = "Questions in unseen wordings"
    right, asked = (int(cell(unseen, "All", column)) for column in ("Right", "Questions"))
    yield f"right on {intervals.briefly(intervals.rate([n < right for n in range(asked)]))}"

    rounds = functools.partial(rate, "NegotiationToM", column="ALL")
    yield f"round right in {rounds('SmolLM2-360M, Our probes')}"
    yield f"TF-IDF manages {rounds('No model, Words alone')}"

    asks = functools.partial(rate, "Does it do what it says?", "Asks for the dialled item")
    yield f"chosen item in {asks('Dials')}"
    yield f"{asks('Random direction')} for a random vector"
    yield f"Prompting reaches {asks('Prompting')}"

    def wins(method):
        row = f"{method} against the plain agent"
        return rate("Is the reply more like the human's?", row, "Win rate (Embedding proxy)")

    yield f"beats an unsteered one in {wins('Dials')}"
    yield f"prompted reply wins in {wins('Prompting')}"
    yield f"LatentQA in {wins('LatentQA')}"

    def gain(row):
        return cell("Does reading pay?", row, "CaSiNo: over reading off")

    yield f"gains it {gain('Reading on')} points"
    yield f"truth would gain it {gain('Told the truth')}"
    yield f"backwards gives {gain('Reading wrong')}"

    yield f"{speed_up('against one hooked pass')} as fast as one model pass"
    yield f"{speed_up('against TransformerLens with')} as fast as TransformerLens"


def test_every_number_in_the_readmes_findings_comes_from_a_table():
    text = " ".join(section("README.md", "What it finds").split())
    for phrase in ("Brackets hold 95% intervals", *findings()):
        assert phrase in text
        text = text.replace(phrase, "", 1)
    assert re.findall(r"\S*\d\S*", text) == []


# Commands


def commands_in(text):
    """The arguments of every `tomviz ...` in a shell block, or in backticks with any arguments."""
    lines = re.findall(r"`(tomviz \w+ [^`]+)`", prose(text))
    for language, _, code in CODE_BLOCK.findall(text):
        if language in ("sh", "console"):
            lines += code.splitlines()
    for line in filter(re.compile(r"(\$ )?(\w+=\S+ )*tomviz ").match, lines):
        words = dropwhile("tomviz".__ne__, shlex.split(line, comments=True))
        yield tuple(takewhile(">".__ne__, words))[1:]


def commands(*names):
    """Users' commands of those names. Developers' need plugins, or write to the checkout."""
    manual = "\n".join(text for page, text in PAGES.items() if page != "docs/architecture.md")
    found = [one for one in dict.fromkeys(commands_in(manual)) if one[0] in names]
    assert {arguments[0] for arguments in found} == set(names)
    return found


@pytest.fixture
def run(tomviz, tmp_path, monkeypatch):
    """Run a command beside the files that the docs show, and return its output if it succeeds."""
    monkeypatch.chdir(tmp_path)
    for text in PAGES.values():
        for _, name, content in CODE_BLOCK.findall(text):
            if name.endswith((".txt", ".toml", ".csv")):
                Path(name).write_text(content, encoding="utf-8")

    def succeed(*arguments):
        status, out, err = tomviz(*arguments)
        assert status == 0, f"tomviz {shlex.join(map(str, arguments))}\n{err}"
        return out

    return succeed


def test_every_command_is_accepted_by_its_parser(run, plugin, monkeypatch):
    plugin(*(file.stem for file in APP_ROOT.glob("tests/plugins/*.py")))
    shown, parsed = list(commands_in("\n".join(PAGES.values()))), []
    for module, name in cli._COMMANDS.values():
        function = getattr(module := import_module(f"tomviz.cli.{module}"), name)
        monkeypatch.setattr(module, name, functools.wraps(function)(lambda **o: parsed.append(o)))
    for arguments in shown:
        run(*arguments)
    assert len(parsed) == len(shown) > len(cli._COMMANDS)


def test_the_studies_and_datasets_that_commands_name_exist():
    for _, study, *_ in commands("tune"):
        assert study in find(Study, name=study).id
    assert {arguments[1] for arguments in commands("data")} <= set(DATASETS)


def test_the_commands_that_need_no_model_run(run):
    for arguments in (*commands("rewrite", "results", "table"), *commands("import")):
        assert "--peft" in arguments or run(*arguments)
    assert Path("rows.csv").read_text(encoding="utf-8-sig").startswith("story,")


def test_the_commands_that_need_a_model_run_on_a_tiny_one(run, decoded, model):
    concepts = [one for one in commands("concept") if "hedging" in one[1]]
    for arguments in (*commands("read", "chat"), *concepts, *commands("generate")):
        assert run(*arguments, *model)
    for arguments in commands("study", "accuracy"):
        if arguments[1] == "builtin" and "--service-model" not in arguments:
            smaller = ("--limit", 20, *(("--layers", 1) if arguments[0] == "study" else ()))
            assert run(*arguments, *model, *smaller)


def test_the_reference_has_every_option_and_the_docs_name_no_other(run):
    option = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
    real = {found for name in cli._COMMANDS for found in option.findall(run(name, "--help"))}
    reference = PAGES["docs/reference.md"]
    assert real - set(option.findall(reference)) == {"--help", "--browser"}
    assert set(re.findall(r"^\| `tomviz (\w+)", reference, re.MULTILINE)) == set(cli._COMMANDS)
    for page, text in PAGES.items():
        assert set(re.findall(r"`(--[a-z-]+)", prose(text))) <= real, page
        assert set(re.findall(r"`tomviz (\w+)", prose(text))) <= set(cli._COMMANDS), page


def test_the_architecture_page_shows_each_plugin_that_the_tests_load():
    shown = {name: code for _, name, code in CODE_BLOCK.findall(PAGES["docs/architecture.md"])}
    for file in APP_ROOT.glob("tests/plugins/*.py"):
        assert shown[f"tests/plugins/{file.name}"] == file.read_text(encoding="utf-8")


# Links


def anchors(text):
    headings = re.findall(r"^#+ (.*)", prose(text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_every_link_and_path_leads_somewhere(page):
    text, here = prose(PAGES[page]), APP_ROOT / page
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = here.parent / path if path else here
        assert target.exists(), path
        assert not anchor or anchor in anchors(target.read_text(encoding="utf-8")), (path, anchor)
    for path in re.findall(r"[` ]((?:benchmarks|tests|tomviz)/[a-z_/.]+)`", text):
        assert (APP_ROOT / path).exists(), path
