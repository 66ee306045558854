"""Links to the earlier sixteen pages."""

import pytest

from tomviz.storage import APP_ROOT
from tomviz.store.addresses import address

PAGES = {path.stem for path in (APP_ROOT / "pages").glob("*.py")}
EARLIER = (
    "beliefs benchmarks chat compare concepts findings judge layers negotiations own run share "
    "stories tournament trace tune"
)


@pytest.mark.parametrize("page", EARLIER.split())
def test_a_link_keeps_its_choices_and_leads_to_a_page_that_leads_no_further(page):
    new, choices = address(page, {"story": "door"})
    assert (new in PAGES, choices["story"]) == (True, "door")
    assert address(new, choices) == (new, choices)


@pytest.mark.parametrize(
    ("page", "stored", "shown"),
    [
        ("tune", {"model": "a/b"}, {"show": "flip"}),
        ("tune", {"model": "a/b+belief"}, {"show": "switch", "twin": "taught"}),
        ("tune", {"model": "a/b", "edit": "switch"}, {"show": "switch", "twin": "stock"}),
        ("tune", {"model": "a/b+belief", "edit": "projection"}, {"show": "flip"}),
        ("trace", {"model": "a/b"}, {"show": "where", "twin": "stock"}),
        ("own", {"own_source": "upload"}, {"own_source": "upload"}),
        ("findings", {}, {"part": "findings"}),
        ("findings", {"study": "s"}, {"part": "layers"}),
        ("compare", {"test": "t"}, {"part": "accuracy"}),
        ("compare", {"test": "t", "studies": "s"}, {"part": "compare"}),
    ],
)
def test_a_link_shows_the_part_that_its_choices_were_for(page, stored, shown):
    assert address(page, stored)[1].items() >= shown.items()
