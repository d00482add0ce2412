"""Clusters that mix Java Connect and Culvert, by the steps of docs/migration.md."""

import pytest

from harness import BUILD, file_sink, file_source, read_lines, unique, wait_equal, wait_until
from harness.cluster import EXACTLY_ONCE
from harness.feed import Feed
from harness.trouble import TROUBLE_PLUGINS, numbers, trouble_source

# With offsets flushed this rarely, only a commit on the way out keeps records from repeating.
MIGRATION = {"scheduled.rebalance.max.delay.ms": 0, "offset.flush.interval.ms": 600_000}
ONLY_IN_JAVA = "IdleSource"


def swap(member):
    """Stops a worker, and starts the other program on the same file."""
    member.stop()
    member.java = not member.java
    member.start(worker_file=member.folder / "worker.properties")


def described(worker, names):
    return [worker.call("GET", f"/connectors/{name}") for name in names]


@pytest.mark.parametrize("mode", [{}, EXACTLY_ONCE], ids=["at-least-once", "exactly-once"])
def test_a_rolling_migration_there_and_back(new_cluster, broker, tmp_path, mode):
    cluster = new_cluster(MIGRATION | mode)
    topic, out, still = broker.create_topic(), tmp_path / "out.txt", tmp_path / "still.txt"
    first, second = cluster.add(java=True, wait=False), cluster.add(java=True)
    first.wait_for(first.healthy)
    still.write_text("a\nb\n")
    committed = {"consumer.override.isolation.level": "read_committed"}

    with Feed(tmp_path / "in.txt") as feed:
        flowing = [second.create(file_source(feed.path, topic))]
        flowing.append(second.create(file_sink(out, topic, committed)))
        side = broker.create_topic()
        stopped = second.create(file_source(still, side))
        paused = second.create(file_sink(tmp_path / "paused.txt", side))
        broker.consume(side, 2)
        second.wait_running(paused)
        second.call("PUT", f"/connectors/{stopped}/stop")
        second.call("PUT", f"/connectors/{paused}/pause")
        second.wait_state(stopped, "STOPPED", tasks=0)
        feed.wait_through(out)
        before = described(second, [*flowing, stopped, paused])

        for member in (first, second, first, second):
            swap(member)
            for name in flowing:
                cluster.wait_placed(name)
            feed.wait_through(out)
            member.wait_state(stopped, "STOPPED", tasks=0)
            member.wait_state(paused, "PAUSED")
            assert described(member, [*flowing, stopped, paused]) == before
            assert [entry["offset"] for entry in member.offsets(stopped)] == [{"position": 4}]
            # Each mix of leader and follower can create, plan and delete.
            extra = member.create(file_source(still, broker.create_topic()))
            cluster.wait_placed(extra)
            member.remove(extra)

    wait_equal(lambda: read_lines(out), feed.lines)
    assert [value.decode() for value in broker.values(topic)] == feed.lines


@pytest.mark.parametrize("protocol", ["eager", "compatible"])
def test_older_protocols_work_under_either_leader(new_cluster, topic, tmp_path, protocol):
    cluster = new_cluster(MIGRATION | {"connect.protocol": protocol})
    culvert, java = cluster.add(), cluster.add(java=True)
    name = java.create(file_sink(tmp_path / "out.txt", topic, {"tasks.max": "4"}))
    assert cluster.leader() is culvert
    cluster.wait_spread(name, 4)
    culvert.stop()
    cluster.wait_placed(name, 4)
    culvert.start()
    assert cluster.leader() is java
    cluster.wait_spread(name, 4)
    for asked in (culvert, java):
        for task in range(4):
            asked.call("POST", f"/connectors/{name}/tasks/{task}/restart")


def test_a_culvert_leader_places_work_where_its_class_is(new_cluster, broker, topic):
    cluster = new_cluster(MIGRATION)
    culvert = cluster.add(TROUBLE_PLUGINS)
    java = cluster.add(java=True, env={"EXTRA_CLASSPATH": BUILD / "test/java"})
    ours = culvert.create(trouble_source(topic, {"tasks.max": 2, "streams": 1}))
    config = {"name": unique(), "connector.class": ONLY_IN_JAVA, "tasks.max": "2"}
    wait_until(lambda: culvert.put(f"/connectors/{config['name']}/config", config).ok, "creation")
    cluster.wait_placed(ours, 2, on=[culvert])
    cluster.wait_placed(config["name"], 2, on=[java])
    assert numbers(broker.values(topic, 6), task=1) == [0, 1, 2]

    # A Java leader places without regard to classes, and the failure says what to do about it.
    culvert.remove(ours)
    culvert.stop()
    cluster.wait_placed(config["name"], 2)
    culvert.start()
    trace = culvert.wait_failed(config["name"])
    assert ONLY_IN_JAVA in trace and "leader" in trace
