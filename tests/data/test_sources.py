import pytest

from tomviz.belief.stories.sources import load_stories
from tomviz.belief.stories.story import Condition
from tomviz.data.downloads import DATASETS, MissingDatasetError
from tomviz.errors import TomvizError

BIGTOM_CHECKSUMS = {
    Condition.FORWARD_BELIEF: "e44308d8ea64dd54",
    Condition.FORWARD_ACTION: "abc92362d2a22d7a",
    Condition.BACKWARD_BELIEF: "bcc563386a0b3308",
    Condition.BELIEF_CONTROL: "999856e2ceb40e2a",
    Condition.ACTION_CONTROL: "e3db8912646bce40",
}


def test_a_limit_takes_the_first_stories():
    everything = load_stories("builtin").stories
    assert load_stories("builtin", limit=3).stories == everything[:3]
    assert load_stories("builtin", limit=999).stories == everything


@pytest.mark.parametrize("limit", [0, -1])
def test_a_limit_below_one_is_refused(limit):
    with pytest.raises(TomvizError, match="at least 1"):
        load_stories("builtin", limit=limit)


def test_a_condition_that_the_source_lacks_is_named():
    with pytest.raises(TomvizError, match="no forward-action condition"):
        load_stories("builtin", Condition.FORWARD_ACTION)


@pytest.mark.parametrize("source", ["bigtim", "", ".", "~no-such-user/a.csv", "a" * 5000])
def test_an_unknown_source_lists_the_choices(source):
    with pytest.raises(TomvizError, match="Give `builtin`, `bigtom` or the path"):
        load_stories(source)


def test_absent_bigtom_says_how_to_get_it():
    with pytest.raises(MissingDatasetError, match=r"`tomviz data bigtom` or .* download button"):
        load_stories("bigtom")


def test_damaged_bigtom_says_how_to_get_it_again():
    (path,) = DATASETS["bigtom"].paths
    path.parent.mkdir(parents=True)
    path.write_text("<html>Sign in</html>")
    with pytest.raises(MissingDatasetError, match=r"damaged\. Run `tomviz data bigtom`"):
        load_stories("bigtom")


@pytest.mark.parametrize("condition", Condition)
def test_published_bigtom_reads_the_same_as_ever(real_datasets, condition):
    story_set = load_stories("bigtom", condition)
    assert [story.id for story in story_set.stories] == [f"bigtom-{n:03}" for n in range(1, 201)]
    assert story_set.checksum.startswith(BIGTOM_CHECKSUMS[condition])
