"""The REST API of a cluster, asked at workers that neither lead nor own."""

import base64
import hmac
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from confluent_kafka.admin import ConfigResource

from harness import file_sink, file_source, read_lines, wait_equal, wait_lines, wait_until
from harness.trouble import TROUBLE_PLUGINS, trouble_source


@pytest.fixture(scope="module")
def cluster(new_module_cluster):
    cluster = new_module_cluster(TROUBLE_PLUGINS | {"status.storage.segment.ms": 700_000})
    cluster.grow(3)
    return cluster


@pytest.fixture
def worker(cluster):
    """`run` creates connectors at a follower."""
    return cluster.members[1]


def test_the_three_topics_are_created_compacted_as_configured(cluster, broker):
    for kind, partitions in {"config": 1, "offset": 2, "status": 2}.items():
        resource = ConfigResource("topic", cluster.topics[kind])
        settings = broker.admin.describe_configs([resource])[resource].result()
        assert settings["cleanup.policy"].value == "compact"
        assert (settings["segment.ms"].value == "700000") == (kind == "status")
        assert len(broker.partitions(cluster.topics[kind])) == partitions


def test_a_connector_lives_its_whole_life_through_followers(cluster, topic, tmp_path):
    leader, first, second = cluster.members[:3]
    source = tmp_path / "in.txt"
    source.write_text("a\nb\n")
    config = file_source(source, topic)
    name, path = config["name"], f"/connectors/{config['name']}"
    created = first.post("/connectors", {"name": name, "config": config})
    assert created.status_code == 201 and created.headers["Location"] == first.url + path
    assert first.call("GET", f"{path}/config") == config
    assert second.post("/connectors", {"name": name, "config": config}).status_code == 409
    cluster.wait_placed(name)
    assert cluster.broker.values(topic, 2) == [b"a", b"b"]
    wait_equal(lambda: second.call("GET", f"{path}/topics"), {name: {"topics": [topic]}})

    second.call("PUT", f"{path}/pause")
    first.wait_state(name, "PAUSED")
    assert first.delete(f"{path}/offsets").status_code == 400
    first.call("PUT", f"{path}/stop")
    second.wait_state(name, "STOPPED", tasks=0)
    offsets = [{"partition": {"filename": str(source)}, "offset": {"position": 4}}]
    assert [worker.offsets(name) for worker in (leader, first, second)] == [offsets] * 3
    offsets[0]["offset"]["position"] = 2
    second.call("PATCH", f"{path}/offsets", {"offsets": offsets})
    first.call("PUT", f"{path}/resume")
    assert cluster.broker.values(topic, 3) == [b"a", b"b", b"b"]

    assert (
        second.call("PATCH", f"{path}/config", {"batch.size": "7"})["config"]["batch.size"] == "7"
    )
    second.remove(name)
    for worker in (leader, first, second):
        wait_equal(lambda worker=worker: worker.get(f"{path}/status").status_code, 404)
    wait_equal(lambda: dict(cluster.records("status"))[f"status-task-{name}-0"], None)


def test_a_sinks_offsets_are_reset_through_a_follower(cluster, run, topic, tmp_path):
    cluster.broker.produce(topic, ["a", "b"])
    out, follower = tmp_path / "out.txt", cluster.members[2]
    name = run(file_sink(out, topic))
    wait_lines(out, 2)
    follower.call("PUT", f"/connectors/{name}/stop")
    follower.wait_state(name, "STOPPED", tasks=0)
    follower.call("DELETE", f"/connectors/{name}/offsets")
    assert follower.offsets(name) == []
    follower.call("PUT", f"/connectors/{name}/resume")
    assert wait_lines(out, 4) == ["a", "b", "a", "b"]


def test_restarts_and_progress_reach_the_owner_from_any_worker(cluster, run, topic, tmp_path):
    journal = tmp_path / "journal"
    name = run(trouble_source(topic, {"tasks.max": 3, "journal": journal, "streams": 1}))
    cluster.wait_spread(name, 3)

    def stops():
        return read_lines(journal).count("stop")

    for worker in cluster.members[:3]:
        wait_until(lambda w=worker: all(t["records"] for t in w.progress(name)), "progress")
        for task in range(3):
            before = stops()
            worker.call("POST", f"/connectors/{name}/tasks/{task}/restart")
            wait_equal(stops, before + 1)
            cluster.wait_placed(name, 3)
        assert worker.post(f"/connectors/{name}/restart").status_code == 204
        assert worker.post(f"/connectors/{name}/tasks/3/restart").status_code == 404
    before = stops()
    reply = cluster.members[2].post(f"/connectors/{name}/restart?includeTasks=true")
    assert reply.status_code == 202
    wait_equal(stops, before + 3)


def test_tasks_are_planned_again_when_the_configuration_changes(cluster, run, topic):
    config = trouble_source(topic, {"tasks.max": 6})
    name = run(config)
    wait_equal(lambda: [cluster.placement(name)[1:].count(m) for m in cluster.running], [2, 2, 2])
    cluster.members[2].call("PUT", f"/connectors/{name}/config", config | {"tasks.max": "2"})
    cluster.wait_placed(name, 2)
    assert len(cluster.members[1].call("GET", f"/connectors/{name}/tasks")) == 2
    assert dict(cluster.records("config"))[f"commit-{name}"] == {"tasks": 2}


def test_a_logger_changes_on_every_worker_only_when_asked_to(cluster):
    def levels():
        path = "/admin/loggers/culvert.errors"
        return [worker.call("GET", path)["level"] for worker in cluster.running]

    asked = cluster.members[1]
    asked.call("PUT", "/admin/loggers/culvert.errors", {"level": "WARN"})
    assert levels() == ["INFO", "WARN", "INFO"]
    reply = asked.put("/admin/loggers/culvert.errors?scope=cluster", {"level": "ERROR"})
    assert reply.status_code == 204
    wait_equal(levels, ["ERROR"] * 3)


def test_task_configurations_need_the_session_keys_signature(cluster, run, topic):
    name = run(trouble_source(topic))
    cluster.wait_placed(name)
    leader = cluster.leader()
    planned = leader.call("GET", f"/connectors/{name}/tasks")[0]["config"]
    body = json.dumps([planned, planned]).encode()
    key = base64.b64decode(dict(cluster.records("config"))["session-key"]["key"])

    def send(key, algorithm="HmacSHA256"):
        signed = {
            "X-Connect-Authorization": base64.b64encode(hmac.digest(key, body, "sha256")),
            "X-Connect-Request-Signature-Algorithm": algorithm,
        }
        headers = {"Content-Type": "application/json"} | (signed if key else {})
        return leader.post(f"/connectors/{name}/tasks", data=body, headers=headers).status_code

    assert [send(b""), send(key, "HmacSHA1"), send(b"another key")] == [400, 400, 403]
    assert leader.put(f"/connectors/{name}/fence").status_code == 400
    assert len(leader.call("GET", f"/connectors/{name}/tasks")) == 1
    assert send(key) == 204
    assert (f"commit-{name}", {"tasks": 2}) in cluster.records("config")


def test_a_secret_stays_out_of_the_three_topics(new_cluster, topic, tmp_path):
    provider = "org.apache.kafka.common.config.provider.EnvVarConfigProvider"
    providers = {"config.providers": "env", "config.providers.env.class": provider}
    cluster, out = new_cluster(providers), tmp_path / "hidden-name.txt"
    worker = cluster.add(env={"OUT": out})
    cluster.broker.produce(topic, ["a"])
    worker.create(file_sink("${env:OUT}", topic))
    assert wait_lines(out, 1) == ["a"]
    stored = str([cluster.records(kind) for kind in cluster.topics])
    assert "${env:OUT}" in stored and "hidden-name" not in stored


def test_requests_wait_out_rebalances_and_a_change_of_leader(cluster, topic):
    asked = cluster.members[2]
    configs = [trouble_source(topic) for _ in range(12)]
    with ThreadPoolExecutor(3) as pool:
        first = pool.map(asked.create, configs[:6])
        cluster.add()
        list(first)
        cluster.leader().kill()
        names = list(pool.map(asked.create, configs[6:]))
    assert set(asked.call("GET", "/connectors")) == {config["name"] for config in configs}
    for name in names:
        cluster.wait_placed(name)
