"""Who is told outside Wingward: controllers by webhook, and contacts by mail or chat. For admins only."""

import time
from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Query
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.access import Admin
from app.alerts import escalation, webhooks
from app.alerts.schemas import (
    ContactIn,
    ContactOut,
    DeliveryFilter,
    DeliveryOut,
    NewWebhookOut,
    Tested,
    WebhookIn,
    WebhookOut,
)
from app.alerts.tables import Contact, Delivery, Webhook
from app.assets.tables import Asset
from app.db import owned, reading
from app.errors import Conflict
from app.web import Db, Id, Page, paged

MAX_EACH = 200
TEST_EXPIRY_S = 10
router = APIRouter()


def added(session: Session, row: Any) -> Any:
    table = type(row)
    names = session.scalars(select(table.name).filter_by(site_id=row.site_id)).all()
    if row.name in names:
        raise Conflict(f"This site already has one named {row.name!r}.")
    if len(names) >= MAX_EACH:
        raise Conflict(f"A site can have {MAX_EACH} {table.__tablename__}.")
    session.add(row)
    session.flush()
    return row


@router.get("/webhooks", response_model=list[WebhookOut])
def list_webhooks(access: Admin, db: Db) -> Sequence[Webhook]:
    return db.scalars(select(Webhook).filter_by(site_id=access.site.id).order_by(Webhook.name)).all()


@router.post("/webhooks", status_code=201, response_model=NewWebhookOut)
def create_webhook(access: Admin, db: Db, body: WebhookIn) -> Webhook:
    for asset_id in body.asset_ids:
        owned(db, Asset, asset_id, access.site.id)
    fields = body.model_dump(mode="json")
    return added(db, Webhook(site_id=access.site.id, secret=webhooks.new_secret(), created_by=access.name, **fields))


@router.delete("/webhooks/{webhook_id}", status_code=204)
def delete_webhook(access: Admin, db: Db, webhook_id: Id) -> None:
    db.delete(owned(db, Webhook, webhook_id, access.site.id))


@router.post("/webhooks/{webhook_id}/test")
def test_webhook(access: Admin, webhook_id: Id) -> Tested:
    """Sends a message of the type `test`, which names no asset. It goes in shadow mode too."""
    with reading() as session:
        webhook = owned(session, Webhook, webhook_id, access.site.id)
    message = webhooks.Message("test", 0, time.time(), time.time() + TEST_EXPIRY_S, [])
    with webhooks.client() as client:
        delivered, answer = webhooks.send(client, webhook, message)
    return Tested(delivered=delivered, answer=answer)


@router.get("/deliveries", response_model=Page[DeliveryOut])
def list_deliveries(access: Admin, db: Db, wanted: Annotated[DeliveryFilter, Query()]) -> Page[Any]:
    """Every message to a controller, except heartbeats that arrived at the first attempt."""
    query = select(Delivery).filter_by(site_id=access.site.id).order_by(Delivery.created_at.desc())
    return paged(db, query.filter_by(**wanted.model_dump(include={"webhook_id"}, exclude_none=True)), wanted)


@router.get("/contacts", response_model=list[ContactOut])
def list_contacts(access: Admin, db: Db) -> Sequence[Contact]:
    return db.scalars(select(Contact).filter_by(site_id=access.site.id).order_by(Contact.after_s, Contact.name)).all()


@router.post("/contacts", status_code=201, response_model=ContactOut)
def create_contact(access: Admin, db: Db, body: ContactIn) -> Contact:
    """`url` is in Apprise's form. It is never shown again, since it can hold a password."""
    return added(db, Contact(site_id=access.site.id, created_by=access.name, **body.model_dump()))


@router.delete("/contacts/{contact_id}", status_code=204)
def delete_contact(access: Admin, db: Db, contact_id: Id) -> None:
    db.delete(owned(db, Contact, contact_id, access.site.id))


@router.post("/contacts/{contact_id}/test")
def test_contact(access: Admin, contact_id: Id) -> Tested:
    with reading() as session:
        contact = owned(session, Contact, contact_id, access.site.id)
    delivered = escalation.notify(contact, f"Wingward, {access.site.name}: a test", f"Sent by {access.name}.")
    return Tested(delivered=delivered, answer="it was accepted" if delivered else "it was refused, or nothing answered")
