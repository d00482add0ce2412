"""Reading dead letters, and replaying them."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import (
    JSON_CONVERTER,
    STRING_CONVERTER,
    Record,
    file_sink,
    wait_lines,
    wait_until,
)
from harness.trouble import TROUBLE_PLUGINS, trouble_source
from rest_contract import checked

CONTEXT = "__connect.errors."


@pytest.fixture(scope="module")
def worker(new_module_worker):
    return new_module_worker(TROUBLE_PLUGINS).start()


class Sink:
    """A sink with a dead letter queue. Unless it `runs`, tests fill that themselves."""

    def __init__(self, worker, broker, path, topic, settings=None, partitions=1, runs=False):
        self.worker, self.broker, self.topic = worker, broker, topic
        self.queue = broker.create_topic(partitions=partitions)
        own = {"errors.tolerance": "all", "errors.deadletterqueue.topic.name": self.queue}
        config = file_sink(path, topic, own | (settings or {}))
        self.name, self.path = config["name"], f"/connectors/{config['name']}/dead-letters"
        config = {key: value for key, value in config.items() if value is not None}
        body = {"name": self.name, "config": config}
        worker.call("POST", "/connectors", body | ({} if runs else {"initial_state": "STOPPED"}))

    def letter(self, value, topic=None, owner=None, partition=0, **members):
        context = {"topic": topic or self.topic, "partition": "0", "offset": "0"}
        context["connector.name"] = owner or self.name
        headers = members.pop("headers", []) + [(CONTEXT + k, v) for k, v in context.items()]
        return Record(value, headers=headers, partition=partition, **members)

    def fill(self, letters):
        made = [each if isinstance(each, Record) else self.letter(each) for each in letters]
        self.broker.produce(self.queue, made)

    def count(self):
        return checked(self.worker, "GET", self.path)

    def read(self, **options):
        return checked(self.worker, "POST", f"{self.path}/read", options)

    def values(self, **options):
        return [letter["value"]["data"] for letter in self.read(**options)["letters"]]

    def replay(self, **options):
        return checked(self.worker, "POST", f"{self.path}/replay", options)

    def refusal(self, **options):
        response = self.worker.post(f"{self.path}/replay", options)
        assert response.status_code == 400, response.text
        return response.json()["message"]

    def replayed(self):
        return [value.decode() for value in self.broker.values(self.topic)]


@pytest.fixture
def new_sink(worker, broker, topic, tmp_path):
    def new(settings=None, topic=topic, worker=worker, **options):
        return Sink(worker, broker, tmp_path / "out", topic, settings, **options)

    return new


def span(start, end=None, partition=0):
    return {"partition": partition, "from": start, "to": start + 1 if end is None else end}


def test_letters_are_read_with_causes_and_replayed_as_they_were(new_sink, worker, broker, tmp_path):
    topic = broker.create_topic(partitions=3)
    bad = [
        Record(b"{one", b"k", [("h", b"\xff"), ("h", None), ("", b"")], 1_700_000_000_000, 2),
        Record(b"\x00two", None, [], 1_700_000_000_001, 1),
    ]
    settings = {"value.converter": JSON_CONVERTER, "value.converter.schemas.enable": "false"}
    settings["errors.deadletterqueue.context.headers.enable"] = "true"
    broker.produce(topic, [Record('"good"', partition=2), *bad])
    sink = new_sink(settings, topic, runs=True)
    broker.consume(sink.queue, 2)
    assert sink.count() == {
        "topic": sink.queue,
        "context_headers": True,
        "pending": 2,
        "partitions": [span(0, 2) | {"pending": 2}],
    }
    second, first = sorted(sink.read()["letters"], key=lambda each: each["origin"]["partition"])
    assert first["origin"] == {"topic": topic, "partition": 2, "offset": 1}
    assert (first["cause"]["stage"], first["cause"]["class"]) == ("VALUE_CONVERTER", JSON_CONVERTER)
    assert first["cause"]["message"] in first["cause"]["trace"] and first["cause"]["task"] == 0
    assert (first["key"]["data"], first["value"]["data"]) == ("k", "{one")
    assert [header["name"] for header in first["headers"]] == ["h", "h", ""]
    assert (second["key"], second["value"]["format"]) == (None, "base64")

    # Before the fix they only come back, and one replay does not chase them.
    assert sink.replay()["replayed"] == 2
    broker.consume(sink.queue, 4)
    group = f"connect-{sink.name}"
    wait_until(lambda: broker.committed(group) == {(topic, 1): 2, (topic, 2): 3}, "the commit")
    fix = {"value.converter": STRING_CONVERTER, "value.converter.schemas.enable": None}
    worker.call("PUT", f"/connectors/{sink.name}/stop")
    worker.call("PATCH", f"/connectors/{sink.name}/config", fix)
    worker.call("PUT", f"/connectors/{sink.name}/resume")
    done = {"replayed": 2, "topics": [{"topic": topic, "count": 2}], "others": 0, "next": None}
    assert sink.replay() == done
    assert "{one" in wait_lines(tmp_path / "out", 3)
    records = [r for r in broker.consume(topic, 7) if r.value != b'"good"']
    for record in records:
        record.offset = -1
    assert records == [bad[1]] * 3 + [bad[0]] * 3

    assert sink.replay()["replayed"] == sink.count()["pending"] == 0 and not sink.values()
    assert [letter["replayed"] for letter in sink.read(all=True)["letters"]] == [True] * 4
    assert len(broker.consume(sink.queue)) == 4
    assert all("kafka_topic" in entry["partition"] for entry in worker.offsets(sink.name))


def test_pages_cover_a_shared_queue_once(new_sink):
    sink = new_sink(partitions=2)
    mine = [sink.letter(f"m{n}", partition=n % 2) for n in range(7)]
    theirs = sink.letter("theirs", owner="another")
    sink.fill([theirs, *mine[:3], theirs, *mine[3:], theirs])
    page = sink.read(count=3)
    sink.fill(["late"])
    pages = [page]
    while page["next"]:
        pages.append(page := sink.read(count=3, ranges=page["next"]))
    seen = [letter["value"]["data"] for page in pages for letter in page["letters"]]
    assert seen == ["m0", "m2", "m4", "m6", "m1", "m3", "m5"]
    assert sum(page["others"] for page in pages) == 3

    assert sink.replay(dry_run=True)["replayed"] == 8 and sink.replayed() == []
    first = sink.replay(count=5)
    assert (first["replayed"], first["others"], first["next"]) == (5, 3, [span(0, 3, partition=1)])
    assert sink.replay(ranges=first["next"])["next"] is None
    assert sink.replayed() == [*seen[:4], "late", *seen[4:]]
    assert sink.count()["pending"] == 0


def test_each_letter_goes_once_unless_asked_even_across_restarts(new_sink, new_worker, broker):
    worker = new_worker().start()
    sink = new_sink(worker=worker)
    sink.fill("abcde")
    assert sink.replay(ranges=[span(3), span(1)])["replayed"] == 2
    config = worker.call("GET", f"/connectors/{sink.name}/config")
    worker.kill()
    worker.start().call(
        "POST", "/connectors", {"name": sink.name, "config": config, "initial_state": "STOPPED"}
    )
    assert (sink.values(), sink.count()["pending"]) == (["a", "c", "e"], 3)
    with ThreadPoolExecutor() as pool:
        racing = list(pool.map(worker.post, [f"{sink.path}/replay"] * 3))
    assert {response.status_code for response in racing} <= {200, 409}
    assert sink.replayed() == list("dbace")
    assert sink.replay(again=True, ranges=[{"partition": 0, "from": 3}])["replayed"] == 2
    assert sink.replayed() == list("dbacede")

    broker.admin.delete_topics([sink.queue])[sink.queue].result()
    wait_until(lambda: sink.count()["partitions"] == [], "the queue to be gone")
    assert sink.values() == []
    broker.create_topic(sink.queue)
    sink.fill("uvwxyz")
    assert sink.values() == list("uvwxyz")


def test_many_letters_keep_their_order_and_large_ones_end_a_page(new_sink):
    sink = new_sink()
    values = [f"{n:0900000}" for n in range(5)] + [str(n) for n in range(5000)]
    sink.fill(values)
    assert {len(value) for value in sink.values(count=5)} == {16384}
    page = sink.read(value_bytes=1 << 20)
    assert [letter["value"]["data"] for letter in page["letters"]] == values[:4]
    assert page["next"] == [span(4, 5005)]
    assert sink.replay()["replayed"] == 5005 and sink.replayed() == values


def test_a_letter_that_cannot_go_stops_the_replay_and_stays(new_sink, broker):
    small = broker.create_topic(settings={"max.message.bytes": "2000"})
    elsewhere = broker.create_topic()
    sink = new_sink(topic=small)
    earlier = [(CONTEXT + "topic", b"of-an-earlier-queue"), (CONTEXT + "stage", b"TASK_PUT")]
    bare, foreign = Record("bare", partition=0), sink.letter("foreign", topic=elsewhere)
    sink.fill([sink.letter("a", headers=earlier), bare, foreign, "b", "x" * 3000, "c"])

    message = sink.refusal()
    assert "after replaying 1 letter" in message and "offset 1: it does not say" in message
    assert broker.consume(small)[0].headers == earlier
    assert sink.read(count=1)["letters"][0]["cause"] is None
    assert f"does not read topic {elsewhere}" in sink.refusal(topic=elsewhere)
    assert sink.replay(topic=small, count=1)["replayed"] == 1
    assert f"offset 2: connector {sink.name} does not read" in sink.refusal()
    message = sink.refusal(topic=small)
    assert "offset 4" in message and "max.message.bytes" in message
    assert sink.replay(ranges=[span(5)])["next"] is None
    assert sink.replayed() == ["a", "bare", "foreign", "b", "c"] and not broker.values(elsewhere)
    assert sink.values() == ["x" * 3000]


def test_a_compacted_or_missing_topic_is_not_written_unasked(new_sink, broker):
    compacted = broker.create_topic(settings={"cleanup.policy": "compact"})
    sink = new_sink({"topics": None, "topics.regex": f"{compacted}(-new)?"}, compacted)
    sink.fill([sink.letter("old", key="k")])
    assert "is compacted" in sink.refusal() and "is compacted" in sink.refusal(dry_run=True)
    assert "does not exist" in sink.refusal(topic=f"{compacted}-new")
    assert "does not read" in sink.refusal(topic=f"{compacted}-newer")
    assert sink.replayed() == [] and broker.partitions(f"{compacted}-new") == []
    assert sink.replay(allow_compacted=True)["replayed"] == 1 and sink.replayed() == ["old"]


def test_bad_requests_are_told_what_to_change(new_sink, worker, topic):
    sink = new_sink()
    for options, words in [
        ({"ranges": [3]}, "A range looks like"),
        ({"ranges": [{"partition": 0, "offset": 1}]}, 'unknown member "offset"'),
        ({"ranges": [span(2, 2)]}, "must be greater"),
        ({"ranges": [span(0, 5), {"partition": 0, "from": 4}]}, "overlap"),
        ({"ranges": [span(0, partition=1)]}, "no partition 1"),
        ({"ranges": [span(n) for n in range(1001)]}, "more than 1000"),
        ({"dryrun": True}, '"dry_run"'),
    ]:
        assert words in sink.refusal(**options)
    assert worker.get(f"{sink.path}/read").status_code == 405
    assert worker.get("/connectors/nobody/dead-letters").status_code == 404
    source = worker.create(trouble_source(topic))
    response = worker.get(f"/connectors/{source}/dead-letters")
    assert response.status_code == 400 and "errors.deadletterqueue.topic.name" in response.text


@pytest.mark.long
def test_letters_on_another_cluster_go_back_and_outlast_its_outage(new_sink, new_broker, worker):
    other = new_broker()
    queue = other.create_topic()
    settings = {"producer.override.bootstrap.servers": other.address}
    sink = new_sink(settings | {"errors.deadletterqueue.topic.name": queue})
    other.produce(queue, [sink.letter("far")])
    assert sink.values() == ["far"]
    other.stop()
    response = worker.post(f"{sink.path}/replay")
    assert response.status_code == 500 and other.address in response.text
    assert "the producer's brokers" in response.text
    other.start()
    assert sink.replay()["replayed"] == 1 and sink.replayed() == ["far"]
