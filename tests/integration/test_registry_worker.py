"""Registry converters in a running worker: field cases, outages and the worker's login."""

import base64
import json
import threading

import pytest

from harness import (
    JSON_CONVERTER,
    STRING_CONVERTER,
    Record,
    file_sink,
    unique,
    wait_equal,
    wait_lines,
    wait_until,
)
from registry.avro import AVRO, envelope, pack, record, unpack
from registry.stand_in import error

pytest_plugins = ["registry"]

USER = record("User", id="long")


def avro(url, options=None):
    own = {"schema.registry.url": url, "retries.wait.ms": "1"} | (options or {})
    return {"value.converter": AVRO} | {f"value.converter.{k}": v for k, v in own.items()}


def tolerant(queue):
    return {
        "errors.tolerance": "all",
        "errors.deadletterqueue.topic.name": queue,
        "errors.deadletterqueue.topic.replication.factor": "1",
    }


@pytest.fixture
def to_avro(worker, broker):
    """Starts a connector that copies envelopes to a new topic; gives its name and that topic."""
    names = []

    def start(envelopes, settings):
        source, target = broker.create_topic(), broker.create_topic()
        broker.produce(source, envelopes)
        config = {"connector.class": "culvert.TopicSource", "source.topics": source}
        config |= {"source.value.converter": JSON_CONVERTER, "topic": target}
        names.append(worker.create(config | settings))
        return names[-1], target

    yield start
    for name in names:
        worker.remove(name)


def test_a_bad_key_is_traced_to_the_workers_setting(new_worker, broker, topic, registry, tmp_path):
    broker.produce(topic, [Record("v", key="k1")])
    sink = file_sink(tmp_path / "out", topic, {"value.converter": STRING_CONVERTER})
    settings = {"key.converter": AVRO, "key.converter.schema.registry.url": registry.url}
    trace = new_worker(settings).start(sink).wait_failed(sink["name"])
    for part in ["the key", topic, "partition 0", "offset 0", "key.converter", "worker", "magic"]:
        assert part in trace


def test_an_explicit_null_stays_null(to_avro, broker, registry):
    tier = {"type": "string", "optional": True, "default": "basic"}
    settings = avro(registry.url) | {"source.value.converter.schemas.enable": "true"}
    _, topic = to_avro([envelope({"tier": None}, tier=tier)], settings)
    [framed] = broker.values(topic, 1)
    schema = json.loads(registry.latest(f"{topic}-value")["schema"])
    assert schema["fields"][0]["default"] == "basic"
    assert unpack(schema, framed[5:]) == {"tier": None}


def test_invalid_names_are_refused_or_scrubbed(to_avro, worker, broker, registry):
    value = envelope({"@ts": 1, "unit-price": 2})
    name, _ = to_avro([value], avro(registry.url))
    trace = worker.wait_failed(name)
    assert "@ts" in trace and "scrub.invalid.names" in trace

    _, topic = to_avro([value], avro(registry.url, {"scrub.invalid.names": "true"}))
    [framed] = broker.values(topic, 1)
    schema = json.loads(registry.latest(f"{topic}-value")["schema"])
    assert unpack(schema, framed[5:]) == {"_40ts": 1, "unit_price": 2}


def test_an_outage_queues_nothing_and_loses_nothing(worker, broker, topic, stand_in, tmp_path):
    queue, path = broker.create_topic(), tmp_path / "out"
    second = record("User", id="long", name="string")
    for schema in (USER, second):
        stand_in.add(f"{topic}-value", json.dumps(schema))
    name = worker.create(file_sink(path, topic, avro(stand_in.url) | tolerant(queue)))
    broker.produce(topic, [pack(USER, {"id": 0}, 1)])
    wait_equal(lambda: broker.committed(f"connect-{name}"), {(topic, 0): 1})

    stand_in.intercept = lambda request: error(503)
    stand_in.requests.clear()
    later = [pack(second, {"id": n, "name": "x"}, 2) for n in (1, 2)]
    broker.produce(topic, [later[0], b"not avro", later[1], pack(USER, {"id": 3}, 1)])
    wait_until(lambda: len(stand_in.requests) > 8, "several rounds of retries")
    assert broker.committed(f"connect-{name}") == {(topic, 0): 1}
    assert set(broker.values(queue)) <= {b"not avro"}

    stand_in.intercept = lambda request: None
    wait_equal(lambda: broker.committed(f"connect-{name}"), {(topic, 0): 5})
    lines = ["Struct{id=0}", "Struct{id=1,name=x}", "Struct{id=2,name=x}", "Struct{id=3}"]
    assert wait_lines(path, 4) == lines
    assert broker.values(queue, 1) == [b"not avro"]
    worker.remove(name)


@pytest.mark.parametrize(("timeout", "restarts"), [(-1, False), (1, True)])
def test_a_task_restarts_once_errors_retry_timeout_is_over(
    worker, broker, topic, stand_in, tmp_path, timeout, restarts
):
    stand_in.add(f"{topic}-value", json.dumps(USER))
    stand_in.intercept = lambda request: error(503)
    broker.produce(topic, [pack(USER, {"id": 0}, 1)])
    retries = {"errors.retry.timeout": timeout, "errors.retry.delay.max.ms": 20}
    name = worker.create(file_sink(tmp_path / "out", topic, avro(stand_in.url) | retries))
    worker.wait_for(
        lambda: any(task["restarts"] or task["retries"] > 3 for task in worker.progress(name)),
        "retries or a restart",
    )
    stand_in.intercept = lambda request: None
    assert wait_lines(tmp_path / "out", 1) == ["Struct{id=0}"]
    assert (worker.progress(name)[0]["restarts"] > 0) == restarts
    worker.remove(name)


def test_a_source_waits_for_a_registry_that_is_down(to_avro, worker, broker, stand_in):
    stand_in.stop()
    envelopes = [envelope({"id": n}) for n in range(3)]
    _, topic = to_avro(envelopes, avro(stand_in.url) | {"errors.tolerance": "all"})
    worker.wait_log(stand_in.url)
    stand_in.start()
    assert broker.values(topic, 3) == [pack(USER, {"id": n}, 1) for n in range(3)]


def test_refused_credentials_fail_the_task_and_queue_nothing(
    worker, broker, topic, stand_in, tmp_path
):
    queue = broker.create_topic()
    stand_in.intercept = lambda request: error(401)
    broker.produce(topic, [pack(USER, {"id": 0}, 1)])
    name = worker.create(file_sink(tmp_path / "out", topic, avro(stand_in.url) | tolerant(queue)))
    assert "access was refused" in worker.wait_failed(name)
    assert broker.values(queue) == [] and broker.committed(f"connect-{name}") == {}
    worker.remove(name)


def test_a_stop_does_not_wait_for_a_silent_registry(new_worker, broker, topic, stand_in, tmp_path):
    release = threading.Event()
    stand_in.intercept = lambda request: release.wait() and None
    broker.produce(topic, [pack(USER, {"id": 0}, 1)])
    sink = file_sink(tmp_path / "out", topic, avro(stand_in.url, {"http.read.timeout.ms": "0"}))
    worker = new_worker({"task.shutdown.graceful.timeout.ms": 10_000}).start(sink)
    wait_until(lambda: stand_in.requests, "a request")
    worker.stop()
    release.set()
    assert "Killed the runner" not in worker.log
    assert broker.committed(f"connect-{sink['name']}") == {}


def test_the_workers_login_goes_only_to_its_own_registry(
    new_worker, broker, topic, new_stand_in, tmp_path
):
    own, other = new_stand_in(), new_stand_in()
    own.add(f"{topic}-value", json.dumps(USER))
    broker.produce(topic, [pack(USER, {"id": 0}, 1)])
    inherit = {"basic.auth.credentials.source": "SASL_INHERIT"}
    password = unique("password")
    module = "org.apache.kafka.common.security.plain.PlainLoginModule"
    login = {"sasl.jaas.config": f'{module} required username="ann" password="{password}";'}
    worker = new_worker(login | avro(own.url, inherit)).start()

    worker.create(file_sink(tmp_path / "out", topic))
    assert wait_lines(tmp_path / "out", 1) == ["Struct{id=0}"]
    header = "Basic " + base64.b64encode(f"ann:{password}".encode()).decode()
    assert {request.headers["Authorization"] for request in own.requests} == {header}

    through_other = inherit | {"proxy.host": "127.0.0.1", "proxy.port": str(other.port)}
    for settings in (avro(other.url, inherit), avro(own.url, through_other)):
        name = worker.create(file_sink(tmp_path / "other", topic, settings))
        assert "sasl.jaas.config" in worker.wait_failed(name)
    assert not other.requests and password not in worker.log
