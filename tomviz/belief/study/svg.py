"""The map of net flips as an SVG file. Matplotlib draws it, since Plotly would need a browser."""

import io

from matplotlib import rc_context
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tomviz.belief.study.estimates import Measure, cells, layers_spelling_answer
from tomviz.belief.study.findings import title
from tomviz.belief.study.heatmap import MAY_PASTE, reach_of
from tomviz.belief.study.result import NET, Study
from tomviz.core import style


@rc_context({"svg.fonttype": "none", "text.parse_math": False})  # text stays text
def heatmap_svg(study: Study, kind: str) -> bytes:
    shown = (kind, NET, Measure.FLIPS)
    flips = cells(study, *shown).pivot(index="layer", columns="alpha", values="value").iloc[:, ::-1]
    layers, alphas = flips.index.astype(str), flips.columns.map("{:g}".format)
    hues = LinearSegmentedColormap.from_list("", [style.FALSE_BELIEF, "#EFEFF1", style.TRUE_BELIEF])
    figure = Figure(figsize=(9, 6), layout="constrained")
    left, right = figure.subplots(ncols=2, sharey=True, width_ratios=[0.78, 0.22])
    scale = CenteredNorm(halfrange=reach_of([study], *shown))
    mesh = left.pcolormesh(alphas, layers, flips, cmap=hues, norm=scale, edgecolors="white")
    left.set(xlabel=style.ALPHA_TITLE, ylabel="Layer", title=f"{title(study)}, {kind} projection")
    right.barh(layers, flips.sum(axis=1), color=style.TRUE_BELIEF)
    right.set(xlabel="Sum over α")
    figure.colorbar(mesh, ax=right, format=PercentFormatter(1, 0), label="Net flips")
    if pasting := layers_spelling_answer(study):
        left.axhline(flips.index.get_loc(pasting[0]) - 0.5, color=style.OTHER, linestyle="--")
        figure.legend(left.lines, [MAY_PASTE], loc="outside lower left", frameon=False)
    figure.savefig(content := io.BytesIO(), format="svg")
    return content.getvalue()
