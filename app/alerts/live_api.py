"""What sensors post, and what the board reads. docs/live-api.md has examples."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from app.accounts.access import Access, Member, Needs, still_signed_in
from app.accounts.tables import Role
from app.alerts.live import board, intake, supervisor
from app.alerts.live.picture import Picture

router = APIRouter(prefix="/live", lifespan=supervisor.lifespan)
Sensor = Annotated[Access, Depends(Needs(Role.SENSOR))]


def own_body(path: str, schema: type[BaseModel]) -> dict[str, Any]:
    """For a route that reads its own body, so that it learns of every refusal and can count the sensor as blind."""
    home = f"#/paths/~1api~1v1~1sites~1%7Bsite_id%7D~1live~1{path}/post/requestBody/content/application~1json/schema"
    described = schema.model_json_schema(ref_template=home + "/$defs/{model}")
    content = {"requestBody": {"content": {"application/json": {"schema": described}}}}
    return {"openapi_extra": content, "max_body_size": 1 << 40}


async def body_of(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > intake.MAX_BYTES:
            break
    return bytes(body)


@router.post("/samples", status_code=202, **own_body("samples", intake.SamplesIn))
async def post_samples(access: Sensor, request: Request) -> intake.Receipt:
    """The newest samples of all of a sensor's tracks. They may be late, repeated or out of order."""
    receipt = await run_in_threadpool(intake.receive_samples, access, await body_of(request))
    supervisor.wake(access.site.id)
    return receipt


@router.post("/heartbeat", status_code=204, **own_body("heartbeat", intake.HeartbeatIn))
async def post_heartbeat(access: Sensor, request: Request) -> None:
    """Says that the sensor is watching, or why it is not. Send one each second."""
    await run_in_threadpool(intake.receive_heartbeat, access, await body_of(request))


@router.get("/picture")
def get_picture(access: Member) -> Picture:
    return board.current(access.site.id)


@router.get("/stream", response_class=StreamingResponse)
async def stream_pictures(access: Member, request: Request) -> StreamingResponse:
    """Server-sent events. A `picture` comes at least each second: take 3 s without one for no coverage."""
    events = board.stream(access.site.id, partial(still_signed_in, request))
    return StreamingResponse(events, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})
