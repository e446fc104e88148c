"""Pictures of how traits fit and of which species look alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import plotly.graph_objects as go

from app.formats.species import Species
from app.science.fuzzy.traits import WINGSPAN, Traits, Value
from app.species.schemas import PairOut
from frontend.charts import BLUE, figure, plain


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    def place(self, value: Value) -> str:
        """The CSS that lays a bar for the value along this axis."""
        low, high = (100 * (end - self.low) / (self.high - self.low) for end in value.extent)
        return f"left: {low:.1f}%; width: {high - low:.1f}%"


def axes(observed: Traits, species: Sequence[Species]) -> dict[str, Axis]:
    """For each observed trait, an axis that holds the observation and each species' range."""

    def axis(name: str) -> Axis:
        values = [observed[name], *(one.traits[name] for one in species if name in one.traits)]
        return Axis(*Value(tuple(value.extent for value in values)).extent)

    return {name: axis(name) for name in observed}


def pair_grid(species: Sequence[Species], pairs: Sequence[PairOut]) -> go.Figure:
    """Species in order of wingspan, so that those which look alike gather along the diagonal."""
    spans = {one.name: one.traits.get(WINGSPAN.name) for one in species if one.traits}
    names = sorted(spans, key=lambda name: fmean(span.extent) if (span := spans[name]) else 0)
    alike = {frozenset((pair.species, pair.other)): round(pair.chi2, 1) for pair in pairs if not pair.separable}
    labels = list(map(plain, names))
    grid = go.Heatmap(
        x=labels,
        y=labels,
        z=[[alike.get(frozenset((one, other))) for other in names] for one in names],
        colorscale=[(0, BLUE), (1, "#cfe6f5")],
        colorbar={"title": {"text": "χ²"}, "thickness": 12},
        hoverongaps=False,
        hovertemplate="%{y} and %{x}: χ² %{z}<extra></extra>",
    )
    ticks = {"type": "category", "showgrid": False, "tickfont": {"size": 10}}
    return figure(grid, xaxis=ticks | {"showticklabels": len(names) <= 30}, yaxis=ticks)
