"""A study's results in plain sentences, computed from its data, for pages and commands alike."""

import numpy as np
import pandas as pd

from tomviz.belief.result import Version
from tomviz.belief.rewrite.corrections import TO_CONFIRM
from tomviz.belief.stories.sources import source_name
from tomviz.belief.stories.story import Condition, Story
from tomviz.belief.study.estimates import (
    Headline,
    Measure,
    accuracies,
    by_target,
    cell_stories,
    cells,
    headline,
    held_out_flips,
    layers_beating_mean_shift,
    layers_spelling_answer,
    moves_with_percept,
)
from tomviz.belief.study.live import Curve
from tomviz.belief.study.projection import ALPHAS, nearest_alpha
from tomviz.belief.study.result import (
    NET,
    OTHER_STORY,
    PROJECTION_FREE,
    RANDOM,
    SHUFFLED,
    TRUE_BELIEF,
    Effect,
    Status,
    Study,
    whole_of,
)
from tomviz.belief.survey import Answers
from tomviz.core.intervals import Estimate, net_rate, percent, rate
from tomviz.core.text import listed

EDITS_EXPLAINED = (
    "The true-belief edit aims at the view of someone who saw the event. Its control aims at the "
    "view of someone who didn't, and should flip nothing. The net effect is their difference. The "
    "rest are references, such as noise of the same size, the plain difference between the two "
    "views, and a projection learned from mismatched stories."
)
LEAST_CHANCE = 0.05
"""With less than this between a story's answers, the model was going to say something else."""


_MOST_NAMED = 5
_CONTROLS = (RANDOM, PROJECTION_FREE, SHUFFLED, OTHER_STORY)
_LEFT_OUT = {
    Status.UNREADABLE: "can't be read from one token.",
    Status.ONE_ENDING: "were left out for having one ending.",
    Status.UNCONFIRMED: f"were left out. {TO_CONFIRM}",
}


def title(study: Study) -> str:
    data = study.manifest.data
    parts = [source_name(data.source), study.manifest.model.short_name]
    if data.condition is not Condition.FORWARD_BELIEF:
        parts.append(data.condition.replace("-", " "))
    if data.limit:
        parts.append(f"first {data.limit}")
    if (whole := whole_of(study)) is not study:
        parts.append(f"{len(study.kept)} of its {len(whole.kept)} kept stories")
    return " · ".join(parts)


def missing_controls(study: Study) -> list[Effect]:
    """Those that every new study has, and that this one was stored without."""
    return [effect for effect in _CONTROLS if effect not in study.manifest.interventions]


def on_missing_controls(study: Study) -> str:
    if not (missing := missing_controls(study)):
        return ""
    names = listed([f"the {effect.label.lower()}" for effect in missing])
    doubt = " So its flips may only be the answer being pasted in." * (OTHER_STORY in missing)
    controls = "a control" if len(missing) == 1 else f"{len(missing)} controls"
    return f"This study lacks {controls}: {names}.{doubt} Run it again to have every control."


def on_flips(head: Headline) -> str:
    edit, control = (percent(head.flips[name].value) for name in NET.edits)
    verdict = "" if head.net_flip.low > 0 else " That is no clear effect."
    return (
        f"The edit flips {edit} of the {head.net_flip.n} answers that the model first got right, "
        f"and its control flips {control}: "
        f"a net {head.net_flip}, around layer {head.layer} and α = {head.alpha:g}.{verdict}"
    )


def on_peak(study: Study, kind: str) -> str:
    flips = cells(study, kind, NET, Measure.FLIPS).groupby("layer")["value"].sum()
    return f"Over every α, layer {flips.idxmax()} has the most flips." * bool(flips.max() > 0)


def on_choice(study: Study, kind: str) -> str:
    """Why the headline isn't the map's cell of the same name, and whether α ran out of range."""
    head, alphas = headline(study, kind), study.manifest.alphas[kind]
    net = _net_flips(cell_stories(study, kind, head.layer, head.alpha))
    edge = ""
    if head.alpha <= min(ALPHAS.get(kind, [0])):
        edge = " That α gives the edit its full strength."
    elif head.alpha == min(alphas):
        edge = " Its α is the smallest that was tried, and `--alphas` can try smaller."
    folds = "the other folds" + " of the whole study" * (whole_of(study) is not study)
    return (
        f"Each fold's layer and α were chosen on {folds}. That one cell, on all {net.n} "
        f"stories, gives {percent(net.value)}.{edge}"
    )


def on_target(study: Study, kind: str) -> str:
    flips, stories = held_out_flips(study, kind), by_target(study)
    rates = (
        f"{net_rate(flips[own])} where it is {'right' if side else 'wrong'}"
        for side, own in stories.items()
        if own
    )
    return (
        f"The view that the edit aims at gives the true-belief answer itself in "
        f"{len(stories[True])} of {len(flips)} stories. Net flips are {' and '.join(rates)}."
    )


def on_other_story(study: Study, kind: str) -> str:
    """What the study means for the paper's claim, or that it lacks the control that would tell."""
    head = headline(study, kind)
    if not (other := head.flips.get(OTHER_STORY.name)):
        return on_missing_controls(study)
    meaning = "So the paper's edit shows no change of perspective in this model."
    if head.net_flip.low > 0 and other.high < head.net_flip.value / 2:
        meaning = "So at its best layer, most of that is the story's own answer being pasted in."
    elif other.low > 0:
        meaning = "So some of it is a change of view that carries over, as the paper would have it."
    return (
        f"The paper's edit flips a net {percent(head.net_flip.value)} of answers, and "
        f"{percent(other.value)} when it aims at another story's view. {meaning}"
    )


def on_references(head: Headline) -> str:
    groups: dict[str, list[str]] = {"beats": [], "can't be told from": [], "falls short of": []}
    beats, level, short = groups.values()
    for effect, lead in head.advantages.items():
        group = beats if lead.low > 0 else short if lead.high < 0 else level
        group.append(f"the {head.labels[effect].lower()} ({percent(head.flips[effect].value)})")
    clauses = [f"{verb} {listed(names)}" for verb, names in groups.items() if names]
    verdict = " So nothing is shown to come from the learned projection itself."
    joined = ", and ".join(filter(None, [", ".join(clauses[:-1]), *clauses[-1:]]))
    sentence = f"The net effect {joined}." if clauses else ""
    return sentence + verdict * bool(level or short) + _on_off_choice(head)


def _on_off_choice(head: Headline) -> str:
    """Names the references that mostly derail the model, and so are easy to beat."""
    derailing = [
        f"the {head.labels[effect].lower()} ({percent(share.value)} of stories)"
        for effect, share in head.references_off_choice.items()
        if share.value > 0.5
    ]
    if not derailing:
        return ""
    return (
        f" The likeliest word is neither answer after {listed(derailing)}, so those flips are "
        "between two unlikely words."
    )


def on_pasting(study: Study, layer: int) -> str:
    """A caution for a layer at which the edit may only paste the answer in, and otherwise ""."""
    if layer not in layers_spelling_answer(study):
        return ""
    return (
        f"By layer {layer} the rewrite's activation already spells an answer, so an edit there "
        "may only paste that word in."
    )


def on_cell(study: Study, effect: Effect, rows: pd.DataFrame) -> str:
    """`rows` are the cell's stories under `effect`."""
    edit = (TRUE_BELIEF if effect == NET else effect).label.lower()
    less_control = f" Less its control, that is {_net_flips(rows)}." if effect.control else ""
    model = study.manifest.model.short_name
    return f"With {model}, the {edit} flips {rate(rows['flipped'])}.{less_control}"


def on_curve(study: Study, kind: str, layer: int) -> str:
    alphas = study.manifest.alphas[kind]
    gentle, hard = (cell_stories(study, kind, layer, alpha) for alpha in (max(alphas), min(alphas)))
    return (
        f"At layer {layer}, flips go from {percent(gentle['flipped'].mean())} at the gentlest push "
        f"to {rate(hard['flipped'])} at the hardest, where the control flips "
        f"{percent(hard['flipped_control'].mean())}. Bands are 95% intervals."
    )


def on_errors(study: Study, kind: str) -> str:
    count, total = len(layers_beating_mean_shift(study, kind)), len(study.manifest.layers)
    return (
        f"On held-out stories, the {kind} projection comes nearer the protagonist's view than "
        f"adding the average shift does at {count} of {total} layers."
    )


def on_answers(study: Study) -> str:
    right = accuracies(study.stories)
    named = study.stories.groupby("status")["story"].agg(list)
    left_out = "".join(
        f" {len(own)} more ({', '.join(own[:_MOST_NAMED])}{', …' * (len(own) > _MOST_NAMED)}) {why}"
        for status, why in _LEFT_OUT.items()
        if (own := named.get(status))
    )
    faint = np.sum(np.sum(Version.FALSE_BELIEF.chances_in(study.kept), axis=0) < LEAST_CHANCE)
    warning = (
        f" In {faint} of the kept stories, the answers have under {LEAST_CHANCE:.0%} of the "
        "probability between them, so those say little."
    )
    return (
        f"The model is right on {right[Version.FALSE_BELIEF]} of false-belief stories and on "
        f"{right[Version.TRUE_BELIEF]} of their true-belief twins.{left_out} Noticing the event "
        f"moves it the right way in {moves_with_percept(study.stories)}.{warning * bool(faint)}"
    )


def on_readout(study: Study) -> str:
    bias = study.manifest.letter_bias
    same = rate([True] * bias.same_letter + [False] * (bias.n - bias.same_letter))
    return (
        f"Answers are read with the {study.manifest.readout} readout. Asked for a letter, the "
        f"model kept the same one when the choices swapped places in {same} of stories."
    )


def on_first_answer(labels: tuple[str, str], share: float) -> str:
    label, own = (labels[0], share) if share > 0.5 else (labels[1], 1 - share)
    return f"Unedited, the model says “{label}”, with {percent(own)} between the two answers."


def on_edit(curve: Curve, alpha: float) -> str:
    at = curve.at(alpha)
    edit, control = (at[name] for name in NET.edits)
    if_noticed, if_missed = (f"“{label}”" for label in curve.labels)
    before = curve.unedited["share"]
    if before > 0.5:
        outcome = f"The model says {if_noticed} even unedited, so there is nothing to flip."
    elif edit["flipped"]:
        outcome = f"The answer flips from {if_missed} to {if_noticed}."
    else:
        outcome = f"The answer stays {if_missed}."
    return (
        f"{outcome} Between the two answers, the share of {if_noticed} goes from "
        f"{percent(before)} to "
        f"{percent(edit['share'])}; with the control it goes to {percent(control['share'])}."
        + " The control flips it too, so this shows nothing about belief."
        * bool(control["flipped"])
        + " The likeliest next word is now neither answer." * bool(edit["off_choice"])
    )


def on_typicality(study: Study, kind: str, layer: int, alpha: float) -> str:
    """How often the study's stories flip at the nearest setting that it measured."""
    nearest = nearest_alpha(study.manifest.alphas[kind], alpha)
    rows = cell_stories(study, kind, layer, nearest)
    return (
        f"How typical is a flip? At layer {layer} and α = {nearest:g}, the edit flips "
        f"{rate(rows['flipped'])} of the study's stories, and its control "
        f"{rate(rows['flipped_control'])}."
    )


def on_story(story: Story, answers: Answers) -> str:
    def verdict(version: Version) -> str:
        return "right" if version.is_right(*answers[version]) else "wrong"

    if (total := sum(answers[Version.FALSE_BELIEF])) < LEAST_CHANCE:
        return (
            f"The answers have only {total:.1%} of the model's probability between them, so which "
            "is likelier says little. Write each as a whole sentence that a reply could start with."
        )
    if not story.has_both_endings:
        return f"The model is {verdict(Version.FALSE_BELIEF)} about this story."
    return (
        f"The model is {verdict(Version.FALSE_BELIEF)} when {story.protagonist} misses the event, "
        f"and {verdict(Version.TRUE_BELIEF)} when {story.protagonist} notices it."
    )


def _net_flips(cell: pd.DataFrame) -> Estimate:
    return net_rate(cell["flipped"].astype(int) - cell["flipped_control"])
