"""culvert.TopicSource."""

import json

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewPartitions

from harness import JSON_CONVERTER, Record, free_port, unique, wait_equal

READ_JSON = {
    "source.value.converter": JSON_CONVERTER,
    "source.value.converter.schemas.enable": False,
    "value.converter": JSON_CONVERTER,
    "value.converter.schemas.enable": False,
}


def copier(source, target, settings=None):
    config = {"name": unique("copy"), "connector.class": "culvert.TopicSource"}
    return config | {"source.topics": source, "topic": target} | (settings or {})


def positions(worker, name):
    return {
        (entry["partition"]["topic"], entry["partition"]["partition"]): entry["offset"]["offset"]
        for entry in worker.offsets(name)
    }


def stop(worker, name):
    worker.call("PUT", f"/connectors/{name}/stop")
    worker.wait_state(name, "STOPPED", 0)


@pytest.fixture
def target(broker):
    return broker.create_topic()


@pytest.fixture
def copy(worker, topic, target):
    """copy(settings) starts a connector from `topic` to `target`, and gives its name."""
    names = []

    def start(settings=None):
        names.append(worker.create(copier(topic, target, settings)))
        return names[-1]

    yield start
    for name in names:
        worker.remove(name)


def test_keys_headers_timestamps_and_tombstones_are_kept(copy, broker, topic, target):
    headers = [("n", b"007"), ("n", b"1"), ("none", None), ("empty", b""), ("raw", b"\xff\x00")]
    broker.produce(
        topic,
        [
            Record("value", "key", headers, 1_700_000_000_001),
            Record(None, "tombstone", timestamp=1_700_000_000_002),
            Record("", "", timestamp=1_700_000_000_003),
            Record("no key"),
        ],
    )
    copy()
    assert broker.consume(target, 4) == broker.consume(topic, 4)


def test_values_are_decoded_reshaped_and_encoded(copy, broker, topic, target):
    broker.produce(topic, ['{ "id": 1, "card": "4111" }', None])
    mask = {
        "transforms": "mask",
        "transforms.mask.type": "org.apache.kafka.connect.transforms.MaskField$Value",
        "transforms.mask.fields": "card",
    }
    copy(READ_JSON | mask)
    masked, tombstone = broker.values(target, 2)
    assert json.loads(masked) == {"id": 1, "card": ""} and tombstone is None


def test_an_undecodable_record_follows_errors_tolerance(copy, worker, broker, topic, target):
    broker.produce(topic, ["1", "not json", "3"])
    trace = worker.wait_failed(copy(READ_JSON | {"topic": broker.create_topic()}))
    assert topic in trace and "offset 1" in trace and "source.value.converter" in trace

    name = copy(READ_JSON | {"errors.tolerance": "all"})
    assert broker.values(target, 2) == [b"1", b"3"]
    wait_equal(lambda: positions(worker, name), {(topic, 0): 3})


def test_a_restart_resumes(new_worker, broker, topic, target):
    values = [b"%d" % number for number in range(30_000)]
    broker.produce(topic, values)
    connector = copier(topic, target)
    worker = new_worker().start(connector)
    broker.consume(target, 1)
    worker.stop()
    broker.produce(topic, ["last"])
    worker.start(connector)
    assert broker.values(target, len(values) + 1) == [*values, b"last"]


def test_tasks_share_partitions_and_find_new_ones(copy, worker, broker, topic, target):
    later = unique("later")
    broker.produce(topic, ["first"])
    name = copy({"source.topics": f"{topic}, {later}", "tasks.max": 2})
    worker.wait_running(name, 2)
    broker.consume(target, 1)
    assert broker.partitions(later) == []

    broker.admin.create_partitions([NewPartitions(topic, 3)])[topic].result()
    broker.create_topic(later, 2)
    wait_equal(lambda: broker.partitions(topic), [0, 1, 2])
    places = [(topic, 1), (topic, 2), (later, 0), (later, 1)]
    for where, number in places:
        broker.produce(where, [Record(f"{where} {number}", partition=number)])
    wait_equal(lambda: positions(worker, name), dict.fromkeys([(topic, 0), *places], 1))
    want = [b"first", *(f"{where} {number}".encode() for where, number in places)]
    assert sorted(broker.values(target, 5)) == sorted(want)


def test_aborted_records_are_not_copied(copy, worker, broker, topic, target):
    producer = broker.producer({"transactional.id": unique()})
    producer.init_transactions(90)
    for value, finish in (("no", producer.abort_transaction), ("yes", producer.commit_transaction)):
        producer.begin_transaction()
        producer.produce(topic, value)
        producer.flush(90)
        finish(90)
    name = copy()
    wait_equal(lambda: positions(worker, name), {(topic, 0): 4})
    assert broker.values(target) == [b"yes"]


def test_expired_records_are_never_skipped_silently(copy, worker, broker, topic, target):
    broker.produce(topic, ["a"])
    name = copy()
    broker.consume(target, 1)
    stop(worker, name)
    broker.produce(topic, ["expires", "b"])
    for deletion in broker.admin.delete_records([TopicPartition(topic, 0, 2)]).values():
        deletion.result()
    worker.call("PUT", f"/connectors/{name}/resume")
    trace = worker.wait_failed(name)
    assert "offset 1 is out of range" in trace and "auto.offset.reset" in trace

    worker.call(
        "PATCH", f"/connectors/{name}/config", {"source.consumer.auto.offset.reset": "earliest"}
    )
    assert broker.values(target, 2) == [b"a", b"b"]


def recreate(broker, topic, values):
    broker.admin.delete_topics([topic])[topic].result()
    wait_equal(lambda: broker.partitions(topic), [])
    broker.produce(broker.create_topic(topic), values)


def test_a_new_topic_of_the_same_name_is_not_read_from_the_old_offset(
    copy, worker, broker, topic, target
):
    broker.produce(topic, ["old"])
    name = copy()
    broker.consume(target, 1)
    stop(worker, name)
    assert [entry["offset"] for entry in worker.offsets(name)] == [{"offset": 1}]
    recreate(broker, topic, ["a", "b"])
    worker.call("PUT", f"/connectors/{name}/resume")
    trace = worker.wait_failed(name)
    assert "an earlier topic of that name" in trace and "auto.offset.reset" in trace

    worker.call(
        "PATCH", f"/connectors/{name}/config", {"source.consumer.auto.offset.reset": "earliest"}
    )
    assert broker.values(target, 3) == [b"old", b"a", b"b"]


def test_a_topic_that_is_replaced_while_it_is_read_is_noticed(copy, worker, broker, topic, target):
    broker.produce(topic, ["old"])
    name = copy()
    broker.consume(target, 1)
    recreate(broker, topic, ["a", "b"])
    assert "auto.offset.reset" in worker.wait_failed(name)


def test_offsets_pass_filtered_records(copy, worker, broker, topic):
    """Otherwise their expiry would fail the task at its next start."""
    broker.produce(topic, ["a", "b"])
    name = copy({"transforms": "all", "transforms.all.type": "Filter"})
    wait_equal(lambda: positions(worker, name), {(topic, 0): 2})


def test_offsets_are_checked_and_followed(copy, worker, broker, topic, target):
    broker.produce(topic, ["a", "b"])
    name = copy()
    broker.consume(target, 2)
    stop(worker, name)

    def alter(partition, offset):
        body = {"offsets": [{"partition": partition, "offset": {"offset": offset}}]}
        return worker.patch(f"/connectors/{name}/offsets", body).status_code

    assert alter({"topic": topic, "partition": 0}, -1) == 400
    assert alter({"topic": topic}, 1) == 400
    assert alter({"topic": topic, "partition": 0}, 1) == 200
    worker.call("PUT", f"/connectors/{name}/resume")
    assert broker.values(target, 3) == [b"a", b"b", b"b"]


def test_copying_a_topic_into_itself_is_refused(worker, topic):
    config = copier(topic, topic)
    refusal = worker.post("/connectors", {"name": config["name"], "config": config})
    assert refusal.status_code == 400 and "for ever" in refusal.json()["message"]


def test_a_bad_consumer_setting_is_refused(worker, topic, target):
    config = copier(topic, target, {"source.consumer.auto.offset.reset": "oldest"})
    refusal = worker.post("/connectors", {"name": config["name"], "config": config})
    assert refusal.status_code == 400
    assert "source.consumer.auto.offset.reset" in refusal.json()["message"]
    config = copier(topic, target, {"source.consumer.sasl.jaas.config": 'password="hunter2"'})
    report = worker.put("/connector-plugins/culvert.TopicSource/config/validate", config)
    assert report.json()["error_count"] == 1 and "hunter2" not in report.text


def test_validation_shows_no_login_of_an_override(worker, topic, target):
    login = 'org.apache.kafka.common.security.plain.PlainLoginModule required password="hunter2";'
    logins = {"sasl.jaas.config": login, "sasl.password": "hunter2"}
    config = copier(topic, target, {f"producer.override.{k}": v for k, v in logins.items()})
    report = worker.put("/connector-plugins/culvert.TopicSource/config/validate", config)
    shown = {each["value"]["name"]: each["value"]["value"] for each in report.json()["configs"]}
    assert shown["producer.override.sasl.jaas.config"] == "[hidden]"
    assert "hunter2" not in report.text


def test_an_absurd_number_of_tasks_is_refused_before_they_are_planned(copy, worker):
    assert "limit of 10000" in worker.wait_failed(copy({"tasks.max": 2_000_000_000}))


def test_lag_is_reported(copy, worker, broker, topic):
    """An open transaction holds back what follows it."""
    producer = broker.producer({"transactional.id": unique()})
    producer.init_transactions(90)
    broker.produce(topic, ["read"])
    producer.begin_transaction()
    producer.produce(topic, "open")
    producer.flush(90)
    broker.produce(topic, ["waiting"])
    name = copy()
    worker.wait_running(name)
    wait_equal(lambda: worker.progress(name)[0]["lag"], 2)
    producer.commit_transaction(90)
    wait_equal(lambda: worker.progress(name)[0]["lag"], 0)


def test_the_workers_group_settings_do_not_matter(new_worker, broker, topic, target):
    broker.produce(topic, ["old"])
    settings = {"consumer.group.protocol": "consumer", "consumer.auto.offset.reset": "latest"}
    new_worker(settings).start(copier(topic, target))
    assert broker.values(target, 1) == [b"old"]


def test_another_cluster_is_awaited_and_gets_no_credentials_of_the_worker(
    new_worker, broker, new_broker, topic, target
):
    module = "org.apache.kafka.common.security.plain.PlainLoginModule required"
    port, locked = free_port(), f"127.0.0.1:{free_port()}"

    def login(prefix, password):
        return {
            f"{prefix}security.protocol": "SASL_PLAINTEXT",
            f"{prefix}sasl.mechanism": "PLAIN",
            f"{prefix}sasl.jaas.config": f'{module} username="u" password="{password}";',
        }

    def create(settings):
        return worker.create(copier(topic, target, {"source.bootstrap.servers": locked} | settings))

    worker = new_worker(login("consumer.", "right")).start()
    patient = create(login("source.consumer.", "right"))
    worker.wait_log(f"cannot reach the Kafka broker at {locked}")
    listeners = f"PLAINTEXT://127.0.0.1:{port},SASL_PLAINTEXT://{locked}"
    server_login = f'{module} user_u="right";'
    other = new_broker(
        {
            "listeners": f"{listeners},CONTROLLER://127.0.0.1:{port + 1}",
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,"
            "SASL_PLAINTEXT:SASL_PLAINTEXT",
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_plaintext.plain.sasl.jaas.config": server_login,
        },
        port,
    )
    other.produce(other.create_topic(topic), ["from afar"])
    assert broker.values(target, 1) == [b"from afar"]
    worker.wait_running(patient)

    assert "refused the login" in worker.wait_failed(create(login("source.consumer.", "wrong")))
    assert "credentials" in worker.wait_failed(create({}))
    assert broker.values(target) == [b"from afar"]
