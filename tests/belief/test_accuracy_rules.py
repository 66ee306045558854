"""The rules that answer beside every model."""

import pytest

from tomviz.belief.accuracy.rules import choices_by_rule
from tomviz.belief.stories.story import Vignette

MOVED = "The key is in the tin. Bo puts it in the mailbox, and then under the mat."


@pytest.mark.parametrize(
    ("story", "answers", "chosen"),
    [
        (MOVED, ["mat", "Tin", "box"], ["Tin", "mat", "mat"]),
        (f"{MOVED} Al doesn’t see.", ["mat", "tin"], ["tin", "mat", "tin"]),
        (f"{MOVED} Al notes the tin.", ["mat", "tin"], ["tin", "tin", "tin"]),
        (MOVED, ["The key is on the mat.", "The key is in the mailbox."], [1, 0, 0]),
        ("A red box, a blue bag and a red bag.", ["red bag", "blue bag", "red box"], [2, 0, 0]),
        (MOVED, ["vase", "mat"], ["mat", "mat", "mat"]),
        (MOVED, ["vase", "jar", "urn"], ["jar", "jar", "jar"]),
    ],
)
def test_a_rule_picks_by_mention_whatever_the_order_of_the_answers(story, answers, chosen):
    expected = [answers[one] if isinstance(one, int) else one for one in chosen]
    for order in (answers, answers[::-1]):
        found = choices_by_rule(Vignette(story, "Is it not?", tuple(order[:2]), tuple(order[2:])))
        assert [order[found[rule]] for rule in ("first", "last", "negation")] == expected
