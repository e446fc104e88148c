from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.servers import until


def attempt(server, username, password):
    return server.client().post("session", json={"username": username, "password": password})


def test_session_cookie_is_hidden_from_scripts_and_ends_with_sign_out(server, site):
    username, password = site.account("operator")
    cookie = attempt(server, username.upper(), password).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=lax" in cookie

    person = server.signed_in(username, password)
    kept = dict(person.cookies)
    person.ok("DELETE", "session")

    person.cookies = kept
    assert person.get("me").status_code == 401


def test_guessing_is_throttled_even_in_parallel(any_site):
    username, password = any_site.account("operator")

    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda n: attempt(any_site.server, username, f"guess {n}").status_code, range(8))

    assert sorted(answers) == [401] * 5 + [429] * 3
    assert attempt(any_site.server, username, password).status_code == 429
    assert attempt(any_site.server, *any_site.account("operator")).status_code == 200


def test_wrong_name_and_wrong_password_look_alike(server, site):
    username, _ = site.account("operator")

    assert attempt(server, username, "wrong").json() == attempt(server, "nobody", "wrong").json()


def test_new_installation_makes_its_own_password_listens_on_loopback_and_expires_sessions(server, launch):
    fresh = launch(session_hours=5 / 3600)

    assert fresh.password != server.password
    listening = [one.laddr.ip for one in fresh.processes[0].net_connections() if one.status == psutil.CONN_LISTEN]
    assert listening == ["127.0.0.1"]
    assert fresh.data_dir.stat().st_mode & 0o077 == 0
    person = fresh.signed_in("admin", fresh.password)
    until(lambda: person.get("me").status_code == 401, 30)


def test_changing_a_password_ends_other_sessions(server, site):
    username, password = site.account("operator")
    here, elsewhere = (server.signed_in(username, password) for _ in range(2))
    assert here.put("me/password", json={"current": "wrong", "new": "twelve letters"}).status_code == 422

    here.ok("PUT", "me/password", {"current": password, "new": "twelve letters"})

    assert (here.get("me").status_code, elsewhere.get("me").status_code) == (200, 401)
    assert attempt(server, username, "twelve letters").status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"X-CSRF-Token": ""},
        {"X-CSRF-Token": "0" * 64},
        {"Origin": "http://elsewhere.test"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_change_that_another_page_could_forge_is_refused(site, headers):
    answer = site.person("admin").post("sensors", json={"name": "Radar", "kind": "radar"}, headers=headers)

    assert (answer.status_code, site.admin.ok("GET", "sensors")) == (403, [])


def test_unknown_host_is_refused_and_pages_carry_the_content_policy(server):
    client = server.client()

    assert client.get(f"{server.url}/healthz", headers={"Host": "elsewhere.test"}).status_code == 400
    policy = client.get(f"{server.url}/sign-in").headers["content-security-policy"]
    assert policy.startswith("default-src 'none'; script-src 'self';")


def test_oversized_and_malformed_bodies_get_plain_refusals(any_site):
    json = {"Content-Type": "application/json"}
    bodies = [b"x" * (9 << 20), b"[" * 100_000, b'{"name": "a\\u0000b", "kind": "radar"}', b'{"name": "\\ud800"}']

    answers = [any_site.admin.post("sensors", content=body, headers=json).status_code for body in bodies]

    assert answers[0] == 413
    assert set(answers[1:]) <= {400, 422}
    assert attempt(any_site.server, "a\0b", "wrong").status_code in (401, 422)
