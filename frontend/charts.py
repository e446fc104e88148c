"""What every Plotly figure shares. `static/js/chart.js` adds the theme's text and grid colours."""

import html
from typing import Any

import plotly.graph_objects as go

# Okabe and Ito's palette, which survives colour blindness, without its red: red is for alarms.
BLUE, ORANGE, GREEN, PURPLE, SKY, YELLOW, GREY = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d4c020",
    "#8a949e",
)
SERIES = (BLUE, ORANGE, GREEN, PURPLE, SKY, YELLOW, GREY)
CLASS_COLOURS = {
    "big_raptor": ORANGE,
    "other_bird": BLUE,
    "aircraft": GREEN,
    "clutter": PURPLE,
    "unsure": SKY,
    "unclassified": GREY,
}


def figure(*traces: Any, **layout: Any) -> go.Figure:
    base = {
        "template": {},
        "colorway": SERIES,
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    }
    return go.Figure(list(traces), base).update_layout(layout)


def plain(text: str) -> str:
    """Users' text for a chart. Plotly would read tags in it as markup, and `%{…}` as a placeholder."""
    return html.escape(text, quote=False).replace("%", "&#37;")
