"""Turbines and runways seen from above."""

from collections.abc import Sequence

import plotly.graph_objects as go

from app.science.conflict.zones import Asset, Turbine
from frontend import charts

ZONE_FILL = "rgba(138,148,158,0.15)"


def zone_traces(zones: Sequence[Asset]) -> list[go.Scatter]:
    """Zones, pavements and names, in the site's metres: a background for any plan."""
    turbines = [zone for zone in zones if isinstance(zone, Turbine)]
    runways = [zone for zone in zones if not isinstance(zone, Turbine)]
    gap = [None, None]
    outlines = [point for zone in zones for point in [*zone.outline_m().round(1).tolist(), gap]]
    pavements = [point for zone in runways for point in ([zone.x1_m, zone.y1_m], [zone.x2_m, zone.y2_m], gap)]
    labelled = [[zone.x_m, zone.y_m] for zone in turbines] + [[zone.x1_m, zone.y1_m] for zone in runways]
    names = [charts.plain(zone.name) for zone in turbines] + [charts.plain(zone.name) for zone in runways]

    def trace(points: list, **style: object) -> go.Scatter:
        return go.Scatter(
            x=[x for x, _ in points], y=[y for _, y in points], showlegend=False, hoverinfo="skip", **style
        )

    return [
        trace(outlines, mode="lines", fill="toself", fillcolor=ZONE_FILL, line={"color": charts.GREY, "width": 1}),
        trace(pavements, mode="lines", line={"color": charts.GREY, "width": 5}),
        trace(labelled, mode="markers+text", text=names, textposition="top center", marker={"color": charts.GREY}),
    ]


def plan(zones: Sequence[Asset]) -> go.Figure:
    axes = {"xaxis": {"title": "East (m)"}, "yaxis": {"title": "North (m)", "scaleanchor": "x"}}
    return charts.figure(*zone_traces(zones), **axes)
