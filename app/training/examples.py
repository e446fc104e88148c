"""A site's labels as training sees them: by its own target list, and grouped."""

import io
from collections.abc import Collection

import numpy as np
import polars as pl
from sqlalchemy import select
from sqlalchemy.orm import Session

from app import storage
from app.db import reading
from app.formats.species import BIRD
from app.science.flight.examples import Examples
from app.science.flight.tracks import AIRCRAFT, BIG_RAPTOR, CLUTTER, OTHER_BIRD, UNCLASSIFIED
from app.species.names import Names
from app.species.service import site_names
from app.tracks import catalogue, samples
from app.tracks.labels import IDS_AT_ONCE
from app.tracks.tables import MODEL, Track
from app.training.tables import Training

MAX_PER_LABEL = 10_000  # more than the paper had of any class; it bounds a training's memory
JUDGED = pl.col("predicted") != UNCLASSIFIED  # the rest are too short or sparse to teach anything
COLUMNS = {
    "id": pl.Int64,
    "name": pl.String,
    "label": pl.String,
    "source": pl.String,
    "species": pl.String,
    "group": pl.String,
    "start_s": pl.Float64,
    "predicted": pl.String,
    "model_id": pl.Int64,
}


def labelled(session: Session, site_id: int, among: pl.Expr = JUDGED) -> pl.DataFrame:
    """`COLUMNS` of the tracks that have a label, with the label that each teaches as `truth`.

    Past the limit, a label's tracks are a random sample, taken first from those that people have reviewed.
    """
    tracks = catalogue.of(site_id).filter(among).select(*COLUMNS, "reviewed", "draw")
    told = tracks.filter((pl.col("source") != MODEL) | pl.col("species").is_not_null()).collect()
    kinds = [
        (pl.col("source") != MODEL) & (pl.col("label") == label)
        for label in (BIG_RAPTOR, OTHER_BIRD, AIRCRAFT, CLUTTER)
    ]
    kinds.append(pl.col("source") == MODEL)  # a file gave only the species
    chosen = pl.concat(told.filter(kind).top_k(MAX_PER_LABEL, by=["reviewed", "draw"]) for kind in kinds)
    frame = chosen.select(pl.col(name).cast(dtype) for name, dtype in COLUMNS.items()).sort("id")
    day = pl.from_epoch(pl.col("start_s").cast(pl.Int64)).dt.date().cast(pl.String)  # as in `groups_or_days`
    return _with_truth(frame, site_names(session, site_id)).with_columns(pl.col("group").fill_null(day))


def _with_truth(frame: pl.DataFrame, names: Names) -> pl.DataFrame:
    """A bird's species decides whether it is a target; where that is not known, its label does."""
    found = {text: names.find(text) for text in frame["species"].drop_nulls().unique()}
    classes = {
        text: BIG_RAPTOR if one.target else OTHER_BIRD for text, one in found.items() if one and one.kind == BIRD
    }
    by_species = pl.col("species").replace_strict(classes, default=None, return_dtype=pl.String)
    label = pl.when(pl.col("source") != MODEL).then("label")
    truth = pl.when(label.is_in([AIRCRAFT, CLUTTER])).then(label).otherwise(pl.coalesce(by_species, label))
    return frame.with_columns(truth=truth).drop_nulls("truth")


def columns(frame: pl.DataFrame, *names: str) -> list[np.ndarray]:
    return [frame[name].to_numpy().astype(str) for name in names]


def load(frame: pl.DataFrame) -> Examples:
    """The tracks of `labelled` rows, in their order."""
    with reading() as session:
        query = select(Track.id, *samples.COLUMNS)
        parts = (part["id"].to_list() for part in frame.iter_slices(IDS_AT_ONCE))
        found = {row.id: row for ids in parts for row in session.execute(query.where(Track.id.in_(ids)))}
    return Examples(samples.load([found[track_id] for track_id in frame["id"]]), *columns(frame, "truth", "group"))


def store(frame: pl.DataFrame, aside: np.ndarray) -> str:
    packed = io.BytesIO()
    frame.select("id", "truth", "species", "group", aside=pl.Series(aside, dtype=pl.Boolean)).write_parquet(packed)
    return storage.put_bytes(packed.getvalue()).key


def stored(key: str) -> pl.DataFrame:
    return pl.read_parquet(storage.path(key))


def learned_groups(session: Session, model_ids: Collection[int | None]) -> set[str]:
    """The days and groups that any of these models was trained on. The starter model, None, has seen none."""
    keys = session.scalars(select(Training.examples_key).where(Training.model_id.in_(set(model_ids) - {None})))
    return {group for key in keys if key for group in stored(key).filter(~pl.col("aside"))["group"].unique()}
