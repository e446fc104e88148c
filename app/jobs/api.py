from typing import Annotated, Any

from fastapi import APIRouter, Query
from sqlalchemy.orm import Session

from app.accounts.access import Access, Member
from app.db import owned
from app.jobs import service
from app.jobs.schemas import JobFilter, JobOut
from app.jobs.tables import Job
from app.web import Db, Id, Page, paged

router = APIRouter(prefix="/sites/{site_id}/jobs", tags=["jobs"])


@router.get("", response_model=Page[JobOut])
def list_jobs(access: Member, db: Db, wanted: Annotated[JobFilter, Query()]) -> Page[Any]:
    return paged(db, service.listing(access.site.id, wanted.state), wanted)


@router.get("/{job_id}", response_model=JobOut)
def get_job(access: Member, db: Db, job_id: Id) -> Job:
    return owned(db, Job, job_id, access.site.id)


@router.post("/{job_id}/cancel", response_model=JobOut)
def cancel_job(access: Member, db: Db, job_id: Id) -> Job:
    return service.cancel(db, controlled(db, access, job_id))


@router.post("/{job_id}/retry", response_model=JobOut)
def retry_job(access: Member, db: Db, job_id: Id) -> Job:
    return service.retry(db, controlled(db, access, job_id))


def controlled(session: Session, access: Access, job_id: int) -> Job:
    """A job is controlled by the role that could have started it."""
    job = owned(session, Job, job_id, access.site.id)
    access.demand(job.role)
    return job
