from collections.abc import Sequence

import plotly.graph_objects as go

from app.science.flight.evaluation import Evaluation
from app.science.flight.recipes import StageReport
from app.science.flight.wording import wording
from app.science.selection.correlation import Sweep
from app.science.selection.genetic import Generation
from app.training.results import METHOD_WORDS
from frontend.charts import BLUE, GREY, ORANGE, figure


def fitness(history: Sequence[Generation]) -> go.Figure:
    best = go.Scatter(
        name="Best subset",
        y=[one.best.fitness for one in history],
        customdata=[(one.best.accuracy, one.best.recall) for one in history],
        hovertemplate="%{y:.1f}: accuracy %{customdata[0]:.1%}, recall %{customdata[1]:.1%}",
    )
    mean = go.Scatter(
        name="Mean of the population",
        y=[one.mean_fitness for one in history],
        line={"color": GREY, "dash": "dot"},
        hovertemplate="%{y:.1f}",
    )
    steps = {"title": "Generation", "dtick": 1 if len(history) < 12 else None}
    return figure(best, mean, hovermode="x unified", xaxis=steps, yaxis={"title": "Fitness (0 just meets the goals)"})


def features(stage: StageReport) -> go.Figure:
    """Each feature's correlation with the class, strongest first, above a mark for each method that kept it."""
    names = sorted(stage.correlations, key=lambda name: -abs(stage.correlations[name]))
    bars = go.Bar(
        x=names,
        y=[stage.correlations[name] for name in names],
        customdata=[wording(name).words for name in names],
        hovertemplate="%{customdata}: %{y:.2f}<extra></extra>",
    )
    marks = [
        go.Scatter(
            x=trial.features,
            y=[METHOD_WORDS[trial.method]] * len(trial.features),
            customdata=[wording(name).words for name in trial.features],
            hovertemplate="%{y} kept %{customdata}<extra></extra>",
            mode="markers",
            marker={"symbol": "square", "size": 7},
            yaxis="y2",
        )
        for trial in stage.trials
        if trial.method in ("filter", "genetic")
    ]
    return figure(
        bars,
        *marks,
        showlegend=False,
        xaxis={"anchor": "y2" if marks else "y", "tickangle": -60, "tickfont": {"size": 10}, "range": [-1, len(names)]},
        yaxis={"title": "Correlation", "domain": [0.25 if marks else 0, 1]},
        yaxis2={"domain": [0, 0.2], "range": [len(marks) - 0.5, -0.5]},
    )


def surface(sweep: Sweep, measure: str, count: int, threshold: float) -> go.Figure:
    """The paper's Figure 6 as a contour map, with the filter's choice marked."""
    levels = go.Contour(
        x=sweep.thresholds,
        y0=1,
        z=getattr(sweep, measure),
        colorscale="Cividis",
        contours={"start": 0, "end": 1, "size": 0.05},
        line={"width": 0},
        colorbar={"tickformat": ".0%", "thickness": 12, "title": measure.capitalize()},
        hovertemplate="%{y} features at %{x}: %{z:.1%}<extra></extra>",
    )
    marker = {"symbol": "x", "size": 12, "color": "white", "line": {"width": 1, "color": "black"}}
    chosen = go.Scatter(x=[threshold], y=[count], marker=marker, hovertemplate="The filter's choice<extra></extra>")
    return figure(
        levels,
        chosen.update(cliponaxis=False),
        showlegend=False,
        xaxis={"title": "Threshold", "range": [0, 1]},
        yaxis={"title": "Features kept", "range": [1, len(sweep.recall)]},
    )


def trade_off(evaluation: Evaluation) -> go.Figure:
    """Raptors missed against false alarms. `threshold.js` moves the last trace with its slider."""
    curve = evaluation.curve
    own = next(point for point in curve if point.threshold == evaluation.threshold)
    here = {"x": [own.false_alarms], "y": [own.missed], "mode": "markers", "hoverinfo": "skip", "cliponaxis": False}
    return figure(
        go.Scatter(
            x=[point.false_alarms for point in curve],
            y=[point.missed for point in curve],
            customdata=[point.threshold for point in curve],
            mode="lines",
            line={"color": BLUE},
            showlegend=False,
            hovertemplate="At %{customdata:.3f}: %{y} missed, %{x} false alarms<extra></extra>",
        ),
        go.Scatter(name="The model's threshold", marker={"color": GREY, "symbol": "diamond", "size": 16}, **here),
        go.Scatter(name="The slider's", marker={"color": ORANGE, "size": 10}, **here),
        xaxis={"title": "False alarms", "rangemode": "tozero"},
        yaxis={"title": "Raptors missed", "rangemode": "tozero"},
    )
