"""Renders a page inside the dashboard's frame."""

import re
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from app.accounts.access import COOKIE, Access
from app.accounts.credentials import csrf_token
from frontend import menu

BLANK = "–"


@pass_context
def when(context: Context, moment: datetime | None, pattern: str = "%Y-%m-%d %H:%M") -> str:
    """A time in the site's zone."""
    site = context.get("site")
    return moment.astimezone(site.zone if site else UTC).strftime(pattern) if moment else BLANK


def number(value: float | None, digits: int = 0) -> str:
    return BLANK if value is None else f"{value:z,.{digits}f}"


def percent(share: float | None, digits: int = 0) -> str:
    return BLANK if share is None else f"{share:.{digits}%}"


def words(name: str) -> str:
    """`big_raptor` as "Big raptor"."""
    return name.replace("_", " ").capitalize()


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def without_options(message: str) -> str:
    """Readers name the command-line option that would mend a file. A page has a form for it instead."""
    return re.sub(r" \(--[^)]*\)", "", message)


templates = Environment(
    loader=PackageLoader("frontend"), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
templates.filters.update({f.__name__: f for f in (when, number, percent, words, counted, without_options)})
templates.globals.update(zip=zip)


def render(request: Request, template: str, access: Access | None = None, **values: Any) -> HTMLResponse:
    """With `access`, the template also gets `site`, and `here` and `api`: the site's page and API addresses."""
    here = f"/sites/{access.site.id}" if access else ""
    frame = {
        "request": request,
        "caller": getattr(request.state, "caller", None),
        "csrf_token": csrf_token(request.cookies.get(COOKIE, "")),
        "access": access,
        "site": access and access.site,
        "menu": menu.sections(access) if access else {},
        "here": here,
        "api": f"/api/v1{here}",
    }
    return HTMLResponse(templates.get_template(template).render(frame | values))


def error_page(request: Request, status: int, message: str) -> Response:
    if status == 401:
        wanted = request.url.path + (f"?{request.url.query}" if request.url.query else "")
        return RedirectResponse(f"/sign-in?{urlencode({'next': wanted})}", 303)
    page = render(request, "error.html", message=message, status=status)
    page.status_code = status
    return page
