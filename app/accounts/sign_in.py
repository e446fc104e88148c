"""Starting and ending browser sessions, with a brake on guessing."""

from datetime import timedelta

from sqlalchemy import delete, select, text
from sqlalchemy.orm import Session

from app.accounts.credentials import hash_secret, new_secret, password_matches
from app.accounts.tables import SignIn, SignInAttempt, User
from app.db import is_sqlite, now, reading, writing
from app.errors import NotSignedIn, TooManyRequests
from app.settings import settings

WINDOW_MINUTES = 15
# Failures allowed in the window. One address cannot use up a name's allowance, so it cannot lock its owner out.
PER_NAME_AND_ADDRESS, PER_NAME, PER_ADDRESS = 5, 50, 100


def check_password(username: str, password: str, address: str) -> User:
    with writing() as session:
        # Counted before the check, so that guesses sent together cannot all slip under the limit.
        count_attempt(session, username, address)
    with reading() as session:
        user = session.scalar(select(User).where(User.username == username, ~User.disabled))
    if not password_matches(password, user.password_hash if user else None) or user is None:
        raise NotSignedIn("The username or password is wrong.")
    with writing() as session:
        session.execute(delete(SignInAttempt).filter_by(username=username, address=address))
    return user


def count_attempt(session: Session, username: str, address: str) -> None:
    if not is_sqlite():  # where writers take turns anyway
        session.execute(text(f"LOCK TABLE {SignInAttempt.__tablename__} IN EXCLUSIVE MODE"))
    session.execute(delete(SignInAttempt).where(SignInAttempt.at < now() - timedelta(minutes=WINDOW_MINUTES)))
    same_name, same_address = SignInAttempt.username == username, SignInAttempt.address == address
    earlier = session.execute(select(same_name, same_address).where(same_name | same_address)).all()
    if (
        sum(name and place for name, place in earlier) >= PER_NAME_AND_ADDRESS
        or sum(name for name, _ in earlier) >= PER_NAME
        or sum(place for _, place in earlier) >= PER_ADDRESS
    ):
        raise TooManyRequests(f"Too many wrong passwords. Try again in {WINDOW_MINUTES} minutes.")
    session.add(SignInAttempt(username=username, address=address))


def start(session: Session, user: User) -> str:
    """Gives the new session's secret."""
    secret = new_secret()
    session.execute(delete(SignIn).where(SignIn.expires_at < now()))
    expires_at = now() + timedelta(hours=settings().session_hours)
    session.add(SignIn(user_id=user.id, secret_hash=hash_secret(secret), expires_at=expires_at))
    return secret


def end(session: Session, secret: str) -> None:
    session.execute(delete(SignIn).where(SignIn.secret_hash == hash_secret(secret)))
