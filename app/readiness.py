"""Whether this process can do its work now."""

import shutil

from app import bucket, db
from app.errors import Unavailable
from app.jobs import broker
from app.settings import data_dir, settings

LEAST_FREE_BYTES = 256 << 20


def check() -> None:
    db.ping()
    if settings().broker_url:
        broker.connection().release()
    if settings().store_url:
        bucket.ping()
    if shutil.disk_usage(data_dir()).free < LEAST_FREE_BYTES:
        raise Unavailable("The data folder's disk is nearly full.")
