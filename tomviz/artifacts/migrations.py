"""What keeps the ids of format 1 the same, so that stored results and stopped jobs are found."""

from tomviz.artifacts.kinds.latentqa import Aim
from tomviz.artifacts.recipes import Schedule


def spelled(setting: Schedule | Aim) -> str:
    """A setting as format 1 spelled it in ids, whatever its class and fields are called now."""
    if isinstance(setting, Aim):
        question, answer, label = setting.question, setting.answer, setting.label
        return f"Aim(question={question!r}, answer={answer!r}, label={label!r})"
    steps, rank, rate, seed = setting.steps, setting.rank, setting.rate, setting.seed
    return f"Schedule(steps={steps}, rank={rank}, rate={rate!r}, seed={seed})"


def unless_format_1(setting: object, then: object) -> list[object]:
    """An id's input for a setting that format 1 left out: nothing while it is as it was `then`."""
    return [] if setting == then else [setting]
