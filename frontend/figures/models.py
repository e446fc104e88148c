import plotly.graph_objects as go

from app.registry.schemas import Card
from frontend.charts import BLUE, GREY, figure, plain


def side_by_side(cards: dict[str, Card]) -> go.Figure:
    """Each share with its interval, for one model or for it and its rival."""
    traces = []
    for (name, card), colour, symbol in zip(cards.items(), (BLUE, GREY), ("circle", "diamond"), strict=False):
        shown = [(one, one.value) for one in card.measures if one.share and one.value is not None]
        interval = {
            "array": [None if one.high is None else one.high - value for one, value in shown],
            "arrayminus": [None if one.low is None else value - one.low for one, value in shown],
            "thickness": 1.5,
        }
        traces.append(
            go.Scatter(
                name=name,
                x=[value for _, value in shown],
                y=[plain(one.name) for one, _ in shown],
                error_x=interval,
                mode="markers",
                orientation="h",
                marker={"color": colour, "symbol": symbol, "size": 10},
                hovertemplate="%{x:.1%}",
            )
        )
    return figure(
        *traces,
        scattermode="group",
        scattergap=0.4,
        showlegend=len(cards) > 1,
        xaxis={"tickformat": ".0%", "range": [-0.02, 1.02]},
        yaxis={"autorange": "reversed", "showgrid": False},
    )
