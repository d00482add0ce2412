"""The HTTP source and sink, against servers on loopback."""

import base64
import hashlib
import json
import ssl
import subprocess
import threading
import time
import uuid
from urllib.parse import parse_qs, urlsplit

import pytest

from harness import JSON_CONVERTER, Record, wait_equal, wait_until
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

PACKAGE = "com.github.castorm.kafka.connect.http."
STRINGS = {"http.response.record.mapper": PACKAGE + "record.StringKvSourceRecordMapper"}
OFTEN = {"http.timer.interval.millis": "20"}
SINGLY = {"batching.enabled": "false"}


@pytest.fixture(scope="module")
def worker(new_module_worker):
    return new_module_worker(QUICK_RESTARTS).start()


@pytest.fixture
def new_server():
    servers = []

    def new(kind=WebServer, tls=None):
        servers.append(kind(tls).start())
        return servers[-1]

    yield new
    for server in servers:
        server.stop()


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


def query(request):
    return {name: values[0] for name, values in parse_qs(urlsplit(request.path).query).items()}


def stall(server, number):
    """Keeps back the reply to that request. Returns the event that lets it go."""
    release = threading.Event()
    server.intercept = lambda request: len(server.requests) == number and release.wait() and None
    return release


# The source


class Feed(WebServer):
    """Pages through `items`, from the time `since` on, that time included."""

    items = ()

    def answer(self, request):
        since, limit = query(request)["since"], int(query(request)["limit"])
        return 200, {"items": [item for item in self.items if item["updated"] >= since][:limit]}


def events(start, end):
    """Three in each second, so that pages end among equal times."""
    return [
        {"id": n, "updated": f"2024-02-01T00:{n // 180:02}:{n // 3 % 60:02}Z"}
        for n in range(start, end)
    ]


@pytest.fixture
def feed(new_server):
    return new_server(Feed)


def source(server, topic, settings=None):
    place = {"http.request.url": server.url + "/events", "kafka.topic": topic}
    patient = {"http.timer.interval.millis": "3600000", "http.client.read.timeout.millis": "60000"}
    return sample("http-source.properties", place | patient | (settings or {}))


def ids(broker, topic, count):
    return [int(record.key) for record in broker.consume(topic, count)]


def wait_polls(server, count=3):
    """So that whatever the server now holds has been read, and read again."""
    enough = len(server.requests) + count
    wait_until(lambda: len(server.requests) >= enough)


def wait_offset(worker, name, key):
    wait_equal(lambda: [each["offset"]["key"] for each in worker.offsets(name)], [str(key)])


def test_pages_follow_at_once_and_give_javas_records(run, worker, feed, broker, topic):
    feed.items = events(0, 250)
    converters = {"key.converter": JSON_CONVERTER, "value.converter": JSON_CONVERTER}
    name = run(source(feed, topic, converters))
    records = broker.consume(topic, 250)
    values = [json.loads(record.value) for record in records]
    assert [json.loads(value["payload"]["value"]) for value in values] == feed.items

    text = '{"id":0,"updated":"2024-02-01T00:00:00Z"}'
    assert values[0]["payload"] == {"value": text, "key": "0", "timestamp": 1706745600000}
    assert records[0].timestamp == 1706745600000
    assert values[0]["schema"]["name"] == PACKAGE + "Value"
    key = {"type": "string", "optional": True, "doc": "HTTP Record Key", "field": "key"}
    schema = {"type": "struct", "fields": [key], "optional": False}
    schema |= {"name": PACKAGE + "Key", "doc": "Message Key"}
    assert json.loads(records[0].key) == {"schema": schema, "payload": {"key": "0"}}

    offset = {"key": "249", "timestamp": "2024-02-01T00:01:23Z"}
    wait_equal(lambda: worker.offsets(name), [{"partition": {}, "offset": offset}])
    assert len(feed.requests) <= 4  # Then it waits for its timer.


def test_each_item_is_sent_once_however_often_it_is_polled(run, feed, broker, topic):
    feed.items = events(0, 4)
    run(source(feed, topic, STRINGS | OFTEN))
    wait_polls(feed)
    feed.items = [*events(0, 3), events(3, 4)[0] | {"id": 99}, *events(3, 8)]
    wait_polls(feed)
    assert ids(broker, topic, 9) == [0, 1, 2, 3, 99, 4, 5, 6, 7]


def test_a_full_page_of_one_time_is_pointed_out(run, worker, feed, topic):
    feed.items = [events(0, 1)[0] | {"id": n} for n in range(101)]
    wait_trouble(worker, run(source(feed, topic)), "a whole page has the same one")


def test_a_stored_offset_is_where_it_goes_on(worker, run, feed, broker, topic):
    feed.items = events(0, 9)
    config = source(feed, topic, STRINGS)
    name = config["name"]
    worker.call("POST", "/connectors", {"name": name, "config": config, "initial_state": "STOPPED"})
    wait_until(lambda: (worker.status(name) or {}).get("connector", {}).get("state") == "STOPPED")

    def store(offset):
        body = {"offsets": [{"partition": {}, "offset": offset}]}
        return worker.patch(f"/connectors/{name}/offsets", body)

    assert "ISO 8601" in store({"timestamp": "yesterday"}).text
    assert store({"timestamp": "2024-02-01T00:00:01Z", "key": "4"}).ok
    worker.call("PUT", f"/connectors/{name}/resume")
    assert ids(broker, topic, 4) == [5, 6, 7, 8]
    worker.remove(name)


def test_without_a_time_or_paging_each_reply_is_a_snapshot(run, new_server, broker, topic):
    server = new_server()
    body = b'\xef\xbb\xbf{"z": 1.50, "a": [12345678901234567890.123]}'
    replies = [(200, body), (200, body), (304, b""), (204, b""), (200, b"null")]
    server.intercept = lambda request: replies.pop() if replies else (200, b"[]")
    bare = {"http.request.params": "", "http.response.list.pointer": "/"}
    bare |= {"http.response.record.offset.pointer": ""}
    run(source(server, topic, STRINGS | OFTEN | bare))
    text = b'{"z":1.5,"a":[12345678901234567890.123]}'
    key = str(uuid.UUID(bytes=hashlib.md5(text).digest(), version=3)).encode()
    assert [(r.key, r.value) for r in broker.consume(topic, 2)] == [(key, text)] * 2


def test_the_offset_stays_data_in_every_part_of_the_request(run, new_server, topic):
    server, cursor = new_server(), 'a/b?c=d&e=f#g+h %41, X-Evil: 1 "}'
    server.intercept = lambda r: (200, {"items": [{"id": cursor, "updated": 1700000000123}]})
    settings = {
        "http.request.method": "POST",
        "http.request.url": server.url + "/after/${offset.key}?v=1",
        "http.request.params": 'q=at > "${offset.timestamp}" & after=${offset.key}',
        "http.request.headers": "X-After: ${offset.key}, Accept: a\\, b",
        "http.request.body": '{"in": "${key}", "out": [${key}, ${timestamp?datetime.iso?long}]}',
        "http.offset.initial": "key=0, timestamp=2020-01-01T00:00:00Z",
        "http.auth.type": "Basic",
        "http.auth.user": "ann",
        "http.auth.password": "s3cr3t",
    }
    run(source(server, topic, settings))
    first, second = wait_until(lambda: server.requests[1:] and server.requests)
    assert json.loads(first.body) == {"in": "0", "out": [0, 1577836800000]}
    assert json.loads(second.body) == {"in": cursor, "out": [cursor, 1700000000123]}
    assert urlsplit(second.path).path.count("/") == 2
    assert query(second) == {"v": "1", "q": 'at > "2023-11-14T22:13:20.123Z"', "after": cursor}
    assert (second.headers["X-After"], second.headers["Accept"]) == (cursor, "a, b")
    assert second.headers["Authorization"] == basic("ann:s3cr3t")
    assert "X-Evil" not in second.headers and "Content-Type" not in second.headers


def test_a_bad_item_follows_errors_tolerance(run, worker, new_server, broker, topic):
    server, items = new_server(), events(0, 3)
    items[1]["updated"] = "soon"
    server.intercept = lambda request: (200, {"items": items})
    trace = worker.wait_failed(run(source(server, broker.create_topic())))
    assert "item 2 of the reply, /updated" in trace

    name = run(source(server, topic, STRINGS | OFTEN | {"errors.tolerance": "all"}))
    wait_polls(server)
    assert ids(broker, topic, 2) == [0, 2]
    wait_equal(lambda: worker.progress(name)[0]["skipped"], 1)


def test_a_reply_that_cannot_be_used_fails_the_source(run, worker, new_server, topic):
    server, elsewhere = new_server(), new_server()
    for reply, cause in [
        ((401, b"hush"), "HTTP 401"),
        ((302, b"", {"Location": elsewhere.url}), "Redirects are not followed"),
        ((200, b"<html>hush"), "invalid JSON"),
        ((200, {"data": []}), "http.response.list.pointer"),
    ]:
        server.intercept = lambda request, reply=reply: reply
        trace = worker.wait_failed(
            run(source(server, topic, {"http.request.url": server.url + "/?key=hush"}))
        )
        assert cause in trace and server.url in trace
    assert "hush" not in worker.log and not elsewhere.requests


def test_the_source_waits_out_429_and_5xx(run, feed, broker, topic):
    feed.items, times = events(0, 3), []
    replies = [(403, b"", {"Retry-After": "0"}), (503, b""), (429, b"", {"Retry-After": "2"})]

    def busy(request):
        times.append(time.monotonic())
        return replies.pop() if replies else None

    feed.intercept = busy
    run(source(feed, topic, STRINGS))
    assert ids(broker, topic, 3) == [0, 1, 2]
    assert times[1] - times[0] >= 1.99


def test_source_settings_that_cannot_work_are_refused(worker, feed):
    for key, value in [
        ("http.request.url", "file:///events"),
        ("http.request.url", "http://${offset.key}/events"),
        ("http.request.url", feed.url + "${offset.key}"),
        ("http.request.params", "page=${offset.page}"),
        ("http.request.params", "page=${offset.key?number + 1}"),
        ("http.request.headers", "Accept"),
        ("http.response.list.pointer", "$.items"),
        ("http.offset.initial", "timestamp=01/02/2024"),
        ("http.response.policy.codes.skip", "3xx"),
        (
            "http.response.record.timestamp.parser",
            PACKAGE + "response.timestamp.NattyTimestampParser",
        ),
        ("http.auth", "com.example.Login"),
    ]:
        assert list(refusals(worker, source(feed, "t", {key: value}))) == [key]


def test_kill_9_and_a_restart_of_the_server_lose_no_item(new_worker, feed, broker, topic):
    feed.items, release = events(0, 2000), stall(feed, 6)
    config = source(feed, topic, STRINGS)
    worker = new_worker().start(config)
    wait_until(lambda: len(feed.requests) == 6 and worker.offsets(config["name"]))
    worker.kill()
    release.set()
    release = stall(feed, 9)
    worker.start(config)
    wait_until(lambda: len(feed.requests) == 9)
    assert query(feed.requests[6])["since"] > "2024-02"
    feed.stop()
    release.set()
    wait_trouble(worker, config["name"], "Could not poll")
    feed.start()
    wait_offset(worker, config["name"], 1999)
    assert list(dict.fromkeys(ids(broker, topic, 2000))) == list(range(2000))


# The sink


def sink(server, topic, settings=None):
    place = {"http.url": server.url + "/hook/hush", "topics": topic, "retry.backoff.ms": "20"}
    return sample("http-sink.properties", place | (settings or {}))


def bodies(server):
    return [request.body.decode() for request in server.requests]


def numbers(server):
    return [number for body in bodies(server) for number in json.loads(body)]


def count_up(end):
    return [str(number) for number in range(end)]


def test_records_are_posted_in_order_singly_or_in_batches(run, worker, new_server, broker, topic):
    broker.produce(topic, count_up(250))
    arrays, lines, singles = new_server(), new_server(), new_server()
    plain = sink(lines, topic, {"batch.max.size": "2"})
    for key in ("batch.prefix", "batch.separator", "batch.suffix", "http.headers.content.type"):
        del plain[key]
    login = {"http.authorization.type": "static", "http.headers.authorization": "Token s3cr3t"}
    login |= {"http.headers.additional": "X-Team:a,X-Link:http://b"}
    for name in map(run, [sink(arrays, topic), plain, sink(singles, topic, SINGLY | login)]):
        wait_committed(worker, broker, name, 250)

    assert numbers(arrays) == list(range(250))
    assert max(body.count(",") for body in bodies(arrays)) == 99
    assert arrays.requests[0].headers["Content-Type"] == "application/json"
    assert bodies(lines)[0] == "0\n1\n" and "".join(bodies(lines)).split() == count_up(250)
    assert "Content-Type" not in lines.requests[0].headers
    assert bodies(singles) == count_up(250)
    headers = {"Authorization": "Token s3cr3t", "X-Team": "a", "X-Link": "http://b"}
    assert headers.items() <= dict(singles.requests[0].headers).items()


def test_a_struct_is_posted_as_json(run, worker, new_server, broker, topic):
    price = {"field": "price", "type": "bytes", "name": "org.apache.kafka.connect.data.Decimal"}
    schema = {"type": "struct", "fields": [price | {"parameters": {"scale": "2"}}]}
    broker.produce(topic, [json.dumps({"schema": schema, "payload": {"price": "BNI="}})])
    server, settings = (
        new_server(),
        {"value.converter": JSON_CONVERTER, "decimal.format": "numeric"},
    )
    wait_committed(worker, broker, run(sink(server, topic, SINGLY | settings)), 1)
    assert bodies(server) == ['{"price":12.34}']


class Picky(WebServer):
    """Refuses an array with a negative number, and keeps the numbers of the others."""

    kept = ()

    def answer(self, request):
        batch = json.loads(request.body)
        if min(batch) < 0:
            return 422, b""
        self.kept = [*self.kept, *batch]
        return 201, b""


def test_only_the_bad_records_of_a_batch_are_queued(run, worker, new_server, broker, topic):
    values = count_up(60)
    values[7], values[8], values[40], values[59] = "-7", "-8", None, "-59"
    broker.produce(topic, [Record(value) for value in values])
    server, queue = new_server(Picky), broker.create_topic()
    name = run(sink(server, topic, {"errors.tolerance": "all"} | dead_letters(queue)))
    wait_committed(worker, broker, name, 60)
    assert server.kept == [n for n in range(60) if n not in (7, 8, 40, 59)]
    assert broker.values(queue, 4) == [b"-7", b"-8", None, b"-59"]

    server = new_server(Picky)
    name = run(sink(server, topic))
    trace = worker.wait_failed(name)
    assert "HTTP 422" in trace and "offset 7" in trace and "hush" not in worker.log
    assert server.kept == list(range(7)) and committed(broker, name) == 7


@pytest.mark.parametrize("status", [401, 403, 404, 408, 429, 500])
def test_an_outage_is_never_bad_data(run, worker, new_server, broker, topic, status):
    broker.produce(topic, count_up(4))
    server, queue = new_server(), broker.create_topic()
    server.intercept = lambda request: (status, b"") if request.body == b"2" else None
    name = run(sink(server, topic, SINGLY | {"errors.tolerance": "all"} | dead_letters(queue)))
    wait_trouble(worker, name, f"HTTP {status}")
    wait_equal(lambda: task_state(worker, name), "RESTARTING")
    assert committed(broker, name) == 2
    server.intercept = lambda request: None
    wait_committed(worker, broker, name, 4)
    assert [body for body in bodies(server) if body != "2"] == ["0", "1", "3"]
    assert bodies(server)[-2:] == ["2", "3"] and broker.consume(queue) == []


def test_the_sink_obeys_retry_after_and_takes_no_redirect_for_success(
    run, worker, new_server, broker, topic
):
    broker.produce(topic, ["0"])
    server, times = new_server(), []
    replies = [(307, b"", {"Location": "/new"}), (429, b"", {"Retry-After": "1"})]
    server.intercept = lambda request: times.append(time.monotonic()) or replies.pop()
    name = run(sink(server, topic, {"max.retries": "0", "errors.tolerance": "all"}))
    assert "set http.url to the final address" in worker.wait_failed(name)
    assert times[1] - times[0] >= 0.99 and committed(broker, name) == 0


@pytest.mark.parametrize("mode", ["header", "url"])
def test_oauth_tokens_are_kept_until_they_are_refused(run, worker, new_server, broker, topic, mode):
    broker.produce(topic, count_up(4))
    server, issuer = new_server(), new_server()
    issuer.intercept = lambda r: (200, {"jwt": f"t{len(issuer.requests)}", "token_type": "bearer"})
    server.intercept = lambda request: (401, b"") if len(server.requests) == 3 else None
    settings = {
        "http.authorization.type": "oauth2",
        "oauth2.access.token.url": issuer.url,
        "oauth2.client.id": "app",
        "oauth2.client.secret": "s3&cr3t",
        "oauth2.client.scope": "a b",
        "oauth2.client.authorization.mode": mode,
        "oauth2.response.token.property": "jwt",
    }
    wait_committed(worker, broker, run(sink(server, topic, SINGLY | settings)), 4)
    tokens = [request.headers["Authorization"] for request in server.requests]
    assert tokens == ["Bearer t1"] * 3 + ["Bearer t2"] * 2 and bodies(server) == list("01223")
    form = {"grant_type": ["client_credentials"], "scope": ["a b"]}
    if mode == "url":
        form |= {"client_id": ["app"], "client_secret": ["s3&cr3t"]}
    assert parse_qs(issuer.requests[0].body.decode()) == form
    login = basic("app:s3&cr3t") if mode == "header" else None
    assert issuer.requests[0].headers["Authorization"] == login

    issuer.intercept = lambda request: (401, {"error": "invalid_client"})
    assert "invalid_client" in worker.wait_failed(run(sink(server, topic, settings)))
    assert "cr3t" not in worker.log


def test_a_slow_server_does_not_hold_up_commits(run, worker, new_server, broker, topic):
    broker.produce(topic, count_up(500))
    server = new_server()
    server.intercept = lambda request: time.sleep(0.25)
    name = run(sink(server, topic, SINGLY))
    assert wait_until(lambda: committed(broker, name)) < 500
    server.intercept = lambda request: None
    wait_committed(worker, broker, name, 500)
    assert bodies(server) == count_up(500)


def test_sink_settings_that_cannot_work_are_refused(worker, feed):
    for settings, key in [
        ({"http.url": "localhost/hook"}, "http.url"),
        ({"http.authorization.type": "static"}, "http.headers.authorization"),
        ({"http.authorization.type": "oauth2"}, "oauth2.access.token.url"),
        ({"http.headers.additional": "a b:c"}, "http.headers.additional"),
        ({"http.ssl.trust.all.certs": "true"}, "http.ssl.trust.all.certs"),
    ]:
        assert list(refusals(worker, sink(feed, "t", settings))) == [key]


def test_kill_9_and_a_restart_of_the_server_lose_no_record(new_worker, new_server, broker, topic):
    broker.produce(topic, count_up(3000))
    server = new_server()
    config, release = sink(server, topic, QUICK_REJOIN), stall(server, 8)
    worker = new_worker(QUICK_RESTARTS).start(config)
    wait_until(lambda: len(server.requests) == 8)
    worker.kill()
    release.set()
    release = stall(server, 14)
    worker.start(config)
    wait_until(lambda: len(server.requests) == 14)
    server.stop()
    release.set()
    wait_trouble(worker, config["name"], "Could not post")
    server.start()
    wait_committed(worker, broker, config["name"], 3000)
    assert list(dict.fromkeys(numbers(server))) == list(range(3000))
    assert numbers(server).count(json.loads(bodies(server)[7])[0]) > 1


# Both


def test_once_moves_every_page_and_resumes(new_worker, new_server, feed, topic):
    server, replies = new_server(), [(503, b"")]
    server.intercept = lambda request: replies.pop() if replies else None
    worker, connectors = new_worker(), [source(feed, topic, STRINGS), sink(server, topic)]
    for count in (250, 260):
        feed.items = events(0, count)
        assert worker.once(*connectors) == 0
        assert [item for body in bodies(server)[1:] for item in json.loads(body)] == feed.items


def test_tls_with_a_client_certificate(new_worker, new_server, broker, topic, tmp_path):
    for command in (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=both"
        " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out both.pem",
        "pkcs12 -export -in both.pem -inkey key.pem -out both.p12 -passout pass:secret",
    ):
        subprocess.run(["openssl", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    pem, store = tmp_path / "both.pem", tmp_path / "both.p12"
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=pem)
    tls.load_cert_chain(pem, tmp_path / "key.pem")
    tls.verify_mode = ssl.CERT_REQUIRED
    feed, server = new_server(Feed, tls), new_server(tls=tls)
    feed.items = events(0, 1)

    reading = {"http.client.keystore": store, "http.client.keystore.password": "secret"}
    reading |= {"http.client.ssl.truststore.location": pem} | STRINGS
    writing = {"http.ssl.keystore.location": store, "http.ssl.keystore.password": "secret"}
    writing |= {"http.ssl.truststore.location": pem}
    wary = sink(server, topic)
    worker = new_worker().start(source(feed, topic, reading), sink(server, topic, writing), wary)
    wait_equal(lambda: numbers(server), feed.items)
    assert "certificate is not trusted" in worker.wait_failed(wary["name"])


def test_proxies_are_given_the_whole_url(run, new_server, feed, topic):
    absent = WebServer()  # Never started.
    feed.items, server = events(0, 1), new_server()
    reading = {"http.client.proxy.host": "127.0.0.1", "http.client.proxy.port": str(feed.port)}
    reading |= {"http.client.proxy.username": "ann", "http.client.proxy.password": "p@ss:"}
    writing = {"http.proxy.host": "127.0.0.1", "http.proxy.port": str(server.port)}
    run(source(absent, topic, STRINGS | reading))
    run(sink(absent, topic, writing))
    wait_equal(lambda: numbers(server), feed.items)
    assert server.requests[0].path == absent.url + "/hook/hush"
    assert feed.requests[0].headers["Proxy-Authorization"] == basic("ann:p@ss:")
