"""What a file says about each track: its label, species and group."""

import numpy as np
import polars as pl

from app.formats.headers import key
from app.formats.table import listed
from app.formats.tracks.layouts import DESCRIPTIONS
from app.science.flight.tracks import AIRCRAFT, BIG_RAPTOR, CLUTTER, OTHER_BIRD, UNCLASSIFIED, UNSURE

SPELLINGS = {
    AIRCRAFT: ("aeroplane", "airplane", "plane", "helicopter"),
    BIG_RAPTOR: ("large_raptor",),  # a plain "raptor" may be a kestrel
    OTHER_BIRD: ("other",),
    CLUTTER: (),
    UNSURE: ("uncertain",),
    None: (UNCLASSIFIED, "unlabelled", "unlabeled", "unknown", "none", "-"),
}
LABELS = {
    key(name) + plural: label
    for label, names in SPELLINGS.items()
    for name in (label or "", *names)
    for plural in ("", "s")
}


def describe(frame: pl.DataFrame, offsets: np.ndarray, ids: pl.Series) -> tuple[pl.DataFrame, list[str]]:
    """A row per track, and notes on what could not be used. A value on any of a track's rows counts for all."""
    info, notes = pl.DataFrame({"track_id": ids}), []
    for name in DESCRIPTIONS:
        if name not in frame.columns:
            info = info.with_columns(pl.lit(None, pl.String).alias(name))
            continue
        written = frame[name].dtype.categories.to_list()  # type: ignore[attr-defined]
        if name == "label":
            meant = [LABELS.get(key(text)) for text in written]
            if unknown := [text for text in written if key(text) not in LABELS]:
                known = listed([label for label in SPELLINGS if label])
                notes.append(f"These labels were not imported: {listed(unknown, 10)}. The labels are {known}.")
        else:
            meant = _one_spelling(frame[name], written)
        values, disputed = _per_track(frame[name], meant, offsets)
        if disputed.any():
            notes.append(
                f"Tracks with more than one {name} were given none: {listed(ids.filter(disputed)[:11].to_list(), 10)}."
            )
        info = info.with_columns(values.alias(name))
    return info, notes


def _one_spelling(column: pl.Series, written: list[str]) -> list[str | None]:
    """Values that differ only in letter case or a full stop become the commonest of them."""
    counts = np.bincount(column.to_physical().drop_nulls().to_numpy(), minlength=len(written))
    commonest = {written[at].casefold().rstrip("."): written[at] for at in np.argsort(counts, kind="stable")}
    return [commonest[text.casefold().rstrip(".")] for text in written]


def _per_track(column: pl.Series, meant: list[str | None], offsets: np.ndarray) -> tuple[pl.Series, np.ndarray]:
    meanings = sorted({text for text in meant if text})
    number = {text: at for at, text in enumerate(meanings)}
    numbers = np.array([number.get(text or "", np.nan) for text in [*meant, None]], np.float32)
    samples = numbers[column.to_physical().cast(pl.UInt32).fill_null(len(meant)).to_numpy()]
    least, most = np.fmin.reduceat(samples, offsets[:-1]), np.fmax.reduceat(samples, offsets[:-1])
    agreed = np.where(least == most, least, len(meanings)).astype(int)
    return pl.Series([*meanings, None], dtype=pl.String).gather(agreed), least < most
