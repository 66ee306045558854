"""A study's results in plain sentences, computed from its data, for pages and commands alike."""

from pathlib import Path

from tomviz.data.stories import Condition
from tomviz.evaluation.answers import accuracies, moves_with_percept
from tomviz.evaluation.headline import Headline
from tomviz.evaluation.intervals import percent, rate
from tomviz.evaluation.tables import layers_beating_mean_shift, layers_spelling_answer
from tomviz.perspective.effects import Effect
from tomviz.results.study import ProjectionKind, Status, Study, Version

EFFECT_NAMES = {
    Effect.NET: "Net effect",
    Effect.TRUE_BELIEF: "True-belief edit",
    Effect.FALSE_BELIEF: "False-belief control",
    Effect.RANDOM: "Random edit",
    Effect.PROJECTION_FREE: "Projection-free edit",
    Effect.SHUFFLED: "Shuffled-pair projection",
}
VERSION_NAMES = {
    Version.FALSE_BELIEF: "False belief",
    Version.TRUE_BELIEF: "True belief",
    Version.PPT_FALSE_BELIEF: "False belief, from inside",
    Version.PPT_TRUE_BELIEF: "True belief, from inside",
}


def source_name(source: str) -> str:
    return {"builtin": "Built-in stories", "bigtom": "BigToM"}.get(source, Path(source).name)


def title(study: Study) -> str:
    data = study.manifest.data
    parts = [source_name(data.source), study.manifest.model.short_name]
    if data.condition is not Condition.FORWARD_BELIEF:
        parts.append(data.condition.replace("-", " "))
    if data.limit:
        parts.append(f"first {data.limit}")
    return " · ".join(parts)


def on_flips(head: Headline) -> str:
    edit, control = (
        percent(head.flips[e].value) for e in (Effect.TRUE_BELIEF, Effect.FALSE_BELIEF)
    )
    verdict = "" if head.net_flip.low > 0 else " That is no clear effect."
    return (
        f"The edit flips {edit} of held-out answers and its control flips {control}: "
        f"a net {head.net_flip}, around layer {head.layer} and α = {head.alpha:g}.{verdict}"
    )


def on_references(head: Headline) -> str:
    beaten = [effect for effect, lead in head.advantages.items() if lead.low > 0]
    others = [effect for effect in head.advantages if effect not in beaten]

    def listed(effects: list[Effect], joint: str) -> str:
        names = (f"the {EFFECT_NAMES[e].lower()} ({percent(head.flips[e].value)})" for e in effects)
        return f" {joint} ".join(names)

    if not others:
        return f"It does clearly better than {listed(beaten, 'and')}."
    lead = f"It does clearly better than {listed(beaten, 'and')}, but" if beaten else "It does"
    return (
        f"{lead} not clearly better than {listed(others, 'or')}, so nothing is shown to come "
        "from the learned projection itself."
    ).replace("It does not clearly", "It does not do clearly")


def on_pasting(study: Study, layer: int) -> str:
    """A caution for a layer at which the edit may only paste the answer in, and otherwise ""."""
    if layer not in layers_spelling_answer(study):
        return ""
    return (
        f"By layer {layer} the rewrite's activation already spells an answer, so an edit there "
        "may only paste that word in."
    )


def on_errors(study: Study, kind: ProjectionKind) -> str:
    count, total = len(layers_beating_mean_shift(study, kind)), len(study.manifest.layers)
    return (
        f"On held-out stories, the {kind} projection comes nearer the protagonist's view than "
        f"adding the average shift does at {count} of {total} layers."
    )


def on_answers(study: Study) -> str:
    right = accuracies(study.stories, study.manifest.data.condition)
    unreadable = int((study.stories["status"] == Status.UNREADABLE).sum())
    left_out = f" {unreadable} more can't be read from one token." if unreadable else ""
    return (
        f"The model is right on {right[Version.FALSE_BELIEF]} of false-belief stories and on "
        f"{right[Version.TRUE_BELIEF]} of their true-belief twins.{left_out} Noticing the event "
        f"moves it the right way in {moves_with_percept(study.stories)}."
    )


def on_readout(study: Study) -> str:
    bias = study.manifest.letter_bias
    same = rate([True] * bias.same_letter + [False] * (bias.n - bias.same_letter))
    return (
        f"Answers are read with the {study.manifest.readout} readout. Asked for a letter, the "
        f"model kept the same one when the choices swapped places in {same} of stories."
    )
