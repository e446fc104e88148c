"""Who is calling, and what they may do. A route states its rule as the type of a parameter."""

import hmac
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import APIKeyCookie, HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.credentials import csrf_token, hash_secret
from app.accounts.tables import PEOPLE_ROLES, Role, SignIn, Token, User
from app.db import now, reading
from app.errors import Forbidden, NotFound, NotSignedIn
from app.sites.tables import Site
from app.web import SAFE_METHODS, Id

COOKIE = "wingward_session"


@dataclass(frozen=True)
class Caller:
    name: str  # what history records; a token's starts with "token:", which no username can
    is_owner: bool
    grants: frozenset[tuple[int, str]]  # site id and role
    user_id: int | None = None
    sensor_id: int | None = None  # the one sensor that a token speaks for

    def roles_at(self, site_id: int) -> frozenset[str]:
        return frozenset({Role.ADMIN} if self.is_owner else (role for at, role in self.grants if at == site_id))


@dataclass(frozen=True)
class Access:
    """A caller who has been admitted to one site."""

    caller: Caller
    site: Site

    @property
    def name(self) -> str:
        return self.caller.name

    def has(self, *roles: str) -> bool:
        """Whether the caller holds one of these roles here. An admin holds them all."""
        return not self.caller.roles_at(self.site.id).isdisjoint({Role.ADMIN, *roles})

    def demand(self, *roles: str) -> None:
        if not self.has(*roles):
            raise Forbidden(f"This needs the role {' or '.join(sorted({Role.ADMIN, *roles}))} at this site.")

    def speaks_for(self, sensor_id: int | None) -> int | None:
        """The sensor that a request is about. A sensor's token need not name its own, and cannot name another."""
        if self.caller.sensor_id and sensor_id not in (None, self.caller.sensor_id):
            raise Forbidden("This token belongs to another sensor.")
        return self.caller.sensor_id or sensor_id


def authenticate(
    request: Request,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
    cookie: Annotated[str | None, Depends(APIKeyCookie(name=COOKIE, auto_error=False))],
) -> Caller:
    with reading() as session:
        caller = token_caller(session, bearer.credentials) if bearer else user_caller(session, cookie or "")
    sent = request.headers.get("x-csrf-token", "").encode()
    if not (bearer or request.method in SAFE_METHODS or hmac.compare_digest(sent, csrf_token(cookie or "").encode())):
        raise Forbidden("The X-CSRF-Token header is missing or stale. Reload the page.")
    request.state.caller = caller
    return caller


def still_signed_in(request: Request) -> bool:
    """For a stream, which can outlive the session, token or roles that opened it."""
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    bearer = HTTPAuthorizationCredentials(scheme=scheme, credentials=secret) if scheme.lower() == "bearer" else None
    admitted: Caller = request.state.caller
    try:
        caller = authenticate(request, bearer, request.cookies.get(COOKIE))
    except NotSignedIn:
        return False
    return caller.is_owner or (not admitted.is_owner and caller.grants >= admitted.grants)


def token_caller(session: Session, secret: str) -> Caller:
    token = session.scalar(select(Token).where(Token.secret_hash == hash_secret(secret), Token.revoked_at.is_(None)))
    if token is None:
        raise NotSignedIn("This token is unknown or revoked.")
    grants = [] if token.site_id is None else [(token.site_id, token.role)]
    return Caller(f"token:{token.name}", token.site_id is None, frozenset(grants), sensor_id=token.sensor_id)


def user_caller(session: Session, secret: str) -> Caller:
    live = (SignIn.secret_hash == hash_secret(secret), SignIn.expires_at > now(), ~User.disabled)
    user = session.scalar(select(User).join(SignIn).where(*live))
    if user is None:
        raise NotSignedIn("Sign in, or send a token as `Authorization: Bearer TOKEN`.")
    grants = frozenset((grant.site_id, grant.role) for grant in user.grants)
    return Caller(user.username, user.is_owner, grants, user_id=user.id)


SignedIn = Annotated[Caller, Depends(authenticate)]


async def owner(caller: SignedIn) -> Caller:
    if not caller.is_owner:
        raise Forbidden("Only an owner of this installation can do that.")
    return caller


class Needs:
    """Admits, to the site in the path, its admins and those who hold one of `roles` there."""

    def __init__(self, *roles: str) -> None:
        self.roles = roles

    def __call__(self, site_id: Id, caller: SignedIn) -> Access:
        if not caller.roles_at(site_id):
            raise Forbidden("You have no role at this site.")
        with reading() as session:
            site = session.get(Site, site_id)
        if site is None:
            raise NotFound(f"There is no site number {site_id}.")
        access = Access(caller, site)
        access.demand(*self.roles)
        return access


Owner = Annotated[Caller, Depends(owner)]
Member = Annotated[Access, Depends(Needs(*PEOPLE_ROLES))]
Admin = Annotated[Access, Depends(Needs())]
Biologist = Annotated[Access, Depends(Needs(Role.BIOLOGIST))]
Ornithologist = Annotated[Access, Depends(Needs(Role.ORNITHOLOGIST))]
Operator = Annotated[Access, Depends(Needs(Role.OPERATOR))]
Scientist = Annotated[Access, Depends(Needs(Role.BIOLOGIST, Role.ORNITHOLOGIST))]
