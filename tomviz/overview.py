"""The few findings that matter, each as a plain sentence and its figures beside their controls."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from tomviz.belief.strongest import Strongest
from tomviz.belief.study import findings
from tomviz.belief.study.estimates import headline
from tomviz.belief.study.result import (
    FALSE_BELIEF,
    OTHER_STORY,
    PROJECTION_FREE,
    TRUE_BELIEF,
    Study,
)
from tomviz.belief.switch.report import flip_rates
from tomviz.belief.switch.steerer import DIRECTION, OTHER, RANDOM, WORLD
from tomviz.core.intervals import Estimate, percent
from tomviz.core.model import short_name, split_name
from tomviz.evaluation.report import overall
from tomviz.evaluation.result import Scorecard
from tomviz.negotiation.agent.exchanges import Insight
from tomviz.negotiation.ultimatum import report
from tomviz.negotiation.ultimatum.result import Ultimatums


@dataclass(frozen=True)
class Finding:
    """The first of `figures` is the effect, and the rest are its controls. `most` fills a bar."""

    title: str
    sentence: str
    figures: Mapping[str, Estimate]
    spell: Callable[[float], str] = percent
    most: float = 1


def on_teaching(best: Strongest) -> Finding:
    ordered = sorted(best.skill.items(), key=lambda own: not split_name(own[0])[1])
    figures = {short_name(name): own for name, own in ordered}
    title = "A small model can be taught to track belief"
    return Finding(
        title,
        f"{best.on_skill} {best.on_shortcuts} {best.on_prose}",
        dict(list(figures.items())[:3]),
    )


def on_switching(best: Strongest) -> Finding:
    rates = flip_rates(best.switch).sort_values("value")
    titles = {
        DIRECTION: "The switch",
        RANDOM[0]: "Control: a random push",
        OTHER: "Control: another person's belief",
        WORLD: "Control: the facts",
    }
    worst = {
        title: Estimate.in_row(own.iloc[0 if edit == DIRECTION else -1])
        for edit, title in titles.items()
        if len(own := rates[rates["edit"] == edit])
    }
    sentence = (
        f"One push inside the {best.switch.manifest.model.short_name} makes it treat a person as "
        f"knowing, or as not knowing. It changes the answer in at least {worst[titles[DIRECTION]]} "
        "of stories, with no word changed."
    )
    return Finding("One push switches a person's belief", sentence, worst)


def on_editing(study: Study) -> Finding:
    head = headline(study)
    titles = {
        TRUE_BELIEF.name: "Toward “they saw it”",
        FALSE_BELIEF.name: "Control: toward “they missed it”",
        OTHER_STORY.name: "Control: toward another story",
        PROJECTION_FREE.name: "Control: a simpler edit, with nothing learned",
    }
    figures = {title: head.flips[name] for name, title in titles.items() if name in head.flips}
    meaning = findings.on_other_story(study, study.projections[0])
    sentence = f"{findings.title(study)}: it works best at layer {head.layer}. {meaning}"
    return Finding("Editing a character's view flips some answers", sentence, figures)


def on_reading(card: Scorecard, others: Sequence[Scorecard]) -> Finding:
    """The words alone get their best score on any of the cards."""
    words = max(
        (_figure(own, "both", "words") for own in (card, *others)), key=lambda own: own.value
    )
    figures = {
        "Read inside the model": _figure(card, "both", "reader"),
        "Control: the words alone": words,
        "Control: shuffled labels": _figure(card, "both", "reader-shuffled"),
    }
    own, *_ = figures.values()
    sentence = (
        f"From the model's activations, a probe gets both people's priorities right in {own} of "
        f"real negotiations. Counting their words, with no model, gets {words}."
    )
    return Finding("What negotiators want can be read", sentence, figures)


def on_steering(card: Scorecard) -> Finding:
    titles = {"steered": "Steered", "random": "Control: a random push", "plain": "Control: no push"}
    figures = {title: _figure(card, "desires", name) for name, title in titles.items()}
    sentence = (
        f"Pushed to want an item, the paper's agent asks for it in {figures['Steered']} of its "
        "first replies."
    )
    return Finding("What an agent wants can be steered", sentence, figures)


def on_gaining(played: Ultimatums) -> Finding:
    points = next(iter(report.points_of(played).values()))
    titles = {
        Insight.ON: "Reading them",
        Insight.WORDS: "Control: the words alone",
        Insight.TRUTH: "The most: told the truth",
    }
    figures = {title: report.lead(points, Insight.OFF, own) for own, title in titles.items()}
    own, *_, truth = figures.values()
    sentence = (
        f"It heard {own.n} real people, and made each one offer. Reading them gains it "
        f"{own.value:.1f} points a game, where knowing the truth would gain {truth.value:.1f}."
    )
    most = max(1, *(one.high for one in figures.values()))
    return Finding("What reading people wins the agent", sentence, figures, "{:+.1f}".format, most)


def _figure(card: Scorecard, metric: str, method: str) -> Estimate:
    rows = overall(card, metric)
    return Estimate.in_row(rows[(rows["method"] == method) & (rows["versus"] == "")].iloc[0])
