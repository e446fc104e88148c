"""What a browser may fetch before signing in: the sign-in page, styles and scripts."""

from importlib.resources import files

from fastapi import APIRouter, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from frontend.shell import render

router = APIRouter()


@router.get("/sign-in")
def sign_in_page(request: Request) -> Response:
    return render(request, "accounts/sign_in.html")


class Assets(StaticFiles):
    """Our own files, and plotly.js from its wheel, since control rooms are often offline."""

    def __init__(self) -> None:
        super().__init__(directory=str(files("frontend") / "static"), packages=[("plotly", "package_data")])

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"  # kept, but checked, so that an upgrade shows at once
        return response
