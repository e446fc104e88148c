"""Secrets. Only their hashes are stored."""

import functools
import hashlib
import secrets
import threading

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

HASHER = PasswordHasher()
HASHING = threading.Semaphore(2)  # each hash takes 64 MB, so a burst of sign-ins must queue


def new_secret() -> str:
    return f"ww_{secrets.token_urlsafe(32)}"


def new_password() -> str:
    letters = "abcdefghjkmnpqrstuvwxyz23456789"  # none that look alike; 16 of them are 79 bits
    return "-".join("".join(secrets.choice(letters) for _ in range(4)) for _ in range(4))


def hash_secret(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def csrf_token(session_secret: str) -> str:
    return hash_secret(f"csrf:{session_secret}")


def hash_password(password: str) -> str:
    with HASHING:
        return HASHER.hash(password)


@functools.cache
def decoy_hash() -> str:
    return hash_password(new_secret())


def password_matches(password: str, password_hash: str | None) -> bool:
    """Takes as long without an account as with one, so that timing does not tell which names exist."""
    password_hash = password_hash or decoy_hash()
    try:
        with HASHING:
            return HASHER.verify(password_hash, password)
    except VerificationError:
        return False
