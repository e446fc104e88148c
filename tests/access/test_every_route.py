"""Every route against every kind of caller."""

import pytest
from fastapi.routing import iter_route_contexts

from app.main import create_app
from tests.access.rules import RULES, filled

PEOPLE = {"admin", "biologist", "ornithologist", "operator"}
SIGNED_IN = {*PEOPLE, "sensor", "owner", "outsider"}
SHORTHAND = {"anyone": {*SIGNED_IN, "anonymous"}, "signed-in": SIGNED_IN, "owner": {"owner"}, "member": PEOPLE}


def admitted(rule):
    return {"owner"}.union(*(SHORTHAND.get(word, {word, "admin"}) for word in rule))


@pytest.fixture(scope="module")
def guarded(server):
    site = server.new_site()
    sensor = site.admin.ok("POST", "sensors", {"name": "Radar", "kind": "radar"})
    callers = {role: site.person(role) for role in PEOPLE} | {
        "sensor": site.token("sensor", sensor["id"]),
        "owner": server.owner,
        "outsider": server.new_site().person(*PEOPLE),
        "anonymous": server.client(),
    }
    return site, callers


def test_every_route_has_a_rule():
    routes = iter_route_contexts(create_app().routes)
    found = {(method, route.path) for route in routes for method in route.methods or () if method != "HEAD"}
    assert found == set(RULES)


@pytest.mark.parametrize(("method", "path"), [route for route in RULES if route != ("DELETE", "/api/v1/session")])
def test_route_admits_exactly_its_roles(guarded, method, path):
    site, callers = guarded
    url = site.server.url + filled(path, site.id, 0)
    let_in = set()
    for name, client in callers.items():
        with client.stream(method, url) as response:
            assert response.status_code < 500, name
            sent_away = response.status_code in (401, 403) or "/sign-in" in response.headers.get("location", "")
            let_in |= set() if sent_away else {name}
    assert let_in == admitted(RULES[method, path])
