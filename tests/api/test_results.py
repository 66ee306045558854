"""What the API does with stored results, for which it needs no model."""

import json
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from tomviz import api
from tomviz.belief.switch.result import Switch
from tomviz.concepts.result import Concept
from tomviz.storage import SHIPPED
from tomviz.store.catalogue import find

IDS = sorted(path.parent.name for path in SHIPPED.glob("*/manifest.json"))
ONE_OF_EACH = {id.partition("-")[0]: id for id in IDS}
ESTIMATE = ["value", "low", "high", "n"]


class Page(HTMLParser):
    """A report's tags, the scripts that draw its figures, and the words that it shows."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.plots, self.words = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, _):
        self.tags.append(tag)

    def handle_data(self, data):
        if self.cdata_elem is None:
            self.words += data
        elif "figure" in self.tags and "Plotly.newPlot" in data:
            self.plots.append(data)


def test_every_shipped_result_is_listed_and_has_estimates_that_their_labels_tell_apart():
    listed = api.results()
    assert listed["id"].tolist() == IDS
    for id, kind, _, command in listed.itertuples(index=False):
        result = api.open_result(id)
        assert (result.kind, result.command) == (kind, command)
        if (rows := result.estimates) is not None:
            assert not rows.drop(columns=ESTIMATE).duplicated().any(), id
            assert (rows["low"] <= rows["high"]).all(), id


@pytest.mark.parametrize("id", ONE_OF_EACH.values())
def test_any_kinds_report_holds_its_figures_and_its_summary_is_the_commands(id, tomviz, tmp_path):
    result, path = api.open_result(id), tmp_path / "report.html"
    assert tomviz("results", id, "--html", path)[:2] == (0, result.summary() + "\n")
    page, figures = Page(path.read_text("utf-8")), result.figures()
    assert figures or result.estimates is None
    assert id in page.words
    for (caption, figure), plot in zip(figures.items(), page.plots, strict=True):
        assert caption in page.words
        traces, _ = json.JSONDecoder().raw_decode(plot, plot.index("[", plot.index("newPlot")))
        assert traces == json.loads(figure.to_json())["data"] != []


@pytest.mark.parametrize("id", ONE_OF_EACH.values())
def test_names_stay_text_in_any_kinds_report(id, tmp_path):
    name, stored = "</script><marquee>A & B", api.open_result(id)._result
    manifest = replace(stored.manifest, command=f"tomviz {name}")
    if manifest.model:
        manifest = replace(manifest, model=replace(manifest.model, name=name, revision=name))
    if isinstance(stored, Concept):
        manifest = replace(manifest, name=name)
    api.Result(result := replace(stored, manifest=manifest)).save(tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_text("utf-8"))
    assert ("marquee" in page.tags, name in page.words) == (False, True)
    assert "marquee" not in Page(api.Result(result)._repr_html_()).tags


@pytest.mark.parametrize("kind", ["accuracy", "answers-fantom", "concept", "scores", "switch"])
def test_results_of_one_kind_are_set_side_by_side_under_their_own_labels(kind, tomviz):
    first, second = [api.open_result(id) for id in IDS if id.startswith(kind)][:2]
    labels = [name for name in first.estimates if name not in ESTIMATE]
    expected = first.estimates.merge(second.estimates, on=labels)
    rows = first.beside(second)
    assert rows["result"].tolist() == [first.id, second.id] * len(expected) != []
    assert rows[labels][::2].to_numpy().tolist() == expected[labels].to_numpy().tolist()
    assert rows["value"].tolist() == expected[["value_x", "value_y"]].to_numpy().ravel().tolist()
    printed = json.loads(tomviz("compare", first.id, second.id, "--json")[1])["estimates"]
    assert [row["value"] for row in printed] == rows["value"].tolist()


def test_a_cells_stories_add_up_to_the_cell_and_depths_are_the_layers():
    study = api.open_study("builtin-smollm2-360m")
    cell = study.by_layer_and_alpha().query("effect == 'net'").nlargest(1, "value").iloc[0]
    rows = study.cell(int(cell["layer"]), cell["alpha"])
    assert rows["flipped"].mean() - rows["flipped_control"].mean() == pytest.approx(cell["value"])
    by_target = study.by_target()
    assert sorted(by_target[True] + by_target[False]) == sorted(rows["story"])
    depths = api.by_depth(study)
    assert depths["value"].tolist() == study.by_layer().query("effect == 'net'")["value"].tolist()
    assert depths["depth"].iloc[-1] == 1


def test_a_switch_a_concept_and_a_dial_are_directions():
    switch = find(Switch, name="switch-bigtom-taught")
    layer, strength = switch.manifest.layer, switch.manifest.strength
    (found,) = api.open_direction(switch.id).only(layer).values()
    np.testing.assert_allclose(found, strength * switch.directions["direction"][layer], rtol=1e-6)
    assert api.open_direction("concept-warm") == find(Concept, name="warm").direction
    agent = api.open_result("agent-smollm2-360m")._result
    dial, own = api.open_direction(agent.id, "Belief:Water"), agent.vectors["belief:water"]
    assert tuple(dial) == tuple(agent.manifest.recipe.dial_layers)
    np.testing.assert_allclose(list(dial.values()), agent.manifest.gains.belief * own, rtol=1e-5)


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_a_table_is_the_commands(number, tomviz, tmp_path):
    table = api.table(number)
    printed = pd.DataFrame(json.loads(tomviz("table", number, "--json")[1]))
    pd.testing.assert_frame_equal(table.scores, printed)
    table.save(tmp_path / "table.tex")
    latex = tomviz("table", number, "--format", "latex")[1]
    assert (tmp_path / "table.tex").read_text("utf-8") + "\n" == latex
    assert ("<table" in table._repr_html_(), bool(table.figures())) == (True, number > 1)


def test_the_items_behind_a_score_add_up_to_it(real_datasets):
    table = api.table(4)
    ours = table.scores.query("source == 'tomviz' and metric == 'all'")["value"]
    rights = table.items(ours.idxmax()).groupby("item")["right"].all()
    assert 100 * rights.mean() == pytest.approx(ours.max())


def test_answers_are_scored_as_the_command_scores_them(made_up_datasets, tomviz, tmp_path):
    asked, path = api.questions("craigslist"), tmp_path / "answers.csv"
    assert asked.to_dict("records") == json.loads(tomviz("questions", "craigslist", "--json")[1])
    asked.assign(response="No idea.").to_csv(path)
    with pytest.warns(UserWarning, match="not parsed") as warned:
        scores = api.score("Craigslist", path)
    assert warned[0].filename == __file__
    printed = json.loads(tomviz("score", "craigslist", path, "--json")[1])
    assert (
        scores["value"].round(4).to_dict() == {side: printed[side] for side in scores.index} != {}
    )


def published_items():
    table = api.table(2)
    return table.items(table.scores.index[-1])


MISTAKES = {
    "Tables 1 to 4, and not 5": lambda: api.table(5),
    "has scores 0 to": lambda: api.table(2).items(-1),
    "a published figure": published_items,
    "ends in one of .csv, .tex": lambda: api.table(2).save("table.pdf"),
    "steering has no questions": lambda: api.questions("steering"),
    "dials: desire:food": lambda: api.open_direction("agent-smollm2-360m"),
    "and no dials": lambda: api.open_direction("concept-warm", "desire:food"),
    "has no direction": lambda: api.open_direction("tour-"),
    "no α of 0.123": lambda: api.open_study("builtin-smollm2-360m").cell(27, 0.123),
    "no effect 'any'": lambda: api.by_depth(api.open_study("builtin-smollm2-360m"), effect="any"),
    "one kind": lambda: api.open_result("concept-warm").beside(api.open_result("tour-")),
    "a Result as `others`": lambda: api.open_result("concept-warm").beside("concept-novice"),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(message):
    with pytest.raises(api.TomvizError, match=message):
        MISTAKES[message]()
