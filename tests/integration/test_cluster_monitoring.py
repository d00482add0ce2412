"""Any worker of a cluster answers for all of it."""

import signal

import pytest

from harness import Record, file_sink, wait_equal, wait_until
from harness.editions import USES_EDITION, install
from harness.metrics import Metrics
from harness.trouble import TROUBLE_PLUGINS, trouble_source
from rest_contract import checked


@pytest.fixture(scope="module")
def plugins(tmp_path_factory):
    return tmp_path_factory.mktemp("plugins")


@pytest.fixture(scope="module")
def cluster(new_module_cluster, plugins):
    settings = {"plugin.path": f"{TROUBLE_PLUGINS['plugin.path']},{plugins}"}
    cluster = new_module_cluster(settings | {"session.timeout.ms": 30_000})
    cluster.grow(2)
    return cluster


@pytest.fixture
def worker(cluster):
    """`run` creates connectors at a follower."""
    return cluster.members[1]


def test_progress_is_the_clusters_and_metrics_are_each_workers(cluster, run, topic):
    first, second = cluster.members
    name = run(trouble_source(topic, {"tasks.max": 4, "streams": 1}))
    placement = cluster.wait_spread(name, 4)
    for worker in cluster.members:
        wait_equal(lambda w=worker: cluster.placement(name, w), placement)
        wait_until(lambda w=worker: all(t["records"] for t in w.progress(name)), "the records")
        overview = checked(worker, "GET", "/progress")
        progress = overview["connectors"][name]
        assert {key for key, usage in overview["workers"].items() if usage} == {first.id, second.id}
        assert [task["worker_id"] for task in progress["tasks"]] == [m.id for m in placement[1:]]
        assert all(task["records"] >= 3 for task in progress["tasks"])
        assert {runner["worker_id"] for runner in progress["runners"]} == {first.id, second.id}
        assert progress["memory_bytes"] == sum(r["memory_bytes"] for r in progress["runners"])

        metrics = Metrics(worker).check()
        status = "kafka_connect_connector_task_status"
        here = [metrics(status, task=str(n), status="running") for n in range(4)]
        assert here == [1 if member is worker else None for member in placement[1:]]
        assert metrics("kafka_connect_coordinator_assigned_tasks") == here.count(1)
        assert metrics("kafka_connect_coordinator_assigned_connectors") == (placement[0] is worker)
        assert metrics("kafka_connect_worker_rebalance_leader_name", leader_name=f"{first.url}/")
        assert metrics("kafka_connect_worker_rebalance_completed_rebalances_total") >= 2

    second.popen.send_signal(signal.SIGSTOP)
    try:
        overview = checked(first, "GET", "/progress")
    finally:
        second.popen.send_signal(signal.SIGCONT)
    unknown = [task["records"] is None for task in overview["connectors"][name]["tasks"]]
    assert overview["workers"][second.id] is None
    assert unknown == [member is second for member in placement[1:]]


def test_a_tap_and_an_upgrade_reach_every_worker(cluster, run, plugins, topic):
    install(plugins / "edition.so", 1)
    endless = {"count": 10**9, "per.poll": 2, "pause.ms": 50, "tasks.max": 2}
    name = run(trouble_source(topic, endless | USES_EDITION))
    cluster.wait_spread(name, 2)

    def tap(worker, **request):
        request |= {"count": 4, "stages": ["encoded"], "timeout_ms": 60_000}
        reply = checked(worker, "POST", f"/connectors/{name}/tap", request)
        assert (reply["limit"], reply["unanswered"]) == ("count", [])
        return sorted((r["task"], r["stages"][0]["value"]["data"]) for r in reply["records"])

    for worker in cluster.members:
        assert tap(worker) == [(0, "1"), (0, "1"), (1, "1"), (1, "1")]
        assert tap(worker, task=1) == [(1, "1")] * 4
    install(plugins / "edition.so", 2)
    cluster.members[0].call("POST", f"/connectors/{name}/restart?includeTasks=true")
    wait_equal(lambda: tap(cluster.members[0]), [(0, "2"), (0, "2"), (1, "2"), (1, "2")])


def test_a_request_with_a_whole_url_is_passed_on(cluster, run, topic):
    name = run(trouble_source(topic, {"tasks.max": 2}))
    cluster.wait_spread(name, 2)
    follower = cluster.members[1]
    whole = {"proxies": {"http": follower.url}}  # Gives "GET http://host/path HTTP/1.1".
    assert all(follower.get("/progress", **whole).json()["workers"].values())
    assert follower.put(f"/connectors/{name}/stop", **whole).status_code == 204


def test_a_replay_at_one_worker_is_known_at_the_other(cluster, run, broker, topic, tmp_path):
    queue = broker.create_topic()
    broker.produce(queue, [Record("a"), Record("b")])
    name = run(file_sink(tmp_path / "out", topic, {"errors.deadletterqueue.topic.name": queue}))
    leader, follower = cluster.members
    path = f"/connectors/{name}/dead-letters"
    assert checked(follower, "POST", f"{path}/replay", {"topic": topic, "count": 1})["next"]
    (left,) = checked(follower, "POST", f"{path}/read")["letters"]
    assert left["value"]["data"] == "b"
    assert checked(leader, "POST", f"{path}/replay", {"topic": topic})["replayed"] == 1
    assert checked(follower, "GET", path)["pending"] == 0 and broker.values(topic) == [b"a", b"b"]
