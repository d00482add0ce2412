"""errors.tolerance, the dead letter queue, and what a conversion error says."""

import pytest

from harness import JSON_CONVERTER, Record, file_sink, read_lines, unique, wait_equal, wait_lines
from harness.pipelines import committed
from harness.trouble import TROUBLE_PLUGINS, trouble_sink

PLAIN_JSON = {"value.converter": JSON_CONVERTER, "value.converter.schemas.enable": "false"}
CONTEXT = "__connect.errors."


@pytest.fixture(scope="module")
def worker(new_module_worker):
    return new_module_worker(TROUBLE_PLUGINS).start()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.txt"


def queue(topic, tolerance="all"):
    return {
        "errors.tolerance": tolerance,
        "errors.deadletterqueue.topic.name": topic,
        "errors.deadletterqueue.topic.replication.factor": "1",
        "errors.deadletterqueue.context.headers.enable": "true",
    }


def context(record):
    return {k.removeprefix(CONTEXT): v.decode() for k, v in record.headers if k.startswith(CONTEXT)}


def test_a_bad_record_stops_the_task_exactly_there(worker, broker, topic, out):
    broker.produce(topic, ["1", "2", "top secret", "4"])
    name = worker.create(file_sink(out, topic, PLAIN_JSON))
    trace = worker.wait_failed(name)
    assert "top secret" not in trace + worker.log
    assert read_lines(out) == ["1", "2"] and committed(broker, name) == 2

    worker.call("PATCH", f"/connectors/{name}/config", {"errors.tolerance": "all"})
    assert wait_lines(out, 3) == ["1", "2", "4"]
    wait_equal(lambda: worker.progress(name)[0]["skipped"], 1)
    assert (
        f"Skipped a record: Could not decode the value of the record at topic {topic}" in worker.log
    )


@pytest.mark.parametrize(
    ("value", "words"),
    [
        (b'{"n":1}', ["look like plain JSON", "value.converter.schemas.enable"]),
        (b"\0\0\0\0\x07abc", ["schema registry framing (schema id 7)", "AvroConverter"]),
        (
            b"hello",
            ["look like text", "value.converter=org.apache.kafka.connect.storage.StringConverter"],
        ),
        (b"\xff\xfe", ["look like binary data", "ByteArrayConverter"]),
    ],
)
def test_a_conversion_error_says_where_what_and_how_to_fix_it(
    worker, broker, topic, out, value, words
):
    broker.produce(topic, [None, value])
    name = worker.create(file_sink(out, topic, {"value.converter": JSON_CONVERTER}))
    trace = worker.wait_failed(name)
    where = f"the value of the record at topic {topic}, partition 0, offset 1"
    for word in [where, "value.converter, set in the connector's configuration", *words]:
        assert word in trace
    assert read_lines(out) == ["null"]


def test_an_error_says_that_the_key_converter_is_the_workers(new_worker, broker, topic, out):
    broker.produce(topic, [Record("1", key="k1")])
    config = file_sink(out, topic, PLAIN_JSON)
    trace = new_worker({"key.converter": JSON_CONVERTER}).start(config).wait_failed(config["name"])
    assert "the key of the record" in trace and "key.converter, set in the worker's" in trace


def test_dead_letters_equal_javas(worker, java_worker, broker, topic, tmp_path):
    headers = [("trace", b"abc"), ("trace", b""), ("none", None)]
    broker.produce(
        topic, ['{"a":1}', Record(b"{oops", b"k", headers, 1234567), '"text"', '{"a":4}']
    )
    extract = {
        "transforms": "x",
        "transforms.x.field": "a",
        "transforms.x.type": "org.apache.kafka.connect.transforms.ExtractField$Value",
    }
    results = []
    for each in (worker, java_worker):
        letters, out = unique("letters"), tmp_path / unique("out")
        name = each.create(file_sink(out, topic, PLAIN_JSON | extract | queue(letters)))
        assert wait_lines(out, 2) == ["1", "4"]
        records = broker.consume(letters, 2)
        assert [context(record)["connector.name"] for record in records] == [name, name]
        own = {"connector.name", "exception.message", "exception.stacktrace"}
        results.append(
            [
                (
                    r.key,
                    r.value,
                    r.timestamp,
                    [(k, None if k.removeprefix(CONTEXT) in own else v) for k, v in r.headers],
                )
                for r in records
            ]
        )
    assert results[0] == results[1]
    assert results[0][0][:3] == (b"k", b"{oops", 1234567)


@pytest.mark.parametrize("tolerance", ["all", "none"])
def test_a_sink_can_report_one_record(worker, broker, topic, out, tolerance):
    broker.produce(topic, ["a", "bad", "c"])
    letters = unique("letters")
    name = worker.create(trouble_sink(out, topic, {"reject": "bad"} | queue(letters, tolerance)))
    (letter,) = broker.consume(letters, 1)
    assert letter.value == b"bad"
    assert context(letter)["stage"] == "TASK_PUT" and context(letter)["offset"] == "1"
    assert context(letter)["exception.message"] == "the sink does not like it"
    if tolerance == "none":
        assert "the sink does not like it" in worker.wait_failed(name)
    wait_equal(lambda: committed(broker, name), 3 if tolerance == "all" else 1)


def test_a_record_that_the_queue_refuses_is_not_committed(worker, broker, topic, out):
    letters = broker.create_topic(settings={"max.message.bytes": "2000"})
    broker.produce(topic, ["x" * 5000, "2"])
    name = worker.create(file_sink(out, topic, PLAIN_JSON | queue(letters)))
    trace = worker.wait_failed(name)
    assert "dead letter queue" in trace and "max.message.bytes" in trace
    assert committed(broker, name) == 0


def test_a_queue_that_cannot_be_created_names_the_setting(worker, topic, out):
    name = worker.create(
        file_sink(out, topic, {"errors.deadletterqueue.topic.name": unique("letters")})
    )
    assert "errors.deadletterqueue.topic.replication.factor" in worker.wait_failed(name)


@pytest.mark.parametrize(("enabled", "logged"), [("true", 30), ("false", 10)])
def test_skips_are_counted_and_logged(worker, broker, topic, out, enabled, logged):
    broker.produce(topic, ["oops"] * 30)
    settings = PLAIN_JSON | {"errors.tolerance": "all", "errors.log.enable": enabled}
    name = worker.create(file_sink(out, topic, settings))
    wait_equal(lambda: committed(broker, name), 30)
    wait_equal(lambda: worker.progress(name)[0]["skipped"], 30)
    assert worker.log.count(f"record at topic {topic},") == logged


def test_log_details_add_the_timestamp(worker, broker, topic, out):
    broker.produce(topic, [Record("oops", timestamp=1_700_000_000_001)])
    logging = {"errors.log.enable": True, "errors.log.include.messages": True}
    worker.create(file_sink(out, topic, PLAIN_JSON | logging | {"errors.tolerance": "all"}))
    worker.wait_log(f"topic {topic}, partition 0, offset 0, timestamp 1700000000001")
