"""Managing accounts, roles and tokens."""

import re
from collections.abc import Collection, Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session, selectinload

from app.accounts.credentials import hash_password, hash_secret, new_password, new_secret
from app.accounts.schemas import MemberOut, NewTokenOut, PasswordOut, TokenIn, UserChange
from app.accounts.tables import Grant, Role, SignIn, SignInAttempt, Token, User
from app.db import now, owned
from app.errors import BadInput, Conflict, NotFound
from app.sites.tables import Sensor

USERNAME = re.compile(r"\w[\w.@+-]{0,99}")


def users(session: Session) -> Sequence[User]:
    return session.scalars(select(User).options(selectinload(User.grants)).order_by(User.username)).all()


def find_user(session: Session, username: str) -> User | None:
    return session.scalar(select(User).where(User.username == username.lower()))


def user_named(session: Session, username: str) -> User:
    if user := find_user(session, username):
        return user
    raise NotFound(f"There is no account named {username!r}.")


def create_user(session: Session, username: str, is_owner: bool = False) -> PasswordOut:
    if not USERNAME.fullmatch(username):
        raise BadInput("A username is up to 100 letters, digits and the signs . @ + - _ with no spaces.")
    if find_user(session, username):
        raise Conflict(f"The username {username!r} is taken.")
    password = new_password()
    session.add(User(username=username.lower(), password_hash=hash_password(password), is_owner=is_owner))
    session.flush()
    return PasswordOut(username=username.lower(), password=password)


def create_first_owner(session: Session) -> PasswordOut | None:
    """An installation with no owner gets one, with a password made now."""
    has_owner = session.scalar(select(User.id).where(User.is_owner).limit(1))
    return None if has_owner or find_user(session, "admin") else create_user(session, "admin", is_owner=True)


def set_password(session: Session, user: User, password: str | None = None) -> PasswordOut:
    """Sets this password or a new random one, and signs the account out everywhere."""
    password = password or new_password()
    user.password_hash = hash_password(password)
    session.execute(delete(SignIn).where(SignIn.user_id == user.id))
    session.execute(delete(SignInAttempt).where(SignInAttempt.username == user.username))
    return PasswordOut(username=user.username, password=password)


def change_user(session: Session, user: User, change: UserChange) -> User:
    owners = session.scalars(select(User).where(User.is_owner, ~User.disabled).with_for_update()).all()
    if list(owners) == [user] and (change.disabled or change.is_owner is False):
        raise Conflict(f"{user.username} is the only owner. Make another account an owner first.")
    for name, value in change.model_dump(exclude_none=True).items():
        setattr(user, name, value)
    if user.disabled:
        session.execute(delete(SignIn).where(SignIn.user_id == user.id))
    return user


def members(session: Session, site_id: int) -> list[MemberOut]:
    found: dict[str, MemberOut] = {}
    query = select(User, Grant.role).join(Grant).where(Grant.site_id == site_id).order_by(User.username, Grant.role)
    for user, role in session.execute(query):
        member = found.setdefault(user.username, MemberOut(username=user.username, roles=[], disabled=user.disabled))
        member.roles.append(role)
    return list(found.values())


def set_roles(session: Session, site_id: int, username: str, roles: Collection[str]) -> PasswordOut:
    """Gives a person exactly these roles at a site, and an account if they have none."""
    is_new = bool(roles) and find_user(session, username) is None
    account = create_user(session, username) if is_new else PasswordOut(username=username, password=None)
    user = user_named(session, username)
    session.execute(delete(Grant).filter_by(user_id=user.id, site_id=site_id))
    session.add_all(Grant(user_id=user.id, site_id=site_id, role=role) for role in set(roles))
    return account


def tokens(session: Session, site_id: int | None) -> Sequence[Token]:
    return session.scalars(select(Token).filter_by(site_id=site_id).order_by(Token.id.desc())).all()


def create_token(session: Session, site_id: int | None, wanted: TokenIn, by: str) -> NewTokenOut:
    """A token for one site, or with no site one that acts as an owner."""
    if site_id is None and wanted.role != Role.ADMIN:
        raise BadInput("A token for every site has the role admin.")
    if (wanted.role == Role.SENSOR) != (wanted.sensor_id is not None):
        raise BadInput("A token with the role sensor names its sensor, and no other token does.")
    if site_id is not None and wanted.sensor_id is not None:
        owned(session, Sensor, wanted.sensor_id, site_id)
    secret = new_secret()
    token = Token(site_id=site_id, secret_hash=hash_secret(secret), created_by=by, **wanted.model_dump())
    session.add(token)
    session.flush()
    return NewTokenOut(id=token.id, token=secret)


def revoke_token(session: Session, site_id: int | None, token_id: int) -> None:
    token = session.get(Token, token_id)
    if token is None or token.site_id != site_id:
        raise NotFound(f"There is no token number {token_id} here.")
    token.revoked_at = token.revoked_at or now()
