import json

from prometheus_client.parser import text_string_to_metric_families

from tests.servers import free_port
from tests.tracks.files import flights, send


def test_without_its_broker_a_server_is_alive_but_not_ready_and_says_so_in_metrics_and_logs(launch):
    server = launch("serve", broker_url=f"redis://127.0.0.1:{free_port()}", log_format="json", log_level="INFO")
    send(server.new_site().admin, flights())

    alive, ready = (server.client().get(f"{server.url}/healthz{query}") for query in ("", "?ready=true"))

    assert (alive.status_code, ready.status_code) == (200, 503)
    assert ready.json() == {"detail": "The broker does not answer."}
    families = text_string_to_metric_families(server.owner.get(f"{server.url}/metrics").text)
    samples = {(s.name, *sorted(s.labels.values())): s.value for family in families for s in family.samples}
    assert samples["wingward_jobs", "ingest", "queued"] == 1
    assert samples["wingward_request_seconds_count", "202", "POST", "upload_file"] == 1
    entries = [json.loads(line) for line in server.log.read_text().splitlines() if line.startswith("{")]
    assert [(one["status"], one["caller"]) for one in entries if one.get("route") == "upload_file"] == [
        (202, "token:tests")
    ]
    assert server.token not in server.log.read_text()
