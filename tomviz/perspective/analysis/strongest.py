"""The strongest result that stands up to its controls, which Findings and the tour open on."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from tomviz.artifacts.artifact import Artifact
from tomviz.artifacts.catalogue import studies_of
from tomviz.artifacts.kinds.accuracy import Accuracy
from tomviz.artifacts.kinds.study import Study
from tomviz.artifacts.kinds.switch import Switch
from tomviz.artifacts.model import short_name, split_name
from tomviz.data.sources import NAMED
from tomviz.data.stories import Condition
from tomviz.intervals import Estimate, percent
from tomviz.perspective.analysis.answers import accuracies, by_condition
from tomviz.perspective.analysis.findings import on_other_story, source_name
from tomviz.perspective.switch.findings import least_rate, works


@dataclass(frozen=True)
class Strongest:
    """The surest switch, and any `study` of the paper's edit on its model and stories.

    By model, `skill` is how often both endings of those stories are answered right.
    """

    switch: Switch
    study: Study | None
    skill: dict[str, Estimate]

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
    def on_claim(self) -> str:
        """What it means for the claim that a model answers by taking the character's view."""
        return on_other_story(self.study, self.study.projections[0]) if self.study else ""


def strongest(artifacts: Iterable[Artifact]) -> Strongest | None:
    """None unless some switch beats all of its controls on a set that anyone can rerun."""
    artifacts = list(artifacts)
    switches = [a for a in artifacts if isinstance(a, Switch) and a.manifest.source in NAMED]
    surest = partial(least_rate, column="low")
    if not (switch := max(filter(works, switches), key=surest, default=None)):
        return None
    studies = studies_of(artifacts, switch.manifest.model.name, switch.manifest.source)
    study = next((one for one in studies if one.has_donors), None)
    return Strongest(switch, study, _skill(artifacts, switch))


def _skill(artifacts: list[Artifact], switch: Switch) -> dict[str, Estimate]:
    """The weakest model first. Each has its fullest run, by the same readout if any."""
    source, forward, found = switch.manifest.source, Condition.FORWARD_BELIEF, []
    for one in artifacts:
        if isinstance(one, Accuracy) and one.manifest.source == source:
            own = by_condition(one)[forward].get("both")
        elif isinstance(one, Study) and one in studies_of([one], one.manifest.model.name, source):
            own = accuracies(one.stories, forward)["both"]
        else:
            continue
        if own:
            is_alike = one.manifest.readout == switch.manifest.readout
            found.append(((is_alike, own.n), one.manifest.model.name, own))
    best = {name: own for _, name, own in sorted(found, key=lambda run: run[0])}
    return dict(sorted(best.items(), key=lambda named: named[1].value))
