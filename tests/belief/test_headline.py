"""Figures from made-up studies whose right answers can be counted by eye."""

import csv
import io
from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import pandas as pd
import pytest

from tomviz.belief.result import Version
from tomviz.belief.study import findings
from tomviz.belief.study.estimates import (
    Measure,
    accuracies,
    cell_stories,
    cells,
    headline,
    moves_with_percept,
    typical_flip,
)
from tomviz.belief.study.result import NET, PROJECTION_FREE, RANDOM, SHUFFLED, Study
from tomviz.store.tables import result_csv

KIND = "anchored"
MANIFEST = SimpleNamespace(
    alphas={KIND: (0.1,)}, interventions=(NET, RANDOM, PROJECTION_FREE, SHUFFLED)
)
EDITS = [edit for effect in (NET, RANDOM, PROJECTION_FREE, SHUFFLED) for edit in effect.edits]


def study_where(flips):
    """Fifty stories in five folds. `flips(story, layer, edit)` says which edits flip."""
    stories = pd.DataFrame({"story": [f"s{i}" for i in range(50)], "status": "kept"})
    edits = pd.DataFrame(
        {
            "story": f"s{story}",
            "projection": "anchored",
            "layer": layer,
            "alpha": 0.1,
            "edit": str(edit),
            "margin_before": -1.0,
            "logp_noticed": -1 + story / 100 if flips(story, layer, edit) else -3.0,
            "logp_missed": -2.0,
            "off_choice": story == 0,
        }
        for story, layer, edit in product(range(50), range(5), EDITS)
    )
    return Study(None, MANIFEST, stories.assign(fold=stories.index % 5), None, edits)


def test_the_headline_is_net_of_the_control_and_beside_its_references():
    counts = {
        "true_belief": 30,
        "false_belief": 5,
        "projection_free": 26,
        "shuffled_true_belief": 8,
        "shuffled_false_belief": 6,
    }
    head = headline(
        study_where(lambda story, layer, edit: layer == 3 and story < counts.get(edit, 0))
    )
    assert (head.layer, head.alpha, head.net_flip.n) == (3, 0.1, 50)
    assert [flips.value for flips in head.flips.values()] == pytest.approx(
        [0.5, 0.6, 0.1, 0, 0.52, 0.04]
    )
    assert head.off_choice.value == 0.02
    assert findings.on_references(head) == (
        "The net effect beats the random edit (0%) and the shuffled-pair projection (4%), and "
        "can't be told from the projection-free edit (52%). So nothing is shown to come from the "
        "learned projection itself."
    )


def test_a_reference_that_mostly_derails_the_model_is_named():
    study = study_where(lambda story, layer, edit: edit == "true_belief")
    edits = study.edits
    edits["off_choice"] = (edits["edit"] == "shuffled_true_belief") & (edits["story"].str.len() > 2)
    assert findings.on_references(headline(study)).endswith(
        "The likeliest word is neither answer after the shuffled-pair projection (80% of stories), "
        "so those flips are between two unlikely words."
    )


def test_an_effect_that_holds_in_one_fold_only_never_reaches_the_headline():
    study = study_where(lambda story, layer, edit: edit == "true_belief" and story % 5 == layer)
    assert cells(study, KIND, NET, Measure.FLIPS)["value"].tolist() == [0.2] * 5
    assert headline(study).net_flip.value == 0
    assert findings.on_flips(headline(study)).endswith("That is no clear effect.")


def test_the_typical_flip_is_the_middle_one_whose_control_holds():
    counts = {"true_belief": 9, "false_belief": 4}
    cell = cell_stories(
        study_where(lambda story, _, edit: story < counts.get(edit, 0)), KIND, 2, 0.1
    )
    assert cell["story"].head(5).tolist() == ["s8", "s7", "s6", "s5", "s4"]
    assert typical_flip(cell) == "s6"


@pytest.mark.parametrize("effect", study_where(lambda *_: False).effects.values())
def test_a_cells_stories_add_up_to_the_cell(effect):
    study = study_where(lambda story, _, edit: story < 30 - 4 * EDITS.index(edit))
    rows = cell_stories(study, KIND, 2, 0.1, effect)
    cell = cells(study, KIND, effect, Measure.FLIPS).set_index("layer").loc[2]
    assert rows["flipped"].mean() - rows["flipped_control"].mean() == pytest.approx(cell["value"])


def test_a_near_tie_that_is_already_over_the_line_unedited_is_no_flip():
    study = study_where(lambda *_: True)
    study = replace(study, edits=study.edits.assign(margin_before=0.01))
    assert headline(study).flips["true_belief"].value == 0


def test_the_export_has_a_row_for_each_edit_and_no_formulas():
    study = study_where(lambda story, *_: story == 1)
    for table in (study.stories, study.edits):
        table["story"] = table["story"].replace("s1", "=1+1")
    rows = list(csv.DictReader(io.StringIO(result_csv(study).decode("utf-8-sig"))))
    assert len(rows) == 50 * 5 * 6
    assert {(row["story"], row["fold"]) for row in rows if row["flipped"] == "True"} == {
        ("'=1+1", "1")
    }
    assert float(rows[0]["p_missed"]) == pytest.approx(0.135335)


def test_accuracy_counts_the_answered_stories_and_both_endings_together():
    noticed = {
        "false_belief": [0.1, 0.2, 0.3, 0.6, None],
        "true_belief": [0.2, 0.3, 0.2, 0.7, None],
    }
    stories = pd.DataFrame({"story": [*"abcde"], "status": [*["kept"] * 3, "wrong", "unreadable"]})
    for version in Version:
        stories[f"{version}_p_noticed"] = noticed[version.removeprefix("ppt_")]
        stories[f"{version}_p_missed"] = 0.4
    assert [own.value for own in accuracies(stories).values()] == [0.75, 0.25, 0.75, 0.25, 0.0]
    assert (moves_with_percept(stories).value, moves_with_percept(stories).n) == (0.75, 4)


def test_a_layer_of_its_own_gets_its_own_held_out_figure():
    study = study_where(lambda story, layer, edit: edit == "true_belief" and story < 10 * layer)
    assert [headline(study, layer=at).net_flip.value for at in range(5)] == [0, 0.2, 0.4, 0.6, 0.8]
