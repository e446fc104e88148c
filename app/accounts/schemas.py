from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from app.accounts.tables import Role
from app.web import Id, In, Name, Out

Username = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, max_length=200)]
PersonRole = Literal["admin", "biologist", "ornithologist", "operator"]


class Credentials(In):
    username: Username
    password: str = Field(max_length=200)


class PasswordChange(In):
    current: str = Field(max_length=200)
    new: str = Field(min_length=12, max_length=200)


class SessionOut(Out):
    username: str
    csrf_token: str = Field(description="Send it as `X-CSRF-Token` with every change made under the cookie")


class GrantOut(Out):
    site_id: int
    role: str


class CallerOut(Out):
    name: str
    is_owner: bool
    grants: list[GrantOut]


class UserIn(In):
    username: Username
    is_owner: bool = False


class UserChange(In):
    is_owner: bool | None = None
    disabled: bool | None = None


class UserOut(Out):
    id: int
    username: str
    is_owner: bool
    disabled: bool
    grants: list[GrantOut]


class PasswordOut(Out):
    username: str
    password: str | None = Field(description="Shown this once; null where the account kept its password")


class MemberIn(In):
    username: Username
    roles: set[PersonRole] = Field(description="All the roles that the person holds here; none removes them")


class MemberOut(Out):
    username: str
    roles: list[str]
    disabled: bool


class TokenIn(In):
    name: Name
    role: Role
    sensor_id: Id | None = Field(None, description="Required for the role `sensor`")


class TokenOut(Out):
    id: int
    name: str
    role: str
    sensor_id: int | None
    created_by: str
    created_at: datetime
    revoked_at: datetime | None


class NewTokenOut(Out):
    id: int
    token: str = Field(description="Shown this once")
