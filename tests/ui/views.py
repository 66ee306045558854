"""Each page as it opens, and each view that shows a shipped result."""

from functools import cache

from tomviz.belief.stories.published import PUBLISHED
from tomviz.engine.protocol import DEFAULT_MODEL
from tomviz.evaluation.tables import layout
from tomviz.storage import APP_ROOT, SHIPPED
from tomviz.store.addresses import MOVED
from tomviz.store.catalogue import all_results
from tomviz.ui.tour.steps import STEPS

PAGES = sorted(path.stem for path in (APP_ROOT / "pages").glob("*.py"))
SHOWN_UNASKED = (
    "belief",
    "rewriter",
    "agent",
    "negotiator",
    "reader",
    "prices",
    "decoder",
    "tournament",
    "ultimatum",
)
"""The default model's are on show when a page is opened with no choices."""
RESULTS = [result for result in all_results() if result.folder.parent == SHIPPED]


def views_of(result):
    """Each page that shows it, with the link's choices that make it do so."""
    manifest, model = result.manifest, result.manifest.model and result.manifest.model.name
    if result.kind != "study":
        yield "share", {"result": result.id}
    match result.kind:
        case "study":
            link = {"stories": manifest.data.source, "model": model, "study": result.id}
            yield "compare", {"studies": result.id}
            yield "tune", link | {"edit": "projection"}
            yield "share", link | {"result": "none"}
            for page in ("results", "stories", "layers"):
                yield page, link
        case "accuracy" if manifest.source in PUBLISHED:
            yield "compare", {"test": manifest.source}
        case "accuracy":
            yield "results", {"part": "accuracy", "stories": manifest.source, "model": model}
        case "trace":
            yield "results", {"part": "traces", "stories": manifest.source, "model": model}
        case "switch":
            yield "tune", {"stories": manifest.source, "model": model, "edit": "switch"}
        case "concept":
            yield "concepts", {"model": model, "concept": result.id}
        case "tournament" | "ultimatum" if model != DEFAULT_MODEL:
            yield "tournament", {"model": model}
        case "contest":
            yield "judge", {"contest": result.id}
        case "agent" | "negotiator" if model != DEFAULT_MODEL:
            yield "chat", {"model": model}
        case "reader" | "prices" | "decoder" if model != DEFAULT_MODEL:
            yield "negotiations", {"model": model}
        case "tour":
            yield from (("home", {"stop": step}) for step in STEPS)
        case "answers" | "scores":
            yield from rows_by_result().get(result.id, ())
        case kind:
            assert kind in SHOWN_UNASKED, f"Say which pages show a {kind}."


@cache
def rows_by_result():
    return {
        entry.origin.result.id: [("benchmarks", {"table": str(number), "entry": entry.name})]
        for number in layout.TITLES
        for row in layout.table(number, RESULTS).rows
        for entry in row.values()
        if entry.origin
    }


_OPENED = [*((page, {}) for page in [*PAGES, *MOVED]), ("chat", {"talk": "free"})]
VIEWS = {
    f"{page}?{'&'.join(link.values())}": (page, link)
    for page, link in [*_OPENED, *(view for result in RESULTS for view in views_of(result))]
}
