"""The Elasticsearch sink, on a real OpenSearch. A gateway before it adds logins and faults."""

import base64
import json
import threading

import pytest

from harness import JSON_CONVERTER, Record, free_port, unique, wait_equal, wait_until
from harness.opensearch import OpenSearch
from harness.pipelines import (
    QUICK_REJOIN,
    committed,
    dead_letters,
    refusals,
    sample,
    wait_committed,
    wait_trouble,
)
from harness.trouble import QUICK_RESTARTS, task_state
from harness.web import WebServer

SCHEMAS = {"value.converter.schemas.enable": "true", "schema.ignore": "false"}
SKIPPING = {"behavior.on.malformed.documents": "ignore", "drop.invalid.message": "true"}
TEXT = {"type": "text", "fields": {"keyword": {"type": "keyword", "ignore_above": 256}}}


@pytest.fixture(scope="module")
def server():
    node = OpenSearch({"http.max_content_length": "200kb"})
    try:
        yield node.start()
    finally:
        node.close()


@pytest.fixture(scope="module")
def worker(new_module_worker):
    return new_module_worker(QUICK_RESTARTS).start()


class Gateway(WebServer):
    def __init__(self, server):
        super().__init__()
        self.server = server

    def answer(self, request):
        headers = {"Content-Type": request.headers["Content-Type"]}
        reply = self.server.request(
            request.method, request.path, data=request.body, headers=headers
        )
        return reply.status_code, reply.content

    def bulks(self):
        return [request for request in self.requests if "/_bulk" in request.path]


@pytest.fixture
def gateway(server):
    running = Gateway(server).start()
    yield running
    running.stop()


def sink(url, topic, settings=None):
    patient = {"read.timeout.ms": "60000", "retry.backoff.ms": "20"}
    place = {"connection.url": url, "topics": topic}
    return sample("elasticsearch-sink.properties", place | patient | (settings or {}))


@pytest.fixture
def start(worker, broker, server):
    """start(topic, records, settings) gives the name of a connector that lasts for the test."""
    names = []

    def start_sink(topic, records, settings=None):
        broker.produce(topic, records)
        names.append(worker.create(sink(server.url, topic, settings)))
        return names[-1]

    yield start_sink
    for name in names:
        worker.remove(name)
    server.call("DELETE", "/topic-*")  # A restart would have to recover them.


@pytest.fixture
def run(start, worker, broker):
    """As start, and waits until the records are committed."""

    def run_sink(topic, records, settings=None):
        name = start(topic, records, settings)
        wait_committed(worker, broker, name, len(records))
        return name

    return run_sink


def doc(key, value, **members):
    return Record(None if value is None else json.dumps(value), key, **members)


def typed(fields, payload):
    schema = {"type": "struct", "fields": [{"field": name} | each for name, each in fields.items()]}
    return {"schema": schema, "payload": payload}


def logical(name, base, **members):
    return {"type": base, "name": f"org.apache.kafka.connect.data.{name}"} | members


def properties(server, index):
    [entry] = server.call("GET", f"/{index}/_mapping").values()
    return entry["mappings"]["properties"]


def queued(broker, queue, count):
    """Each dead letter's offset and message."""
    headers = [dict(record.headers) for record in broker.consume(queue, count)]
    return {
        int(each["__connect.errors.offset"]): each["__connect.errors.exception.message"].decode()
        for each in headers
    }


# Documents


def test_once_indexes_and_commits_what_is_there(new_worker, server, broker, topic):
    broker.produce(topic, [doc(str(number), {"n": number}) for number in range(300)])
    config = sink(server.url, topic)
    assert new_worker({"offset.flush.interval.ms": 3_600_000}).once(config) == 0
    assert committed(broker, config["name"]) == 300
    server.call("POST", f"/{topic}/_refresh")
    assert server.call("GET", f"/{topic}/_count")["count"] == 300


def test_keys_are_ids_offsets_are_versions_and_tombstones_delete(run, server, broker):
    index = unique("topic")
    topic = broker.create_topic("_" + index.upper())
    odd = 'a/b?c#d"}}\n{"delete":{"_id":"1"}} é'
    records = [doc("1", {"n": 1}), doc("2", {"n": 2}), doc("1", {"n": 3}), doc("2", None)]
    records += [doc("never", None), doc(None, None), doc(odd, {"text": "two\nlines"})]
    run(topic, records, {"batch.size": "3"})
    assert server.documents(index) == {"1": {"n": 3}, odd: {"text": "two\nlines"}}
    assert server.call("GET", f"/{index}/_doc/1")["_version"] == 2


def test_a_schema_makes_the_mapping(run, server, topic):
    plain = {"int8": "byte", "int16": "short", "int32": "integer", "int64": "long"}
    plain |= {"float": "float", "double": "double"}
    fields = {name: {"type": name} for name in [*plain, "boolean", "bytes", "string"]} | {
        "price": logical("Decimal", "bytes", parameters={"scale": "2"}),
        "at": logical("Timestamp", "int64"),
        "tier": {"type": "string", "optional": True, "default": "basic"},
        "tags": {"type": "array", "items": {"type": "string"}},
        "inner": {"type": "struct", "fields": [{"field": "n", "type": "int32"}]},
        "names": {"type": "map", "keys": {"type": "string"}, "values": {"type": "int32"}},
        "pairs": {"type": "map", "keys": {"type": "int32"}, "values": {"type": "boolean"}},
    }
    same = dict.fromkeys(plain, 1) | {"boolean": True, "bytes": "AQI=", "string": "s", "tier": None}
    same |= {"at": 1700000000000, "tags": ["a"], "inner": {"n": 1}, "names": {"key": 1}}
    value = typed(fields, same | {"price": "BNI=", "pairs": [[7, True]]})
    keys = {"key.converter": JSON_CONVERTER, "key.converter.schemas.enable": "false"}
    run(topic, [doc("6", None), doc("7", value)], SCHEMAS | keys)

    pairs = [{"key": 7, "value": True}]
    assert server.documents(topic) == {"7": same | {"price": 12.34, "pairs": pairs}}
    simple = plain | {"boolean": "boolean", "bytes": "binary", "price": "double", "at": "date"}
    assert properties(server, topic) == {name: {"type": to} for name, to in simple.items()} | {
        "string": TEXT,
        "tier": TEXT,
        "tags": TEXT,
        "inner": {"properties": {"n": {"type": "integer"}}},
        "names": {"properties": {"key": {"type": "long"}}},
        "pairs": {"properties": {"key": {"type": "integer"}, "value": {"type": "boolean"}}},
    }


def test_an_existing_mapping_is_kept(run, server, broker, topic):
    index, mapping = unique("topic"), {"n": {"type": "keyword"}}
    server.call("PUT", f"/{index}", {"mappings": {"properties": mapping}, "aliases": {topic: {}}})
    names = {"type": "map", "keys": {"type": "string"}, "values": {"type": "int32"}}
    value = typed({"n": {"type": "int32"}, "m": names}, {"n": 1, "m": {"a": 2}})
    run(topic, [doc("1", value)], SCHEMAS | {"compact.map.entries": "false"})
    assert server.documents(index) == {"1": {"n": 1, "m": [{"key": "a", "value": 2}]}}
    assert properties(server, index)["n"] == mapping["n"]


def test_upserts_merge_and_no_delete_is_lost_among_them(run, server, topic):
    records = [doc("gone", {"a": 1}), doc("gone", None), doc("k", {"a": 1}), doc("k", {"b": 2})]
    run(topic, records, {"write.method": "upsert"})
    assert server.documents(topic) == {"k": {"a": 1, "b": 2}}


def test_ids_without_keys_keep_merged_topics_apart(start, worker, server, broker, topic):
    other, index = broker.create_topic(), unique("topic")
    broker.produce(other, [doc(None, {"n": 2})])
    router = {
        "transforms": "route",
        "transforms.route.type": "org.apache.kafka.connect.transforms.RegexRouter",
        "transforms.route.regex": ".*",
        "transforms.route.replacement": index,
    }
    settings = router | {"topics": f"{topic},{other}", "key.ignore": "true"}
    wait_committed(worker, broker, start(topic, [doc(None, {"n": 1})], settings), 2)
    assert server.documents(index) == {f"{topic}+0+0": {"n": 1}, f"{other}+0+0": {"n": 2}}

    for unsafe in ("_cluster/settings", "__all", "topic-*"):
        name = start(topic, [], router | {"transforms.route.replacement": unsafe})
        assert "is not a valid name of an index" in worker.wait_failed(name)


def test_a_header_may_give_the_version(run, server, broker, topic):
    queue = broker.create_topic()
    versions = [("new", "90"), ("old", "80"), ("wrong", "x")]
    records = [doc("k", {"is": word}, headers=[("v", version)]) for word, version in versions]
    settings = {"external.version.header": "v"} | SKIPPING | dead_letters(queue)
    run(topic, [*records, doc("k", {"is": "bare"})], settings)
    assert server.documents(topic) == {"k": {"is": "new"}}
    letters = queued(broker, queue, 2)
    assert "not a whole number" in letters[2] and "missing" in letters[3] and len(letters) == 2


def test_data_streams(run, start, worker, server, broker, topic):
    stream = {"data.stream.type": "LOGS", "behavior.on.null.values": "ignore"}
    name = start(topic, [doc("k", {"n": 0})], stream | {"data.stream.dataset": "absent"})
    assert "needs an index template" in worker.wait_failed(name)

    server.call(
        "PUT", "/_index_template/app", {"index_patterns": ["logs-app-*"], "data_stream": {}}
    )
    stream |= {"data.stream.dataset": "app"}
    topic, queue = broker.create_topic(), broker.create_topic()
    value = typed({"n": {"type": "int8"}, "@timestamp": {"type": "string"}}, {"@timestamp": "x"})
    values = [value | {"payload": value["payload"] | {"n": n}} for n in (1, 2)]
    records = [doc("k", each, timestamp=1700000000000) for each in values]
    run(topic, [*records, doc("k", None)], stream | SCHEMAS | dead_letters(queue))
    assert server.documents(f"logs-app-{topic}") == {"k": {"n": 1, "@timestamp": 1700000000000}}
    assert properties(server, f"logs-app-{topic}")["n"] == {"type": "byte"}
    assert list(queued(broker, queue, 1)) == [1]

    topic = broker.create_topic()
    fields = {"data.stream.timestamp.field": "first,second", "use.autogenerated.ids": "true"}
    run(topic, [doc("k", {"second": 1700000000001})] * 2, stream | fields)
    want = {"second": 1700000000001, "@timestamp": "1700000000001"}
    assert list(server.documents(f"logs-app-{topic}").values()) == [want, want]
    server.call("DELETE", "/_data_stream/logs-app-*")


def test_a_named_resource_must_exist(run, start, worker, server, broker, topic):
    index = unique("topic")
    settings = {
        "external.resource.usage": "INDEX",
        "topic.to.external.resource.mapping": f"{topic}:{index}",
    }
    assert "does not exist" in worker.wait_failed(start(topic, [doc("k", {"n": 1})], settings))
    server.call("PUT", f"/{index}")
    wait_committed(worker, broker, start(topic, [], settings), 1)
    assert server.documents(index) == {"k": {"n": 1}}


# Bad records


def test_bad_records_are_queued_and_the_others_indexed(run, worker, server, broker, topic):
    queue = broker.create_topic()
    bad = {
        "mapper_parsing_exception": doc("hush", {"n": "hush"}),
        "the server allows 512": doc("k" * 513, {"n": 0}),
        "is null": doc(None, {"n": 0}),
        "is empty": doc("", {"n": 0}),
        "must be an object": doc("k", "text"),
        "413": doc("large", {"text": "x" * 300_000}),
        "its value is null": doc("k", None),
    }
    good = {str(n): {"n": n, "text": "x" * 60_000} for n in range(len(bad) + 1)}
    records = [doc("0", good["0"])]
    for n, record in enumerate(bad.values(), 1):
        records += [record, doc(str(n), good[str(n)])]
    name = run(topic, records, SKIPPING | dead_letters(queue) | {"behavior.on.null.values": "fail"})

    assert server.documents(topic) == good
    assert [r.value for r in broker.consume(queue, len(bad))] == [
        record.value and record.value.encode() for record in bad.values()
    ]
    letters = queued(broker, queue, len(bad))
    assert all(cause in letters[2 * n + 1] for n, cause in enumerate(bad)), letters
    assert task_state(worker, name) == "RUNNING" and "hush" not in worker.log
    wait_equal(lambda: worker.progress(name)[0]["skipped"], len(bad))


def test_elasticsearch_8s_name_for_a_malformed_document(
    run, worker, gateway, server, broker, topic
):
    def rename(request):
        status, body = gateway.answer(request)
        return status, body.replace(b"mapper_parsing_", b"document_parsing_")

    gateway.intercept, queue = rename, broker.create_topic()
    settings = {"connection.url": gateway.url, "behavior.on.malformed.documents": "ignore"}
    records = [doc("1", {"n": 1}), doc("2", {"n": "x"}), doc("3", {"n": 3})]
    name = run(topic, records, settings | dead_letters(queue))
    assert server.documents(topic) == {"1": {"n": 1}, "3": {"n": 3}}
    [(offset, message)] = queued(broker, queue, 1).items()
    assert offset == 1 and "400 document_parsing_exception" in message
    assert task_state(worker, name) == "RUNNING"
    assert gateway.bulks()[0].headers["Content-Type"] == "application/x-ndjson"


@pytest.mark.parametrize(
    ("bad", "cure"),
    [
        (doc('"k"', {"n": "x"}), "behavior.on.malformed.documents"),
        (doc('{"id":1}', {"n": 2}), "ExtractField$Key"),
        (doc('"k"', None), "behavior.on.null.values"),
    ],
)
def test_by_default_a_bad_record_stops_the_task_there(start, worker, broker, topic, bad, cure):
    queue = broker.create_topic()
    settings = {"key.converter": JSON_CONVERTER, "key.converter.schemas.enable": "false"}
    settings |= {"behavior.on.null.values": "fail", "errors.tolerance": "all"} | dead_letters(queue)
    name = start(topic, [doc("1", {"n": 1}), bad, doc("3", {"n": 3})], settings)
    trace = worker.wait_failed(name)
    assert cure in trace and "offset 1" in trace
    assert committed(broker, name) == 1 and list(queued(broker, queue, 1)) == [1]


def test_a_wrong_set_up_is_never_taken_for_bad_records(start, worker, server, broker, topic):
    name = start(topic, [doc("k", {"n": 1})], SKIPPING | {"schema.ignore": "false"})
    assert "schema.ignore=true" in worker.wait_failed(name)
    assert committed(broker, name) == 0

    server.call("PUT", f"/{topic}/_settings", {"index.default_pipeline": "absent"})
    name = start(topic, [], SKIPPING)
    assert "pipeline with id [absent]" in worker.wait_failed(name)
    assert committed(broker, name) == 0


def test_a_replay_is_ignored_but_a_recreated_topic_is_not(
    run, start, worker, server, broker, topic
):
    records = [doc("first", {"n": 0}), *(doc("k", {"n": n}) for n in range(1, 6))]
    run(topic, records)
    wait_committed(worker, broker, start(topic, [], {"batch.size": "2"}), 6)
    assert server.documents(topic) == {"first": {"n": 0}, "k": {"n": 5}}

    again = broker.create_topic(topic.upper())  # Its index is the same.
    name = start(again, [doc("first", {"n": 10}), doc("k", {"n": 11})], SKIPPING)
    trace = worker.wait_failed(name)
    assert "version 5" in trace and "write.method=upsert" in trace
    assert committed(broker, name) == 1
    assert server.documents(topic) == {"first": {"n": 10}, "k": {"n": 5}}


# Outages


@pytest.mark.parametrize(("block", "status"), [("read_only_allow_delete", 429), ("write", 403)])
def test_a_blocked_index_is_waited_for(start, worker, server, broker, topic, block, status):
    queue = broker.create_topic()
    server.call("PUT", f"/{topic}")
    server.call("PUT", f"/{topic}/_settings", {f"index.blocks.{block}": True})
    settings = SKIPPING | dead_letters(queue) | {"max.retries": "0"}
    name = start(topic, [doc(str(n), {"n": n}) for n in range(3)], settings)
    wait_trouble(worker, name, f"{status} cluster_block_exception")
    assert committed(broker, name) == 0
    server.call("PUT", f"/{topic}/_settings", {f"index.blocks.{block}": None})
    wait_committed(worker, broker, name, 3)
    assert len(server.documents(topic)) == 3 and broker.consume(queue) == []


def test_only_items_that_got_429_are_sent_again_in_their_order(run, gateway, server, topic):
    def reject_the_first_item(request):
        if gateway.bulks() != [request]:
            return None
        rest = request.body.split(b"\n", 2)[2]
        items = json.loads(gateway.answer(type(request)(**vars(request) | {"body": rest}))[1])
        busy = {"update": {"status": 429, "error": {"type": "es_rejected_execution_exception"}}}
        return 200, {"items": [busy, *items["items"]]}

    gateway.intercept = reject_the_first_item
    records = [doc("k", {"n": 1}), doc("other", {"n": 2}), doc("k", {"n": 3})]
    run(topic, records, {"connection.url": gateway.url, "write.method": "upsert"})
    assert server.documents(topic) == {"k": {"n": 3}, "other": {"n": 2}}
    assert [bulk.body.count(b'"update"') for bulk in gateway.bulks()] == [3, 2]


def test_logins_and_further_nodes(run, start, worker, gateway, server, topic):
    login = "Basic " + base64.b64encode(b"ann:s3cr3t").decode()
    busy = [(429, b"", {"Retry-After": "0"}), (503, b"<html>")]

    def guard(request):
        if request.headers["Authorization"] != login:
            return 401, b""
        return busy.pop() if busy and "/_bulk" in request.path else None

    gateway.intercept = guard
    nodes = {"connection.url": f"127.0.0.1:{free_port()},{gateway.url}/"}
    user = nodes | {"connection.username": "ann"}
    run(topic, [doc("k", {"n": 1})], user | {"connection.password": "s3cr3t"})
    assert server.documents(topic) == {"k": {"n": 1}} and not busy

    name = start(topic, [], {"connection.url": gateway.url.replace("//", "//ann:wr0ng@")})
    assert "connection.password" in worker.wait_failed(name)
    assert "s3cr3t" not in worker.log and "wr0ng" not in worker.log


def test_a_page_that_is_no_bulk_reply_commits_nothing(start, worker, gateway, broker, topic):
    gateway.intercept = lambda request: (200, {"items": []})
    name = start(topic, [doc("k", {"n": 1})], {"connection.url": gateway.url})
    assert "connection.url" in worker.wait_failed(name) and committed(broker, name) == 0


def test_settings_that_cannot_work_are_refused(worker):
    stream = {"data.stream.type": "logs", "data.stream.dataset": "app"}
    stream |= {"behavior.on.null.values": "fail"}
    resources = "topic.to.external.resource.mapping"
    for settings, key in [
        ({"connection.url": "ftp://127.0.0.1"}, "connection.url"),
        ({"connection.username": "ann"}, "connection.password"),
        ({"kerberos.user.principal": "ann"}, "kerberos.user.principal"),
        ({"data.stream.type": "logs"}, "data.stream.dataset"),
        (stream | {"data.stream.dataset": "A/b"}, "data.stream.dataset"),
        (stream | {"write.method": "upsert"}, "write.method"),
        ({"external.resource.usage": "INDEX", resources: "t:_all"}, resources),
    ]:
        assert list(refusals(worker, sink("127.0.0.1:1", "t", settings))) == [key]


def test_kill_9_of_the_worker_and_of_the_server_loses_nothing(new_worker, gateway, server, broker):
    topic, count, keys = broker.create_topic(partitions=2), 3000, 1000
    broker.produce(topic, [doc(str(n % keys), {"n": n}) for n in range(count)])
    stops = {4: threading.Event(), 12: threading.Event()}

    def write_and_lose_the_reply(request):
        if not server.running:
            return 502, b""
        stop = stops.get(len(gateway.bulks())) if "/_bulk" in request.path else None
        reply = gateway.answer(request)
        if stop:
            reached.append(stop)
            stop.wait()
        return (502, b"") if stop else reply

    gateway.intercept, reached = write_and_lose_the_reply, []
    config = sink(gateway.url, topic, {"batch.size": "100"} | QUICK_REJOIN)
    worker = new_worker(QUICK_RESTARTS).start(config)
    wait_until(lambda: len(reached) == 1)
    worker.kill()
    reached[0].set()
    worker.start(config)
    wait_until(lambda: len(reached) == 2)
    server.kill()
    reached[1].set()
    wait_equal(lambda: task_state(worker, config["name"]), "RESTARTING")
    assert committed(broker, config["name"]) < count
    gateway.stop()
    server.start()
    gateway.start()
    wait_committed(worker, broker, config["name"], count)
    assert server.documents(topic) == {str(n % keys): {"n": n} for n in range(count)}
