"""Which rewriter a story gets."""

from dataclasses import replace

from tomviz.data.stories import ONE_ENDING, Story
from tomviz.perspective.corrections import load_correction
from tomviz.perspective.rewrite import Rewrite
from tomviz.perspective.rules import rewrite_by_rules
from tomviz.perspective.service_rewrite import rewrite_by_service


def rewrite_story(story: Story, service_model: str | None = None) -> Rewrite:
    """The user's correction if there is one, else the service's rewrite or the rules'.

    No text leaves the machine unless `service_model` is given.
    """
    if not story.has_both_endings:
        by_rules = rewrite_by_rules(story)
        return replace(by_rules, doubts=(ONE_ENDING, *by_rules.doubts))
    if correction := load_correction(story):
        return correction
    if service_model:
        return rewrite_by_service(story, service_model)
    return rewrite_by_rules(story)
