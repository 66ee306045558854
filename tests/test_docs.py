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

INTERVAL = re.compile(r"([+−]?[\d.]+)%? [(\[]([+−]?[\d.]+)%?(?: to|,) ([+−]?[\d.]+)%?[)\]]")
FROM_SCRIPTS = (
    "The rewriter",
    "Questions in unseen wordings",
    "Hearing and speaking",
    "Steering that still answers",
    "The picture of the user",
)
"""The sections of the results whose figures a script in benchmarks/ prints, with a model."""


def cells(table):
    """Each one's row, column and text, less its count."""
    (_, *columns), _, *rows = (
        [own.strip() for own in line.split("|")[1:-1]] for line in table.splitlines()
    )
    return {
        (row, column, text.partition(", n = ")[0])
        for row, *texts in rows
        for column, text in zip(columns, texts, strict=True)
    }


@pytest.fixture(scope="module")
def shipped():
    return {cell for table in st.all_tables() for cell in cells(table)}


def test_the_results_page_has_only_shipped_figures_and_those_of_named_scripts(shipped):
    text = prose(PAGES["docs/results.md"])
    for own in (section("docs/results.md", heading) for heading in FROM_SCRIPTS):
        assert "`python benchmarks/" in own
        text = text.replace(own, "")
    shown = {cell for table in tables(text) for cell in cells(table)}
    assert shown
    assert shown - shipped == set()
    known = {found for *_, own in shipped for found in INTERVAL.findall(own)}
    assert set(INTERVAL.findall(" ".join(text.split()))) - known == set()


def rate(row, column):
    """From the results page's one cell of that row and column."""
    every = (cell for table in tables(PAGES["docs/results.md"]) for cell in cells(table))
    (text,) = (own for *place, own in every if place == [row, column])
    return "{}% ({}% to {}%)".format(*INTERVAL.fullmatch(text).groups())


def findings():
    """Each of the README's figures, among enough of its words to say what it is a figure of."""
    yield f"answers {rate('ToMi', 'Taught 360M')} of ToMi's"
    yield f"stock model manages {rate('ToMi', 'Stock 360M')}"
    yield f"as knowing in {rate('To knowing: the direction', 'Taught 360M, Timelines')}"
    yield f"does so in {rate('To knowing: a random direction', 'Taught 360M, Timelines')}"
    yield f"flips a net {rate('Net effect', 'BigToM, 360M')}"
    yield f"nothing learned flips {rate('Projection-free edit', 'BigToM, 360M')}"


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
    for arguments in (*commands("results", "table"), *commands("import")):
        assert "--peft" in arguments or run(*arguments)
    assert Path("rows.csv").read_text(encoding="utf-8-sig").startswith("story,")


def test_the_commands_that_rewrite_run(run):
    for arguments in commands("rewrite"):
        assert run(*arguments)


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


def test_the_architecture_page_links_to_each_plugin_that_the_tests_load():
    for file in APP_ROOT.glob("tests/plugins/*.py"):
        assert f"(../tests/plugins/{file.name})" in PAGES["docs/architecture.md"]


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
