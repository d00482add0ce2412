"""Joining, leaving and losing a group, and the set-ups that a worker refuses."""

import json
import signal

import psutil
import pytest

from harness import Record, file_sink, file_source, read_lines, unique, wait_equal, wait_until
from harness.feed import Feed
from harness.trouble import TROUBLE_PLUGINS, trouble_source


def refusal(member):
    assert member.wait_exit() != 0
    return member.log


def test_a_topic_that_would_lose_state_is_refused(new_cluster, broker):
    for kind, partitions, policy, cause in [
        ("offset", 2, "delete", "cleanup.policy=delete"),
        ("status", 2, "compact,delete", "cleanup.policy=compact,delete"),
        ("config", 2, "compact", "must have exactly one"),
    ]:
        cluster = new_cluster()
        broker.create_topic(cluster.topics[kind], partitions, {"cleanup.policy": policy})
        log = refusal(cluster.add(wait=False))
        assert cause in log and f"{kind}.storage.topic" in log


@pytest.mark.parametrize(
    ("settings", "cure"),
    [
        ({"offset.storage.replication.factor": None}, "Set offset.storage.replication.factor"),
        ({"group.id": None}, "group.id"),
        ({"heartbeat.interval.ms": 6000}, "must be below session.timeout.ms"),
        ({"session.timeout.ms": 1000}, "group.min.session.timeout.ms"),
    ],
)
def test_a_setting_that_cannot_work_is_named(new_cluster, settings, cure):
    assert cure in refusal(new_cluster(settings).add(wait=False))


def test_a_worker_on_loopback_refuses_a_group_with_a_remote_member(new_cluster):
    cluster = new_cluster()
    # An address for documentation. Nothing connects to it: the other worker never gets that far.
    cluster.add({"rest.advertised.host.name": "192.0.2.1"})
    log = refusal(cluster.add({"listeners": None}, wait=False))
    assert "192.0.2.1" in log and "Set listeners" in log


def test_two_hosts_that_both_lack_listeners_do_not_form_a_cluster(new_cluster):
    cluster = new_cluster()
    # It advertises what a worker without listeners does, on whichever host.
    cluster.add({"rest.advertised.host.name": "127.0.0.1", "rest.advertised.port": 8083})
    assert "Set listeners" in refusal(cluster.add({"listeners": None}, wait=False))


def test_a_member_with_another_config_topic_gets_no_lease_and_says_why(new_cluster, broker):
    cluster = new_cluster()
    leader = cluster.add()
    other = broker.create_topic(settings={"cleanup.policy": "compact"})
    broker.produce(other, [Record("{}", f"other-{i}") for i in range(20)])
    stranger = cluster.add({"config.storage.topic": other}, wait=False)
    for member in (leader, stranger):
        wait_until(lambda member=member: "one config.storage.topic" in member.log, "a warning")
    assert leader.healthy() and not stranger.healthy()


def test_tasks_run_when_compaction_has_put_them_before_their_connector(new_cluster, broker, topic):
    cluster, name = new_cluster(TROUBLE_PLUGINS), unique()
    config = {key: str(value) for key, value in trouble_source(topic, {"name": name}).items()}
    records = {
        f"task-{name}-0": {"properties": config},
        f"commit-{name}": {"tasks": 1},
        f"connector-{name}": {"properties": config},
        # So that the connector cannot plan them again, which another worker would not do either.
        f"target-state-{name}": {"state": "PAUSED"},
    }
    broker.create_topic(cluster.topics["config"], 1, {"cleanup.policy": "compact"})
    broker.produce(cluster.topics["config"], [Record(json.dumps(v), k) for k, v in records.items()])
    worker = cluster.add()
    worker.wait_state(name, "PAUSED")
    worker.call("PUT", f"/connectors/{name}/resume")
    assert broker.values(topic, 3)


@pytest.mark.parametrize(
    "protocols",
    [
        ("eager", "eager", "eager"),
        ("compatible", "compatible", "compatible"),
        ("sessioned", "sessioned", "eager"),
    ],
    ids="-".join,
)
def test_clean_stops_hand_work_over_without_repeats(new_cluster, broker, tmp_path, protocols):
    cluster = new_cluster(TROUBLE_PLUGINS | {"offset.flush.interval.ms": 600_000})
    topic, out = broker.create_topic(), tmp_path / "out.txt"
    first = cluster.add({"connect.protocol": protocols[0]})
    spread = first.create(trouble_source(broker.create_topic(), {"tasks.max": 3}))
    with Feed(tmp_path / "in.txt") as feed:
        first.create(file_source(feed.path, topic))
        first.create(file_sink(out, topic))
        for protocol in protocols[1:]:
            feed.wait_through(out)
            cluster.add({"connect.protocol": protocol})
        for leaving in cluster.members[:2]:
            cluster.wait_placed(spread, 3)
            feed.wait_through(out)
            assert leaving.stop() == 143
        feed.wait_through(out)
    wait_equal(lambda: read_lines(out), feed.lines)


def test_a_new_member_takes_its_share_and_the_rest_keeps_running(new_cluster, topic, tmp_path):
    cluster, journal = new_cluster(TROUBLE_PLUGINS), tmp_path / "journal"
    name = cluster.add().create(trouble_source(topic, {"tasks.max": 4, "journal": journal}))
    cluster.wait_placed(name, 4)
    second = cluster.add()
    wait_equal(lambda: cluster.wait_placed(name, 4)[1:].count(second), 2)
    assert read_lines(journal).count("stop") == 2


def test_work_waits_for_its_worker_when_a_delay_is_set(new_cluster, topic):
    cluster = new_cluster(TROUBLE_PLUGINS | {"scheduled.rebalance.max.delay.ms": 600_000})
    leader, follower = cluster.grow(2)
    name = leader.create(trouble_source(topic, {"tasks.max": 2}))
    before = cluster.wait_spread(name, 2)
    follower.stop()
    # New work is placed meanwhile, which shows that rebalances have passed.
    cluster.wait_placed(leader.create(trouble_source(topic)))
    assert cluster.placement(name) == [None if m is follower else m for m in before]
    follower.start()
    cluster.wait_placed(name, 2)


def test_work_moves_once_the_delay_is_over(new_cluster, topic):
    cluster = new_cluster(TROUBLE_PLUGINS | {"scheduled.rebalance.max.delay.ms": 1500})
    leader, follower = cluster.grow(2)
    name = leader.create(trouble_source(topic, {"tasks.max": 2}))
    cluster.wait_spread(name, 2)
    follower.stop()
    cluster.wait_placed(name, 2)


def test_work_goes_only_to_members_that_have_its_class(new_cluster, topic):
    cluster = new_cluster()
    leader, able = cluster.add(), cluster.add(TROUBLE_PLUGINS)
    name = leader.create(trouble_source(topic, {"tasks.max": 3}))
    cluster.wait_placed(name, 3, on=[able])
    able.stop()
    assert "TroubleSource" in leader.wait_failed(name)
    able.start()
    cluster.wait_placed(name, 3, on=[able])


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_runners_stop_when_their_worker_is_frozen_or_killed(new_cluster, topic):
    cluster = new_cluster(TROUBLE_PLUGINS)
    worker = cluster.add()
    name = worker.create(trouble_source(topic))
    for how in (signal.SIGSTOP, signal.SIGKILL):
        cluster.wait_placed(name)
        running = wait_until(lambda: list(filter(is_alive, worker.runners())), "a runner")
        worker.popen.send_signal(how)
        wait_until(lambda running=running: not any(map(is_alive, running)), "the runners' end")
        worker.popen.send_signal(signal.SIGCONT)
