"""The campsite stays in its own scenario and datasets."""

import re

from tomviz.negotiation.scenarios.builtin import CAMPSITE
from tomviz.storage import APP_ROOT


def test_no_other_module_names_the_campsites_items():
    items = re.compile(rf"(?<![a-z])({'|'.join(CAMPSITE.items)})s?(?![a-z])", re.IGNORECASE)
    modules = [*APP_ROOT.glob("tomviz/**/*.py"), *APP_ROOT.glob("pages/*.py"), APP_ROOT / "app.py"]
    naming = {path for path in modules if items.search(path.read_text("utf-8"))}
    assert naming == {APP_ROOT / "tomviz" / "negotiation" / "scenarios" / "builtin.py"}
