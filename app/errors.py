"""Errors whose message is written for the user. The API, pages, jobs and commands show it as it is."""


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
