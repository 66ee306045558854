"""Which rewriter a story gets."""

from dataclasses import replace

from tomviz.belief.rewrite.corrections import load_correction
from tomviz.belief.rewrite.rules import rewrite_by_rules
from tomviz.belief.rewrite.service import rewrite_by_service
from tomviz.belief.rewrite.value import Rewrite
from tomviz.belief.stories.story import ONE_ENDING, Story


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
