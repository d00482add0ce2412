"""MirrorMaker 2's connectors, from a broker of their own to the shared one."""

import struct
import time
from contextlib import suppress

import psutil
import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewPartitions,
    ResourcePatternType,
    ResourceType,
)

from harness import (
    BYTES_CONVERTER,
    JSON_CONVERTER,
    ROOT,
    Record,
    free_port,
    unique,
    wait_equal,
    wait_until,
)
from harness.cluster import EXACTLY_ONCE
from harness.waiting import DEADLINE
from mirror import PACKAGE, Route, commit

HEADERS = [("n", b"007"), ("n", b"1"), ("none", None), ("empty", b""), ("raw", b"\xff\x00")]
SLOWLY = {"send.synchronous": True, "producer.override.linger.ms": 500}
ODD_RECORDS = [
    Record(b"\x00\xff", b"\xfe", HEADERS, 1_700_000_000_001, partition=2),
    Record(None, "tombstone", timestamp=1_700_000_000_002, partition=2),
    Record("", "", partition=0),
    Record("no key", partition=0),
]


@pytest.fixture(scope="module")
def east(new_module_broker):
    return new_module_broker(
        {
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",
        }
    )


@pytest.fixture(scope="module")
def worker(new_module_worker):
    """Nothing here suits a mirror, which must take none of it."""
    settings = {
        "key.converter": JSON_CONVERTER,
        "value.converter": JSON_CONVERTER,
        "consumer.security.protocol": "SSL",
        "consumer.isolation.level": "read_uncommitted",
    }
    return new_module_worker(settings).start()


@pytest.fixture
def route(east, broker):
    return Route(east, broker)


def numbers(first, end, partitions=1):
    return [Record(str(n), partition=n % partitions) for n in range(first, end)]


def setting_of(broker, topic, name):
    resource = ConfigResource("topic", topic)
    return broker.admin.describe_configs([resource])[resource].result(DEADLINE)[name].value


def stop(worker, name):
    worker.call("PUT", f"/connectors/{name}/stop")
    worker.wait_state(name, "STOPPED", 0)


def test_records_keep_their_bytes_and_places_whatever_the_workers_converters(run, route, east):
    topic = east.create_topic(partitions=3)
    east.produce(topic, ODD_RECORDS)
    run(route.copier(topic))
    assert route.target.consume(route.copy_of(topic), 4) == east.consume(topic)


def test_a_connectors_own_converters_and_transforms_apply(run, route, east):
    topic = east.create_topic()
    east.produce(topic, ["a"])
    settings = {
        "value.converter": JSON_CONVERTER,
        "value.converter.schemas.enable": False,
        "transforms": "rename",
        "transforms.rename.type": "org.apache.kafka.connect.transforms.RegexRouter",
        "transforms.rename.regex": ".*",
        "transforms.rename.replacement": route.target.create_topic(),
    }
    run(route.copier(topic, settings))
    assert route.target.values(settings["transforms.rename.replacement"], 1) == [b'"YQ=="']


def test_aborted_records_are_copied_only_on_request(run, worker, broker, topic):
    producer = broker.producer({"transactional.id": unique()})
    producer.init_transactions(DEADLINE)
    for value, finish in (("no", producer.abort_transaction), ("yes", producer.commit_transaction)):
        producer.begin_transaction()
        producer.produce(topic, value)
        producer.flush(DEADLINE)
        finish(DEADLINE)
    careful, careless = Route(broker, broker), Route(broker, broker)
    name = run(careful.copier(topic))
    run(careless.copier(topic, {"source.consumer.isolation.level": "read_uncommitted"}))
    assert broker.values(careless.copy_of(topic), 2) == [b"no", b"yes"]
    wait_equal(lambda: [entry["offset"] for entry in worker.offsets(name)], [{"offset": 3}])
    assert broker.values(careful.copy_of(topic)) == [b"yes"]
    wait_equal(careful.syncs, [(topic, 0, 2, 0)])


def test_topics_partitions_and_settings_are_followed(run, worker, route, east, broker):
    stem = unique("t")
    settings = {"retention.ms": "123456789", "message.timestamp.type": "LogAppendTime"}
    first = east.create_topic(f"{stem}-first", settings=settings)
    left_out = [f"{route.target_alias}.{stem}", f"{stem}.replica"]
    for each in left_out:
        east.create_topic(each)
    often = {"refresh.topics.interval.seconds": 1, "sync.topic.configs.interval.seconds": 1}
    name = run(route.copier(f".*{stem}.*", often | {"tasks.max": 2}))
    worker.wait_running(name)
    copy = route.copy_of(first)
    assert setting_of(broker, copy, "retention.ms") == "123456789"
    assert setting_of(broker, copy, "message.timestamp.type") == "CreateTime"

    later = east.create_topic(f"{stem}-later", 2, {"cleanup.policy": "compact"})
    east.admin.create_partitions([NewPartitions(first, 2)])[first].result(DEADLINE)
    changes = [
        ConfigEntry("retention.ms", None, incremental_operation=AlterConfigOpType.DELETE),
        ConfigEntry("segment.ms", "7200000", incremental_operation=AlterConfigOpType.SET),
    ]
    resource = ConfigResource("topic", first, incremental_configs=changes)
    east.admin.incremental_alter_configs([resource])[resource].result(DEADLINE)
    wait_equal(lambda: east.partitions(first), [0, 1])
    for topic in (first, later):
        east.produce(topic, [Record(topic, "key", partition=1)])
        wait_equal(lambda topic=topic: broker.partitions(route.copy_of(topic)), [0, 1])
        assert broker.consume(route.copy_of(topic), 1) == east.consume(topic)
    worker.wait_running(name, 2)
    assert setting_of(broker, route.copy_of(later), "cleanup.policy") == "compact"
    wait_equal(lambda: setting_of(broker, copy, "segment.ms"), "7200000")
    assert setting_of(broker, copy, "retention.ms") == "604800000"
    assert [broker.partitions(route.copy_of(each)) for each in left_out] == [[], []]


def test_the_identity_policy_keeps_names_and_syncs_may_live_on_the_target(run, route, east, broker):
    topic, group = east.create_topic(), unique("group")
    east.produce(topic, numbers(0, 3))
    commit(east, group, topic, {0: 3})
    common = {
        "replication.policy.class": f"{PACKAGE}.IdentityReplicationPolicy",
        "offset-syncs.topic.location": "target",
    }
    run(route.copier(topic, common))
    run(route.checkpointer(topic, common))
    assert broker.values(topic, 3) == [b"0", b"1", b"2"]
    wait_equal(route.checkpoints, {(group, topic, 0): (3, 3)})
    assert broker.consume(f"mm2-offset-syncs.{route.alias}.internal", 1)
    assert east.partitions(route.syncs_topic) == []


def test_acls_are_copied_without_the_right_to_write(run, east):
    route, topic = Route(east, east), east.create_topic()
    allow, deny = AclPermissionType.ALLOW, AclPermissionType.DENY
    literal = ResourcePatternType.LITERAL
    rights = [
        ("User:all", AclOperation.ALL, allow),
        ("User:writer", AclOperation.WRITE, allow),
        ("User:banned", AclOperation.WRITE, deny),
    ]
    acls = [AclBinding("topic", topic, literal, who, "*", *what) for who, *what in rights]
    for creation in east.admin.create_acls(acls).values():
        creation.result(DEADLINE)
    run(route.copier(topic, {"sync.topic.acls.interval.seconds": 1}))
    anything = (None, None, AclOperation.ANY, AclPermissionType.ANY)
    of_copy = AclBindingFilter(ResourceType.TOPIC, route.copy_of(topic), literal, *anything)

    def copied():
        found = east.admin.describe_acls(of_copy).result(DEADLINE)
        return {(acl.principal, acl.operation, acl.permission_type) for acl in found}

    wait_equal(copied, {("User:all", AclOperation.READ, allow), rights[2]})


def test_syncs_mark_the_first_record_every_hundred_and_the_last(new_worker, route, east):
    topic = east.create_topic()
    east.produce(topic, numbers(0, 260))
    for deletion in east.admin.delete_records([TopicPartition(topic, 0, 10)]).values():
        deletion.result(DEADLINE)
    worker = new_worker({"offset.flush.interval.ms": 3_600_000}).start(route.copier(topic))
    due = [(topic, 0, 10 + offset, offset) for offset in (0, 101, 202)]
    wait_equal(route.syncs, due)
    route.target.consume(route.copy_of(topic), 250)
    worker.stop()
    assert route.syncs() == [*due, (topic, 0, 259, 249)]


def test_groups_fail_over_without_skipping(run, route, east, broker):
    topic, stem = east.create_topic(), unique("group")
    copy = broker.create_topic(route.copy_of(topic))
    broker.produce(copy, ["there before"] * 5)
    east.produce(topic, numbers(0, 30))
    idle, ahead, busy = f"{stem}, ${{env:HOME}} ", f"{stem}-ahead", f"{stem}-busy"
    for group in (idle, ahead, busy, f"connect-{stem}"):
        commit(east, group, topic, {0: 12})
    commit(broker, ahead, copy, {0: 33})
    member = broker.consumer({"group.id": busy, "auto.offset.reset": "earliest"})
    member.subscribe([copy])
    wait_until(lambda: member.poll(0.1))

    checkpointer = route.checkpointer(topic, {"sync.group.offsets.enabled": True})
    run(checkpointer | {"sync.group.offsets.interval.seconds": 1, "tasks.max": 2})
    run(route.copier(topic, {"offset.lag.max": 0}))  # The sync topic comes only now.
    wait_equal(route.checkpoints, {(group, copy, 0): (12, 17) for group in (idle, ahead, busy)})
    wait_equal(lambda: broker.committed(idle), {(copy, 0): 17})
    assert broker.values(copy)[17] == b"12"

    commit(east, idle, topic, {0: 4})
    wait_equal(lambda: route.checkpoints()[idle, copy, 0], (4, 9))
    assert broker.committed(idle) == {(copy, 0): 17}
    assert broker.committed(busy) == {}
    member.close()
    wait_equal(lambda: broker.committed(busy), {(copy, 0): 17})
    assert broker.committed(ahead) == {(copy, 0): 33}


def test_java_and_culvert_write_the_same_and_take_over_from_each_other(new_worker, route, east):
    topic, group = east.create_topic(partitions=3), unique("group")
    copy = route.copy_of(topic)
    east.produce(topic, [*ODD_RECORDS, *numbers(0, 9, 3)])
    commit(east, group, topic, {0: 5, 2: 5}, "note")
    as_bytes = {f"{part}.converter": BYTES_CONVERTER for part in ("key", "value", "header")}
    connectors = [route.copier(topic), route.checkpointer(topic), route.heart()]
    java = new_worker(as_bytes, java=True)
    culvert = new_worker({"offset.storage.file.filename": java.folder / "offsets"})

    def stored(worker):
        offsets = [worker.offsets(each["name"]) for each in connectors]
        return all(offsets) and [sorted(each, key=str) for each in offsets]

    java.start(*connectors)
    wait_equal(route.checkpoints, {(group, copy, 0): (5, 5), (group, copy, 2): (5, 5)})
    java.stop()
    javas_beats = route.beats()
    javas_checkpoints = route.target.consume(route.checkpoints_topic)
    javas_sync_keys = {record.key for record in east.consume(route.syncs_topic)}

    east.produce(topic, numbers(9, 12, 3))
    commit(east, group, topic, {0: 6}, "note")
    culvert.start(*connectors)
    wait_equal(route.checkpoints, {(group, copy, 0): (6, 6), (group, copy, 2): (5, 5)})
    beat = wait_until(lambda: route.beats()[len(javas_beats) :])[0]
    copied, checkpointed, beating = wait_until(lambda: stored(culvert))
    culvert.stop()

    assert route.target.consume(copy) == east.consume(topic)
    # A partition that was spelt otherwise would be a further entry.
    assert (len(copied), len(checkpointed), len(beating)) == (3, 2, 1)
    assert {record.key for record in east.consume(route.syncs_topic)} == javas_sync_keys
    (ours,) = route.target.consume(route.checkpoints_topic)[len(javas_checkpoints) :]
    assert ours.key in [record.key for record in javas_checkpoints]
    assert ours.value == struct.pack(">hqq", 0, 6, 6) + javas_checkpoints[0].value[18:]
    assert b"note" in ours.value
    assert beat.key == javas_beats[0].key and beat.value == struct.pack(">hq", 0, beat.timestamp)
    offset_file = (java.folder / "offsets").read_bytes()
    assert [offset_file.count(each["name"].encode()) for each in connectors] == [3, 2, 1]


def test_the_samples_give_offsets_that_javas_client_library_reads(new_worker, route, east, broker):
    topic, group = east.create_topic(unique("orders"), 2), unique("group")
    copy = broker.create_topic(route.copy_of(topic), 2)
    broker.produce(copy, numbers(0, 4, 2))
    east.produce(topic, numbers(0, 20, 2))
    east.produce(east.create_topic("heartbeats"), ["beat"])
    commit(east, group, topic, {0: 10, 1: 0}, "note")
    worker, files = new_worker(), {}
    for kind in ("source", "checkpoint", "heartbeat"):
        sample = (ROOT / f"config/mirror-{kind}.properties").read_text()
        own = "".join(f"{key}={value}\n" for key, value in route.clusters.items())
        files[kind] = worker.write(f"{kind}.properties", sample + own)
    worker.start(files["source"], files["heartbeat"])
    wait_until(lambda: (topic, 0, 9, 11) in route.syncs() and (topic, 1, 9, 11) in route.syncs())
    worker.stop()
    worker.start(*files.values())
    wait_equal(lambda: broker.committed(group), {(copy, 0): 12, (copy, 1): 2})
    broker.consume(route.checkpoints_topic, 2)
    assert route.translated_by_java(group) == [f"{copy}-0 12 note", f"{copy}-1 2 note", "hops 1"]
    assert "is not used" not in worker.log and "no effect" not in worker.log


def assert_nothing_lost(route, topic, partitions):
    """Repeats are allowed, but first copies keep their order, and every sync is true."""
    originals = route.source.consume(topic)

    def first_copies():
        copies = route.target.consume(route.copy_of(topic))
        return list(dict.fromkeys((r.partition, r.value) for r in copies))

    wait_equal(first_copies, [(r.partition, r.value) for r in originals])
    syncs = wait_until(route.syncs)
    copies = {(r.partition, r.offset): r.value for r in route.target.consume(route.copy_of(topic))}
    for _, partition, upstream, downstream in syncs:
        assert copies[partition, downstream] == b"%d" % (upstream * partitions + partition)


def test_kill_9_loses_nothing(new_worker, route, east):
    topic = east.create_topic(partitions=2)
    east.produce(topic, numbers(0, 10, 2))
    connector = route.copier(topic)
    worker = new_worker().start(connector | SLOWLY)
    worker.wait_for(lambda: worker.status(connector["name"]) and worker.offsets(connector["name"]))
    east.produce(topic, numbers(10, 20_000, 2))
    route.target.consume(route.copy_of(topic), 11)
    worker.crash()
    east.produce(topic, numbers(20_000, 20_010, 2))
    worker.start(connector)
    assert_nothing_lost(route, topic, 2)


def test_checkpoints_and_heartbeats_go_on_after_kill_9(new_worker, route, east):
    topic, group = east.create_topic(), unique("group")
    place = group, route.copy_of(topic), 0
    east.produce(topic, numbers(0, 10))
    commit(east, group, topic, {0: 3})
    connectors = route.copier(topic, {"offset.lag.max": 0}), route.checkpointer(topic)
    worker = new_worker().start(*connectors, route.heart())
    wait_equal(route.checkpoints, {place: (3, 3)})
    wait_until(route.beats)
    worker.crash()
    beats = len(route.beats())
    commit(east, group, topic, {0: 7})
    worker.start(*connectors, route.heart())
    wait_until(lambda: route.checkpoints()[place][0] == 7 and len(route.beats()) > beats)
    # Records may have been copied twice, but the group must not pass one that it has not read.
    assert {b"7", b"8", b"9"} <= set(route.target.values(place[1])[route.checkpoints()[place][1] :])


def test_either_cluster_may_restart_mid_stream(run, worker, east, broker):
    down, up, group = Route(east, broker), Route(broker, east), unique("group")
    here, there = east.create_topic(partitions=2), broker.create_topic(partitions=2)
    east.produce(here, numbers(0, 2000, 2))
    broker.produce(there, numbers(0, 2000, 2))
    commit(east, group, here, {0: 0})
    names = [
        run(down.copier(here, {"refresh.topics.interval.seconds": 1})),
        run(up.copier(there, {"producer.override.bootstrap.servers": east.address})),
        run(down.checkpointer(here)),
        run(up.heart({"producer.override.bootstrap.servers": east.address})),
    ]
    for name in names:
        worker.wait_running(name)
    east.consume(up.copy_of(there), 1)
    east.stop()
    try:
        broker.produce(there, numbers(2000, 4000, 2))
        for name in names:
            wait_until(lambda n=name: east.address in str(worker.progress(n)[0]["last_error"]))
    finally:
        east.start()
    back_at = time.time() * 1000
    east.produce(here, numbers(2000, 4000, 2))
    assert_nothing_lost(down, here, 2)
    assert_nothing_lost(up, there, 2)
    commit(east, group, here, {0: 2000})
    wait_equal(down.checkpoints, {(group, down.copy_of(here), 0): (2000, 2000)})
    wait_until(lambda: up.beats()[-1].timestamp > back_at)
    assert [worker.progress(name)[0]["restarts"] for name in names] == [0] * len(names)


def test_checkpoints_go_on_when_a_coordinator_disowns_its_groups(run, worker, route, east):
    """As it does when they move to another broker."""
    topic, group = east.create_topic(), unique("group")
    east.produce(topic, numbers(0, 3))
    commit(east, group, topic, {0: 0})
    run(route.copier(topic))
    name, key = run(route.checkpointer(topic)), (group, route.copy_of(topic), 0)
    wait_equal(route.checkpoints, {key: (0, 0)})
    east.admin.delete_topics(["__consumer_offsets"])["__consumer_offsets"].result(DEADLINE)
    worker.wait_for(lambda: "oordinator" in worker.log.rpartition(f"connector {name}")[2])
    assert east.committed(group) == {}
    commit(east, group, topic, {0: 3})
    wait_equal(route.checkpoints, {key: (3, 3)})
    assert worker.progress(name)[0]["restarts"] == 0


def test_offsets_are_checked_and_expired_records_reported(run, worker, route, east, broker):
    topic = east.create_topic()
    east.produce(topic, numbers(0, 3))
    name = run(route.copier(topic))
    broker.consume(route.copy_of(topic), 3)
    stop(worker, name)
    partition = {"cluster": route.alias, "topic": topic, "partition": 0}

    def alter(partition, offset):
        body = {"offsets": [{"partition": partition, "offset": {"offset": offset}}]}
        return worker.patch(f"/connectors/{name}/offsets", body).status_code

    assert worker.offsets(name) == [{"partition": partition, "offset": {"offset": 2}}]
    assert alter(partition, -1) == alter({"topic": topic, "partition": 0}, 0) == 400
    assert alter(partition, 0) == 200
    for deletion in east.admin.delete_records([TopicPartition(topic, 0, 2)]).values():
        deletion.result(DEADLINE)
    worker.call("PUT", f"/connectors/{name}/resume")
    assert broker.values(route.copy_of(topic), 4) == [b"0", b"1", b"2", b"2"]
    assert f"{topic} [0]: offset reset (at offset 1" in worker.log


@pytest.mark.parametrize("how", ["stop", "pause"])
def test_a_topic_that_was_made_again_is_copied_from_its_start(
    run, worker, route, east, broker, how
):
    topic = east.create_topic()
    east.produce(topic, numbers(0, 2))
    name = run(route.copier(topic))
    broker.consume(route.copy_of(topic), 2)
    worker.call("PUT", f"/connectors/{name}/{how}")
    worker.wait_state(name, *(("STOPPED", 0) if how == "stop" else ("PAUSED", 1)))
    east.produce(east.recreate_topic(topic), numbers(2, 6))
    worker.call("PUT", f"/connectors/{name}/resume")
    wait_equal(lambda: set(map(int, broker.values(route.copy_of(topic)))), set(range(6)))


def test_a_topic_that_is_missing_when_its_task_starts_is_copied_from_its_start(
    run, worker, route, east, broker
):
    topic = east.create_topic()
    east.produce(topic, numbers(0, 2))
    name = run(route.copier(topic))
    broker.consume(route.copy_of(topic), 2)
    east.admin.delete_topics([topic])[topic].result()
    wait_equal(lambda: east.partitions(topic), [])
    worker.call("POST", f"/connectors/{name}/tasks/0/restart")
    worker.wait_log(f'topic "{topic}" does not exist: waiting for it')
    east.produce(east.create_topic(topic), numbers(2, 6))
    wait_equal(lambda: set(map(int, broker.values(route.copy_of(topic)))), set(range(6)))


def test_one_run_copies_what_is_there_and_ends(new_worker, route, east, broker):
    topic, group = east.create_topic(partitions=3), unique("group")
    east.produce(topic, numbers(0, 10, 2))
    commit(east, group, topic, {0: 5})
    worker = new_worker()
    assert worker.once(route.copier(topic), route.heart()) == 0
    assert worker.once(route.checkpointer(topic)) == 0
    assert broker.consume(route.copy_of(topic)) == east.consume(topic)
    assert route.checkpoints() == {(group, route.copy_of(topic), 0): (5, 5)}
    assert len(route.beats()) == 1


def test_a_cluster_copies_exactly_once_through_kill_9(new_cluster, route, east, broker):
    topic = east.create_topic(partitions=2)
    east.produce(topic, numbers(0, 20_000, 2))
    member = new_cluster(EXACTLY_ONCE).add()
    settings = {"exactly.once.support": "required", "producer.override.batch.size": 2000}
    name = member.create(route.copier(topic, settings))
    member.wait_for(lambda: member.status(name) and member.offsets(name))
    for runner in member.children()[1:]:  # The first is their launcher.
        with suppress(psutil.NoSuchProcess):
            runner.kill()
    east.produce(topic, numbers(20_000, 20_010, 2))
    assert broker.values(route.copy_of(topic), 20_010) == east.values(topic)
    assert_nothing_lost(route, topic, 2)


def test_troubles_name_their_settings(run, worker, route, east):
    nobody = f"127.0.0.1:{free_port()}"
    lost = run(route.copier("none", {"source.cluster.bootstrap.servers": nobody}))
    run(route.copier(east.create_topic(), {"replication.factor": 2}))
    trace = wait_until(lambda: (worker.status(lost) or {"connector": {}})["connector"].get("trace"))
    assert nobody in trace and "source.cluster.bootstrap.servers" in trace
    worker.wait_log("Set replication.factor to no more than the number of brokers")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"replication.policy.class": "com.example.Policy"}, "replication.policy.class"),
        ({"topic.filter.class": "com.example.Filter"}, "cannot load Java classes"),
        ({"topics.blacklist": "secret"}, "topics.exclude"),
        ({"topics": "orders("}, "regular expression"),
        ({"source.consumer.isolation.level": "some"}, "source.consumer.isolation.level"),
        ({"target.cluster.security.protocol": "TLS"}, "target.cluster.security.protocol"),
        ({"admin.request.timeout.ms": "soon"}, "following 1 error(s)"),
        ({"source.cluster.alias": "a b"}, "no valid topic name"),
        ({"target.cluster.bootstrap.servers": None}, "no addresses from the worker"),
        ({"replication.policy.class": f"{PACKAGE}.IdentityReplicationPolicy"}, "for ever"),
    ],
)
def test_refused_settings(worker, broker, settings, words):
    config = Route(broker, broker).copier("none", settings)
    config = {key: value for key, value in config.items() if value is not None}
    refusal = worker.post("/connectors", {"name": config["name"], "config": config})
    assert refusal.status_code == 400 and words in refusal.json()["message"]


def test_a_refused_client_setting_keeps_its_definition(worker, broker):
    key = "target.cluster.security.protocol"
    config = Route(broker, broker).copier("none", {key: "TLS"})
    report = worker.put(f"/connector-plugins/{config['connector.class']}/config/validate", config)
    [entry] = [each for each in report.json()["configs"] if each["value"]["errors"]]
    assert entry["definition"]["name"] == key
