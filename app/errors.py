"""Errors whose message is written for the user. The API, pages, jobs and commands show it as it is."""

import errno


class WingwardError(Exception):
    status = 400


class BadInput(WingwardError):
    status = 422


class NotSignedIn(WingwardError):
    status = 401


class Forbidden(WingwardError):
    status = 403


class NotFound(WingwardError):
    status = 404


class Conflict(WingwardError):
    status = 409


class TooLarge(WingwardError):
    status = 413


class TooManyRequests(WingwardError):
    status = 429


class Unavailable(WingwardError):
    status = 503


def is_disk_full(error: BaseException) -> bool:
    """As the file system, SQLite or PostgreSQL says it."""
    cause = getattr(error, "orig", error)
    return (
        getattr(cause, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(cause, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(cause, "sqlstate", None) == "53100"
    )
