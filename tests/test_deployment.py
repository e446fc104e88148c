"""The Compose file's commands, run as plain processes, and the schema that they make."""

import re
import subprocess
import sys

import pytest
import yaml
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from app import nouns
from app.db import Base, wal_is_safe
from tests import servers
from tests.tracks.files import flights, upload

COMPOSE = (servers.ROOT / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(COMPOSE)["services"]


def test_compose_has_health_checks_volumes_and_no_password_of_its_own():
    assert all("healthcheck" in service for service in SERVICES.values())
    assert {name for name, service in SERVICES.items() if "volumes" in service} == set(SERVICES) - {"redis"}
    assert [port for service in SERVICES.values() for port in service.get("ports", [])] == ["127.0.0.1:8000:8000"]
    assert set(re.findall(r"\$\{WINGWARD_PASSWORD(..)", COMPOSE)) == {":?"}  # required, with no default


def test_compose_commands_read_an_upload(tmp_path, server_urls):
    commands = [SERVICES[name]["command"] for name in ("api", "ingest", "training")]
    on_loopback = [" ".join(command).replace("0.0.0.0", "127.0.0.1") for command in commands]

    with servers.Server(tmp_path, *on_loopback, **server_urls()) as server:
        assert upload(server.new_site(), flights())["added"] == 12
        assert server.wingward(*SERVICES["ingest"]["healthcheck"]["test"][2:]).stdout == "ok\n"
        probe = SERVICES["api"]["healthcheck"]["test"][-1].replace("8000", str(server.port))
        subprocess.run([sys.executable, "-c", probe], check=True)
        server.env["WINGWARD_BROKER_URL"] = f"redis://127.0.0.1:{servers.free_port()}"
        assert "The broker does not answer" in server.wingward("ping").stderr


def test_revisions_make_exactly_the_tables(any_site):
    nouns.parts("tables")
    url = any_site.server.env.get("WINGWARD_DATABASE_URL", f"sqlite:///{any_site.server.data_dir}/wingward.db")

    with create_engine(url.replace("postgresql:", "postgresql+psycopg:")).connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


@pytest.mark.parametrize(
    ("fixed", "racy"), [((3, 44, 6), (3, 45, 0)), ((3, 50, 7), (3, 50, 6)), ((3, 51, 3), (3, 51, 2))]
)
def test_write_ahead_log_is_used_only_where_its_race_is_fixed(fixed, racy):
    assert (wal_is_safe(fixed), wal_is_safe(racy)) == (True, False)


def test_help_loads_no_slow_library():
    listing = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "app", "--help"], capture_output=True, text=True
    )

    loaded = set(re.findall(r"\| +(\w+)", listing.stderr))
    assert "click" in loaded
    assert not loaded & {"numpy", "polars", "sqlalchemy", "fastapi", "torch", "pydantic"}
