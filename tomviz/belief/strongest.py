"""The strongest result that stands up to its controls, which Results opens on."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from tomviz.belief.accuracy.report import by_condition, rates
from tomviz.belief.accuracy.result import Accuracy
from tomviz.belief.result import BOTH, StoryResult
from tomviz.belief.stories.sources import source_name
from tomviz.belief.stories.story import Condition
from tomviz.belief.study.estimates import accuracies
from tomviz.belief.study.result import Study, studies_of
from tomviz.belief.switch.report import least_rate, works
from tomviz.belief.switch.result import Switch
from tomviz.core.intervals import Estimate, percent
from tomviz.core.model import ModelInfo, short_name, split_name
from tomviz.store.catalogue import ranked
from tomviz.store.result import Result

_PASSING = 0.8


@dataclass(frozen=True, eq=False)
class Strongest:
    """The surest switch, of those with a `study` of the paper's edit beside them if any has.

    By model, `skill` is how often both endings of those stories are answered right. `shortcuts`
    and `prose` are any runs of those tests on the switch's model.
    """

    switch: Switch
    study: Study | None
    skill: dict[str, Estimate]
    shortcuts: Accuracy | None
    prose: Accuracy | None

    @property
    def on_skill(self) -> str:
        name, source = self.switch.manifest.model.name, self.switch.manifest.source
        if not (own := self.skill.get(name)):
            return ""
        stock = split_name(name)[0]
        before = self.skill.get(stock) if stock != name else None
        untaught = f" Before it was taught, it got {percent(before.value)}." if before else ""
        return (
            f"The {short_name(name)} gets both endings right in {percent(own.value)} of {own.n} "
            f"stories ({source_name(source)}), where guessing gets 25%.{untaught}"
        )

    @property
    def on_shortcuts(self) -> str:
        """Whether that skill holds in stories of other shapes."""
        if not self.shortcuts:
            return "It hasn't taken the shortcut test, so it may only be reacting to cues."
        table = rates(self.shortcuts, ["kind"])
        kinds = {r.kind: Estimate.in_row(r) for r in table[table["version"] == BOTH].itertuples()}
        failed = [kind for kind, own in kinds.items() if own.value < _PASSING]
        if not failed:
            return (
                f"It also gets at least {percent(_PASSING)} of each kind of story in our shortcut "
                "test, which catches a model that only reacts to cues."
            )
        worst = kinds[name := min(kinds, key=lambda kind: kinds[kind].value)]
        return (
            f"It passes {len(kinds) - len(failed)} of the {len(kinds)} kinds of story in our "
            "shortcut test, which catches a model that only reacts to cues. It gets "
            f"{worst.value * worst.n:.0f} of {worst.n} right where the answer turns on {name}."
        )

    @property
    def on_prose(self) -> str:
        """Whether it holds in stories that were written blind to the teaching."""
        if not (own := self.prose and _both_right(self.prose)):
            return ""
        verdict = " So don't trust it on a story told in your own way." * (own.value < _PASSING)
        return (
            f"In free prose, it gets both endings right in {percent(own.value)} of {own.n} "
            f"stories.{verdict}"
        )


def strongest(results: Iterable[Result]) -> Strongest | None:
    """None unless some switch beats all of its controls on a set that anyone can rerun."""
    results = list(results)
    switches = ranked(Switch, among=results, where=lambda one: not one.is_private and works(one))
    if not switches:
        return None
    studies = {one: _study(results, one) for one in switches}
    switch = max(switches, key=lambda one: (bool(studies[one]), least_rate(one, "low")))
    shortcuts = _test(results, switch.manifest.model, "shortcuts")
    prose = _test(results, switch.manifest.model, "prose")
    return Strongest(switch, studies[switch], _skill(results, switch), shortcuts, prose)


def _study(results: list[Result], switch: Switch) -> Study | None:
    studies = studies_of(results, switch.manifest.model.name, switch.source)
    return next((one for one in studies if one.has_donors), None)


def _test(results: list[Result], model: ModelInfo, source: str) -> Accuracy | None:
    runs = ranked(Accuracy, model, among=results, where=lambda one: one.source == source)
    return next((one for one in runs if one.manifest.model.fits(model)), None)


def _skill(results: list[Result], switch: Switch) -> dict[str, Estimate]:
    """The weakest model first. Each has its run on most stories, by the same readout if any."""
    runs = defaultdict(list)
    for one in ranked(StoryResult, among=results, where=lambda one: one.source == switch.source):
        if own := _both_right(one):
            runs[one.manifest.model.name].append((one.manifest.readout, own))
    best = {
        name: max(own, key=lambda run: (run[0] == switch.manifest.readout, run[1].n))[1]
        for name, own in runs.items()
    }
    return dict(sorted(best.items(), key=lambda named: named[1].value))


def _both_right(result: Result) -> Estimate | None:
    """In the forward-belief condition, if it measured that."""
    if isinstance(result, Accuracy):
        return by_condition(result)[Condition.FORWARD_BELIEF].get(BOTH)
    if isinstance(result, Study) and result.manifest.data.condition is Condition.FORWARD_BELIEF:
        return accuracies(result.stories)[BOTH]
    return None
