"""The REST API where Java is no guide: names, limits, listeners, and a third party's client."""

import http.client
import json
import re
import socket
from contextlib import ExitStack
from urllib.parse import quote

import pytest
from kafka_connect import KafkaConnect

from harness import file_source, free_port, unique, wait_equal, wait_until
from rest_contract import Contract

JSON = {"Content-Type": "application/json"}
BODY_LIMIT = 4 << 20


def create_stopped(worker, name):
    config = {"connector.class": "FileStreamSource", "topic": "t", "file": "input"}
    return worker.post("/connectors", {"name": name, "config": config, "initial_state": "STOPPED"})


@pytest.mark.parametrize("name", ["a/b", "100%", "%2F", "a\\b", "{a};b?c#d", "../x", "é" * 1024])
def test_any_name_can_be_read_and_deleted(worker, name):
    created = create_stopped(worker, name)
    assert created.status_code == 201, created.text
    assert worker.http.get(created.headers["Location"]).json()["name"] == name
    path = f"/connectors/{quote(name, safe='')}"
    assert worker.call("GET", f"{path}/config")["name"] == name
    assert worker.delete(path).status_code == 204
    assert name not in worker.call("GET", "/connectors")


def test_a_name_is_trimmed(worker):
    assert create_stopped(worker, " x ").json()["name"] == "x"
    worker.remove("x")


@pytest.mark.parametrize("name", ["", "  ", None, ".", "x" * 2049])
def test_a_name_that_no_url_could_hold_is_refused(worker, name):
    refused = create_stopped(worker, name)
    assert refused.status_code == 400
    assert "name" in refused.json()["message"]


def test_the_server_has_the_documented_methods_and_no_others(worker):
    contract = Contract(worker.call("GET", "/openapi.json"))
    for path in contract.document["paths"]:
        allowed = worker.request("OPTIONS", re.sub(r"{\w+}", "0", path)).headers["Allow"]
        documented = {method for method, other in contract.operations if other == path}
        assert set(allowed.split(",")) - {"HEAD", "OPTIONS"} == documented


def test_a_third_party_client_manages_a_connector(worker, broker, topic):
    client = KafkaConnect(worker.url)
    config = file_source(worker.write(unique(), "one\n"), topic)
    name = config["name"]
    assert client.get_cluster_info()["version"] == "4.3.1"
    assert any("FileStreamSource" in each["class"] for each in client.list_connector_plugins())
    assert client.validate_connector_config("FileStreamSource", config)["error_count"] == 0

    client.create_connector({"name": name, "config": config})
    assert broker.values(topic, 1) == [b"one"]
    wait_equal(lambda: client.list_connector_topics(name), {name: {"topics": [topic]}})
    client.reset_connector_topics(name)
    client.update_connector(name, config | {"batch.size": "5"})
    assert client.get_connector_config(name) == config | {"batch.size": "5"}
    wait_until(lambda: client.list_connector_tasks(name)[0]["config"].get("batch.size") == "5")
    worker.wait_running(name)
    client.restart_connector_task(name, 0)
    restarting = client.restart_connector(name, include_tasks=True)
    assert restarting["tasks"][0]["state"] == "RESTARTING"

    for act, state in [
        (client.pause_connector, "PAUSED"),
        (client.resume_connector, "RUNNING"),
        (client.stop_connector, "STOPPED"),
    ]:
        act(name)
        wait_until(lambda state=state: name in client.list_connectors("status", state=state), state)
    client.delete_all_connectors(pattern=name)
    assert name not in client.list_connectors()


def test_body_size_is_limited(worker):
    def put(data):
        return worker.put("/admin/loggers/x", data=data, headers=JSON)

    largest = b'{"level": "INFO"}'.ljust(BODY_LIMIT)
    assert put(largest).status_code == 200
    chunked = put(iter([largest, b" "]))
    assert chunked.status_code == 413
    assert "4 MiB" in chunked.json()["message"]

    # Refused from its length alone: the body is never sent.
    connection = http.client.HTTPConnection("127.0.0.1", worker.port)
    connection.request("POST", "/connectors", headers=JSON | {"Content-Length": BODY_LIMIT + 1})
    assert connection.getresponse().status == 413
    connection.close()


def test_depth_and_header_size_are_limited(worker):
    deep = worker.post("/connectors", data=b"[" * 1_000_000, headers=JSON)
    assert deep.status_code == 400
    assert "32 levels" in deep.json()["message"]
    assert worker.get("/", headers={"X-Long": "x" * 40_000}).status_code == 431
    assert worker.get("/", headers={"X-Long": "x" * 16_000}).status_code == 200


def test_connectors_are_limited(new_worker):
    worker = new_worker({"connectors.max": 1}).start()
    assert create_stopped(worker, "a").status_code == 201
    refused = create_stopped(worker, "b")
    assert refused.status_code == 429 and "connectors.max" in refused.json()["message"]
    worker.call("PATCH", "/connectors/a/config", {"topic": "another"})
    worker.remove("a")
    assert create_stopped(worker, "b").status_code == 201


def test_connections_are_limited(new_worker):
    worker = new_worker({"rest.max.connections": 4}).start()
    with ExitStack() as idle:
        for _ in range(4):
            idle.enter_context(socket.create_connection(("127.0.0.1", worker.port)))
        surplus = http.client.HTTPConnection("127.0.0.1", worker.port)
        surplus.request("GET", "/")
        refused = surplus.getresponse()
        assert refused.status == 429
        assert "rest.max.connections" in json.load(refused)["message"]
        worker.http.close()
    worker.wait_for(worker.healthy)


def test_a_port_in_use_is_explained(new_worker):
    worker = new_worker()
    with socket.create_server(("127.0.0.1", worker.port)):
        assert worker.start(wait=False).wait_exit() != 0
    (line,) = [line for line in worker.log.splitlines() if "in use" in line]
    assert f"127.0.0.1:{worker.port}" in line
    assert "set listeners to another port" in worker.log


def test_admin_listeners_take_the_admin_endpoints(new_worker):
    admin = f"http://127.0.0.1:{free_port()}"
    worker = new_worker({"admin.listeners": admin}).start()
    worker.wait_log("Admin API listening")
    assert worker.get("/admin/loggers").status_code == 404
    assert "root" in worker.http.get(f"{admin}/admin/loggers").json()
    assert worker.http.get(f"{admin}/connectors").status_code == 404


def test_further_settings_of_the_server(new_worker):
    settings = {
        "admin.listeners": "",
        "rest.advertised.host.name": "connect.example.com",
        "rest.advertised.port": 443,
        "response.http.headers.config": '"set Cache-Control: no-cache, no-store", set Server: x',
        "topic.tracking.enable": False,
    }
    worker = new_worker(settings).start()
    response = worker.get("/admin/loggers")
    assert response.status_code == 404
    assert response.headers["Cache-Control"] == "no-cache, no-store"
    assert response.headers["Server"] == "x"
    assert worker.get("/connectors/a/topics").status_code == 403
    assert worker.put("/connectors/a/topics/reset").status_code == 403
    create_stopped(worker, "a")
    status = worker.wait_state("a", "STOPPED", 0)
    assert status["connector"]["worker_id"] == "connect.example.com:443"
