"""`wingward survey upload`."""

import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from app.cli.root import show_progress, survey
from app.errors import BadInput, WingwardError

if TYPE_CHECKING:
    from httpx2 import Client

PIECE_BYTES = 32 << 20
BATCH = 1000
SENDERS = 3
PATIENCE_S = 900  # a large ZIP's last piece is answered once the whole has been hashed and stored
POLL_S = 0.25
SURVEY_PAGE = re.compile(r"(https?://[^/]+)(/sites/\d+/surveys/\d+)")


@survey.command()
@click.argument("url")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--token", envvar="WINGWARD_TOKEN", required=True, show_envvar=True, help="A biologist's API token.")
def upload(url: str, paths: tuple[Path, ...], token: str) -> None:
    """Send frames, annotations, folders and ZIPs to the survey whose page is at URL, and print each file's verdict.

    If it is cut off, run it again: only what is missing is sent.
    """
    from concurrent.futures import ThreadPoolExecutor

    import httpx2

    from app.formats.export import csv_rows

    if not (page := SURVEY_PAGE.match(url)):
        raise BadInput("Give the address of a survey's page, such as http://localhost:8000/sites/1/surveys/4.")
    files, headers = list(_files(paths)), {"Authorization": f"Bearer {token}"}
    with httpx2.Client(base_url=f"{page[1]}/api/v1{page[2]}", headers=headers, timeout=PATIENCE_S) as client:
        answers = []
        for start in range(0, len(files), BATCH):
            offers = [_offer(name, path) for name, path in files[start : start + BATCH]]
            answers += _call(client, "POST", "files", json={"files": offers})
        with ThreadPoolExecutor(SENDERS) as pool:
            sent = pool.map(lambda file, answer: _send(client, file[1], answer), files, answers)
            for done, name in enumerate(sent, 1):
                show_progress(done / len(files), name)
        click.echo("Waiting for the frames to be read and placed", err=True)
        while (status := _call(client, "GET", "status"))["busy"]:
            time.sleep(POLL_S)
        pages = (
            _call(client, "GET", "files", params={"offset": offset, "limit": BATCH})
            for offset in range(0, sum(status["files"].values()), BATCH)
        )
        rows = [(file["name"], file["verdict"], file["reason"]) for found in pages for file in found["items"]]
    click.echo(b"".join(csv_rows(("name", "verdict", "reason"), rows)), nl=False)
    if status["files"]["arriving"] or status["files"]["waiting"]:
        raise WingwardError(f"The survey is not counted yet: some of its files are unfinished. See {page[0]}.")


def _files(paths: tuple[Path, ...]) -> Iterator[tuple[str, Path]]:
    """Named as a browser names them, so that either can finish what the other began."""
    from app.formats.images import is_litter

    for given in map(Path.resolve, paths):
        for path in sorted(filter(Path.is_file, given.rglob("*"))) if given.is_dir() else [given]:
            if not is_litter(path.relative_to(given)):
                yield path.relative_to(given.parent).as_posix(), path


def _offer(name: str, path: Path) -> dict[str, Any]:
    found = path.stat()
    return {"name": name, "size_bytes": found.st_size, "stamp": str(found.st_mtime_ns // 10**6)}


def _send(client: "Client", path: Path, file: dict[str, Any]) -> str:
    with path.open("rb") as source:
        while file["verdict"] == "arriving":
            source.seek(offset := file["received_bytes"])
            if not (piece := source.read(PIECE_BYTES)) and file["size_bytes"]:
                raise BadInput(f"{path} became shorter while it was being sent.")
            file = _call(client, "PUT", f"files/{file['id']}", params={"offset": offset}, content=piece)
    return str(file["name"])


def _call(client: "Client", method: str, path: str, **options: Any) -> Any:
    import httpx2

    try:
        response = client.request(method, path, **options)
    except httpx2.TransportError as error:
        raise WingwardError(f"The connection failed ({error}). Run the same command again to resume.") from error
    if not response.is_success:
        is_ours = response.headers.get("content-type") == "application/json"
        raise WingwardError(response.json()["detail"] if is_ours else f"The server answered {response.status_code}.")
    return response.json()
