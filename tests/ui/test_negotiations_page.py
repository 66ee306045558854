# ruff: noqa: F811
from dataclasses import replace

from tests.ui.negotiation import HOSTILE, latent, only_the_tiny_model, tiny  # noqa: F401
from tests.ui.pages import button, html_of, made_link, reloaded, said_by, text_of, upload, visit
from tomviz.engine.client import Client
from tomviz.negotiation.latentqa.result import Decoder
from tomviz.ui import library
from tomviz.ui.negotiation import question
from tomviz.ui.templates import Form, transcript_template


def test_with_no_model_or_dataset_the_dialogue_its_labels_and_the_scores_show():
    app = visit("negotiations")
    assert "Model-labelled" in html_of(app)
    assert "best baseline without activations" in said_by(app)
    assert "on its way" in text_of(app.info)
    assert button(visit("negotiations", negotiations="casino"), "Download CaSiNo")


def test_stepping_shows_one_more_turn_and_a_view_retells_it_as_you_and_them(tiny):
    app = visit("negotiations", turn="1")
    assert "2 · Tom" not in html_of(app)
    button(app, "Next").click().run()
    assert "2 · Tom" in html_of(app)
    assert "Maya believes Tom wants" in html_of(app)
    app.radio(key="choice_seen_by").set_value("1").run()
    assert all(words in html_of(app) for words in ("1 · Them", "2 · You", "You believe they want"))
    assert "Tom" not in html_of(app)


def test_a_bargain_shows_prices(tiny):
    assert "The private target" in html_of(visit("negotiations", dialogue="builtin-25"))


def test_a_pasted_transcript_stays_text_and_a_bad_one_is_kept(tiny):
    app = visit("negotiations", negotiations="own")
    app.text_area[0].set_value(f"Ana: {HOSTILE}\nBo: water")
    button(app, "Read it").click().run()
    assert "&lt;img src=x" in html_of(app)
    assert "<img" not in html_of(app)
    assert "img" not in str(app.query_params)
    app.text_area[0].set_value("A: 1\nB: 2\nC: 3\nA: 4\nB: 5\nC: 6")
    button(app, "Read it").click().run()
    assert "speaker" in text_of(app.error)
    assert app.text_area[0].value.endswith("C: 6")
    assert "&lt;img src=x" not in html_of(app)


def test_an_uploaded_workbook_of_dialogues_is_read_whole(tiny):
    app = visit("negotiations", negotiations="own")
    upload(app, "talks.xlsx", transcript_template(Form.EXCEL))
    rows = button(app, "Read all 2").click().run().dataframe[1].value
    assert rows.groupby("dialogue").size().to_dict() == {"first": 8, "second": 8}


def test_a_decoder_with_a_second_stage_takes_any_question_without_a_warning(latent, monkeypatch):
    decoder = library.trained(Decoder, latent.worker.spec.name)
    manifest = replace(decoder.manifest, second_stage=decoder.manifest.schedule)
    monkeypatch.setattr(
        question, "find_trained", lambda *_, **__: replace(decoder, manifest=manifest)
    )
    monkeypatch.setattr(Client, "answer", lambda *_: ["A would give up food"])
    app = visit("negotiations")
    button(app, "What would Maya give up?").click().run()
    assert "Maya would give up food" in html_of(app)
    assert ("your own words" in text_of(app.caption), len(app.warning)) == (True, 0)


def test_a_question_gets_the_decoders_answer_beside_the_probes_and_the_controls(
    latent, monkeypatch
):
    answers = {"Why?": HOSTILE, "What does A think B wants most?": "A thinks B wants food most"}
    monkeypatch.setattr(
        Client, "answer", lambda _, r: [answers.get(r.example.queries[0].question, "")]
    )
    app = visit("negotiations")
    button(app, "What does Maya think").click().run()
    shown = html_of(app).partition("decoder&#x27;s answer")[2]
    assert "Maya thinks Tom wants food most" in shown
    assert ("tv-item" in shown, shown.count("Control: ")) == (True, 2)
    assert "trained on these kinds of question" in text_of(app.caption)
    app.text_input[0].set_value("Why?").run()
    assert ("&lt;img" in html_of(app), "none to compare" in html_of(app)) == (True, True)
    assert "question" not in app.query_params
    for again in (
        reloaded(app, "negotiations"),
        visit("negotiations", **made_link(app, "question")),
    ):
        assert (again.text_input[0].value, "question" in again.query_params) == ("Why?", False)
    app.text_input[0].set_value("x" * 201).run()
    assert ("Shorten it" in text_of(app.error), app.text_input[0].value) == (True, "x" * 201)
