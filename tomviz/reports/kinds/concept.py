"""Concepts, as commands print them."""

from tomviz.artifacts.kinds.concept import Concept
from tomviz.concepts.findings import Report
from tomviz.reports.summary import Summary, listed, records, summarise


@summarise.register
def _of_concept(concept: Concept) -> Summary:
    manifest, layers = concept.manifest, sorted(concept.steering)
    value = {"id": concept.id, "manifest": manifest, "layers": layers}
    lines = [f"{manifest.name}, for {manifest.model.short_name} ({concept.id})"]
    if not manifest.fitting:
        return value, [*lines, f"It adds to layers {', '.join(map(str, layers))}."]
    report = Report(concept)
    tables = {"probes": report.probes, "dose_response": report.dose_response}
    tables |= {"spread": report.spread, "replies": report.replies}
    value |= {name: records(own) for name, own in tables.items()}
    return value, [*lines, *report.sentences, *listed(report.samples.set_index("Prompt"))]
