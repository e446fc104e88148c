from typing import Any

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.db import OfSite


class SpeciesEdit(OfSite):
    """Where a site's list differs from the built-in one, so that what it left alone improves with each release."""

    __tablename__ = "species_edits"
    __table_args__ = (UniqueConstraint("site_id", "name"),)

    name: Mapped[str]
    cells: Mapped[dict[str, Any]] = mapped_column(default=dict)  # by the names in `app.formats.species.COLUMNS`
    listed: Mapped[bool] = mapped_column(default=True)
