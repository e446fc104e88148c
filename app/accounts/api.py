from collections.abc import Sequence

from fastapi import APIRouter

from app.accounts import service
from app.accounts.access import Admin, Owner, SignedIn
from app.accounts.schemas import (
    CallerOut,
    GrantOut,
    MemberIn,
    MemberOut,
    NewTokenOut,
    PasswordOut,
    TokenIn,
    TokenOut,
    UserChange,
    UserIn,
    UserOut,
)
from app.accounts.tables import Token, User
from app.web import Db, Id, Name

router = APIRouter(tags=["accounts"])


@router.get("/me")
def who_am_i(caller: SignedIn) -> CallerOut:
    grants = [GrantOut(site_id=site_id, role=role) for site_id, role in sorted(caller.grants)]
    return CallerOut(name=caller.name, is_owner=caller.is_owner, grants=grants)


@router.get("/users", response_model=list[UserOut])
def list_users(caller: Owner, db: Db) -> Sequence[User]:
    return service.users(db)


@router.post("/users", status_code=201)
def create_user(caller: Owner, db: Db, body: UserIn) -> PasswordOut:
    return service.create_user(db, body.username, body.is_owner)


@router.patch("/users/{username}", response_model=UserOut)
def change_user(caller: Owner, db: Db, username: Name, body: UserChange) -> User:
    return service.change_user(db, service.user_named(db, username), body)


@router.post("/users/{username}/password")
def reset_password(caller: Owner, db: Db, username: Name) -> PasswordOut:
    return service.set_password(db, service.user_named(db, username))


@router.get("/tokens", response_model=list[TokenOut])
def list_owner_tokens(caller: Owner, db: Db) -> Sequence[Token]:
    return service.tokens(db, None)


@router.post("/tokens", status_code=201)
def create_owner_token(caller: Owner, db: Db, body: TokenIn) -> NewTokenOut:
    """A token that acts as an owner, at every site."""
    return service.create_token(db, None, body, caller.name)


@router.delete("/tokens/{token_id}", status_code=204)
def revoke_owner_token(caller: Owner, db: Db, token_id: Id) -> None:
    service.revoke_token(db, None, token_id)


@router.get("/sites/{site_id}/members")
def list_members(access: Admin, db: Db) -> list[MemberOut]:
    return service.members(db, access.site.id)


@router.put("/sites/{site_id}/members")
def set_roles(access: Admin, db: Db, body: MemberIn) -> PasswordOut:
    """Sets a person's roles here. A new username gets an account, whose password is in the answer."""
    return service.set_roles(db, access.site.id, body.username, body.roles)


@router.get("/sites/{site_id}/tokens", response_model=list[TokenOut])
def list_tokens(access: Admin, db: Db) -> Sequence[Token]:
    return service.tokens(db, access.site.id)


@router.post("/sites/{site_id}/tokens", status_code=201)
def create_token(access: Admin, db: Db, body: TokenIn) -> NewTokenOut:
    return service.create_token(db, access.site.id, body, access.name)


@router.delete("/sites/{site_id}/tokens/{token_id}", status_code=204)
def revoke_token(access: Admin, db: Db, token_id: Id) -> None:
    service.revoke_token(db, access.site.id, token_id)
