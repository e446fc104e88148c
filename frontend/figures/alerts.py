"""Time stopped, and what other settings would make of it."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from app.alerts.schemas import AssetFigures
from frontend import charts


def minutes_stopped(figures: Sequence[AssetFigures]) -> go.Figure:
    names, minutes = [charts.plain(asset.name) for asset in figures], [asset.minutes_stopped for asset in figures]
    bars = go.Bar(x=names, y=minutes, hovertemplate="%{x}: %{y:,.1f} min<extra></extra>")
    return charts.figure(bars, xaxis={"type": "category"}, yaxis={"title": "Minutes", "rangemode": "nonnegative"})


def trade_off(outcomes: dict[str, list[dict[str, Any]]]) -> go.Figure:
    curves = (
        go.Scatter(
            name=side.capitalize(),
            x=[outcome["minutes_stopped"] for outcome in outcomes[side]],
            y=[outcome["protected"] / max(outcome["entries"], 1) for outcome in outcomes[side]],
            customdata=[(outcome["scale"], outcome["stop_orders"]) for outcome in outcomes[side]],
            hovertemplate="%{customdata[0]:.3g} × the risk: %{y:.0%} protected, %{customdata[1]:,} orders",
            line={"dash": dash},
            marker={"symbol": symbol, "size": [17 if outcome["scale"] == 1 else 6 for outcome in outcomes[side]]},
        )
        for side, dash, symbol in (("current", "solid", "circle"), ("proposed", "dot", "diamond"))
    )
    protected = {"title": "Entries protected", "tickformat": ".0%", "range": [0, 1.06]}
    return charts.figure(*curves, xaxis={"title": "Minutes stopped", "rangemode": "tozero"}, yaxis=protected)
