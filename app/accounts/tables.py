from datetime import datetime
from enum import StrEnum

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.db import Base, OfSite, now


class Role(StrEnum):
    ADMIN = "admin"
    BIOLOGIST = "biologist"
    ORNITHOLOGIST = "ornithologist"
    OPERATOR = "operator"
    SENSOR = "sensor"  # for tokens only: may send data and read none


PEOPLE_ROLES = frozenset(Role) - {Role.SENSOR}


class User(Base):
    __tablename__ = "users"

    username: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str]
    is_owner: Mapped[bool] = mapped_column(default=False)  # admin of every site, and of the accounts
    disabled: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)

    grants: Mapped[list["Grant"]] = relationship(cascade="all, delete-orphan")


class Grant(OfSite):
    __tablename__ = "grants"
    __table_args__ = (UniqueConstraint("user_id", "site_id", "role"),)

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    role: Mapped[str]


class SignIn(Base):
    """A browser session."""

    __tablename__ = "sign_ins"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    secret_hash: Mapped[str] = mapped_column(unique=True)
    expires_at: Mapped[datetime]


class SignInAttempt(Base):
    """An attempt that failed, or is still being checked."""

    __tablename__ = "sign_in_attempts"

    username: Mapped[str]
    address: Mapped[str]
    at: Mapped[datetime] = mapped_column(default=now, index=True)


class Token(Base):
    __tablename__ = "tokens"

    site_id: Mapped[int | None] = mapped_column(ForeignKey("sites.id"), index=True)  # none: acts as an owner
    sensor_id: Mapped[int | None] = mapped_column(ForeignKey("sensors.id", ondelete="CASCADE"))
    name: Mapped[str]
    role: Mapped[str]
    secret_hash: Mapped[str] = mapped_column(unique=True)
    created_by: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    revoked_at: Mapped[datetime | None]
