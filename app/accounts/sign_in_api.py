"""The routes that check a password. Signing in is the one API route open to all."""

from fastapi import APIRouter, Request, Response
from sqlalchemy.orm import Session

from app.accounts import service, sign_in
from app.accounts.access import COOKIE, SignedIn
from app.accounts.credentials import csrf_token
from app.accounts.schemas import Credentials, PasswordChange, SessionOut
from app.accounts.tables import User
from app.db import writing
from app.errors import BadInput, NotSignedIn
from app.web import Db

router = APIRouter(tags=["accounts"], max_body_size=4096)


@router.post("/session")
def start_session(body: Credentials, request: Request, response: Response) -> SessionOut:
    user = sign_in.check_password(body.username, body.password, address_of(request))
    with writing() as session:
        return open_session(session, user, request, response)


@router.delete("/session", status_code=204)
def end_session(caller: SignedIn, db: Db, request: Request, response: Response) -> None:
    sign_in.end(db, request.cookies.get(COOKIE, ""))
    response.delete_cookie(COOKIE)


@router.put("/me/password")
def change_password(caller: SignedIn, body: PasswordChange, request: Request, response: Response) -> SessionOut:
    """Ends the account's other sessions."""
    try:
        user = sign_in.check_password(caller.name, body.current, address_of(request))
    except NotSignedIn as error:
        raise BadInput("The current password is wrong.") from error
    with writing() as session:
        service.set_password(session, session.get_one(User, user.id), body.new)
        return open_session(session, user, request, response)


def open_session(session: Session, user: User, request: Request, response: Response) -> SessionOut:
    secret = sign_in.start(session, user)
    response.set_cookie(COOKIE, secret, httponly=True, samesite="lax", secure=request.url.scheme == "https")
    return SessionOut(username=user.username, csrf_token=csrf_token(secret))


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""
