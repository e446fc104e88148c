from fastapi import APIRouter

from app.accounts.access import Member
from app.db import owned
from app.hazards import shortlists
from app.species.schemas import ShortlistOut
from app.tracks.tables import Track
from app.web import Db, Id

router = APIRouter(prefix="/sites/{site_id}", tags=["hazards"])


@router.get("/tracks/{track_id}/shortlist")
def get_track_shortlist(access: Member, db: Db, track_id: Id) -> ShortlistOut:
    """The likeliest species for a track. To accept one, label the track with it."""
    return shortlists.track_shortlist(db, access.site, owned(db, Track, track_id, access.site.id))
