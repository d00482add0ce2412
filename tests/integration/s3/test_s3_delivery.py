"""The S3 sink: uploads, outages, crashes, stale tasks and memory."""

import base64
import hashlib
import json
import random
import threading
from contextlib import contextmanager
from pathlib import Path

import pyarrow
import pytest

from harness import Record, wait_equal, wait_until
from harness.trouble import task_state
from harness.waiting import DEADLINE

from .sinks import (
    PARQUET,
    RAW,
    SCHEDULED,
    SMALLEST_PART,
    by_field,
    key_of,
    lines,
    numbered,
    queue,
    s3_sink,
    struct,
)
from .store import error, texts
from .test_s3_formats import open_parquet

BIG = RAW | {"flush.size": 22, "s3.part.size": SMALLEST_PART}


def produce_big(broker, topic):
    """Fills an object of three parts, and returns its name and its digest."""
    rng = random.Random(1)
    values = [rng.randbytes(500_000) for _ in range(BIG["flush.size"])]
    broker.produce(topic, values)
    return key_of(topic, 0, extension=".bin"), digest(b"\n".join([*values, b""]))


def digest(content):
    return hashlib.sha256(content).hexdigest()


def is_completion(request):
    return request.method == "POST" and "uploadId" in request.path


@contextmanager
def stalled(relay, chosen, stored):
    """Holds the first chosen request, after the store has had it or before, until the block ends.

    Gives a function that waits for that request."""
    arrived, released = threading.Event(), threading.Event()

    def intercept(request):
        if arrived.is_set() or not chosen(request):
            return None
        reply = relay.answer(request) if stored else None
        arrived.set()
        released.wait(DEADLINE)
        return reply

    relay.intercept = intercept
    try:
        yield lambda: wait_until(arrived.is_set, "the request to hold")
    finally:
        released.set()


def wait_committed(broker, name, topic, offset):
    wait_equal(lambda: broker.committed(f"connect-{name}"), {(topic, 0): offset})


def test_a_large_object_goes_in_parts_through_faults(sink, relay, broker, topic, bucket):
    key, want = produce_big(broker, topic)
    part_faults = [
        error(503, "SlowDown"),
        error(500, "InternalError"),
        error(400, "RequestTimeout"),
    ]
    completions = [
        lambda request: error(200, "InternalError"),
        lambda request: (200, b" "),
        lambda request: relay.answer(request) and error(504, "TheReplyWasLost"),
    ]

    def intercept(request):
        if "partNumber=2" in request.path and part_faults:
            return part_faults.pop()
        return completions.pop(0)(request) if is_completion(request) and completions else None

    relay.intercept = intercept
    name = sink(BIG, {"store.url": relay.url, "max.write.duration.ms": 0, "s3.send.digest": True})
    wait_committed(broker, name, topic, 22)
    assert not part_faults and not completions
    assert digest(bucket.wait(1)[key]) == want and bucket.uploads(key) == []
    sizes = {len(request.body) for request in relay.writes()}
    assert sizes == {SMALLEST_PART, 22 * 500_001 - 2 * SMALLEST_PART}
    assert all("Content-MD5" in request.headers for request in relay.writes())


def test_parts_are_taken_back_on_stop_and_after_a_crash(own_worker, relay, broker, topic, bucket):
    key, want = produce_big(broker, topic)
    config, worker = s3_sink(bucket, topic, BIG, {"store.url": relay.url}), own_worker()
    with stalled(relay, is_completion, stored=False) as arrival:
        worker.start(config)
        arrival()
        worker.crash()
        [abandoned] = bucket.uploads(key)

        relay.intercept = lambda request: is_completion(request) and error(503, "SlowDown")
        worker.start(config)
        worker.wait_log("SlowDown")
        assert len(bucket.uploads(key)) == 2
        worker.stop()
        assert bucket.uploads(key) == [abandoned] and bucket.keys() == []

        relay.intercept = lambda request: None
        worker.start(config)
        wait_committed(broker, config["name"], topic, 22)
        assert digest(bucket.wait(1)[key]) == want and bucket.uploads(key) == []


def test_an_outage_is_waited_out_and_is_never_bad_data(sink, worker, minio, broker, topic, bucket):
    values = numbered(range(8))
    broker.produce(topic, values[:3])
    name = sink(queue(topic), {"flush.size": 2, "retry.backoff.ms": 10, "s3.part.retries": 0})
    wait_committed(broker, name, topic, 2)
    minio.kill()
    try:
        broker.produce(topic, values[3:])
        wait_equal(lambda: task_state(worker, name), "RESTARTING")
        assert broker.committed(f"connect-{name}") == {(topic, 0): 2}
    finally:
        minio.start()
    wait_committed(broker, name, topic, 8)
    assert bucket.wait(4) == {key_of(topic, n): lines(values[n : n + 2]) for n in range(0, 8, 2)}
    assert broker.values(f"{topic}-bad") == []


def test_a_refusal_fails_the_task_and_commits_nothing(sink, worker, relay, broker, topic):
    relay.intercept = lambda request: error(403, "AccessDenied")
    broker.produce(topic, ["1"])
    name = sink(queue(topic), {"store.url": relay.url})
    trace = worker.wait_failed(name)
    assert key_of(topic, 0) in trace and "s3:PutObject" in trace
    assert broker.committed(f"connect-{name}").get((topic, 0), 0) == 0
    assert broker.values(f"{topic}-bad") == []


def by_letter(count, start=0):
    return [f'{{"f":"{"abc"[n % 3]}","n":{n}}}' for n in range(start, start + count)]


def objects_of(topic, values, cuts):
    """What by_letter's values become when groups start at these offsets."""
    return {
        key_of(topic, first, f"f={'abc'[first % 3]}"): lines(values[first:end:3])
        for start, end in zip(cuts, [*cuts[1:], len(values)], strict=True)
        for first in range(start, min(start + 3, end))
    }


def test_a_replay_after_kill_9_writes_the_same_objects(own_worker, relay, broker, topic, bucket):
    values = by_letter(30)
    broker.produce(topic, values)
    config = s3_sink(bucket, topic, by_field("f"), {"flush.size": 5, "store.url": relay.url})
    with stalled(relay, lambda request: "0000000016" in request.path, stored=True) as arrival:
        worker = own_worker().start(config)
        arrival()
        worker.crash()
    assert broker.committed(f"connect-{config['name']}").get((topic, 0), 0) <= 15
    worker.start(config)
    wait_committed(broker, config["name"], topic, 30)
    assert bucket.wait(18) == objects_of(topic, values, range(0, 30, 5))


def test_a_replay_closes_objects_where_the_schedule_did(own_worker, relay, broker, topic, bucket):
    """The crash leaves one of a group's objects, and more records arrive before the restart."""
    values = by_letter(9)
    broker.produce(topic, values[:5])
    config = s3_sink(bucket, topic, by_field("f"), SCHEDULED, {"store.url": relay.url})
    with stalled(relay, lambda request: request.method == "PUT", stored=True) as arrival:
        worker = own_worker().start(config)
        arrival()
        worker.crash()
    broker.produce(topic, values[5:])
    worker.start(config | {"flush.size": 4, "rotate.schedule.interval.ms": 86400000})
    wait_committed(broker, config["name"], topic, 9)
    assert bucket.wait(6) == objects_of(topic, values, [0, 5])


def test_a_single_run_writes_all_and_follows_an_earlier_one(own_worker, broker, topic, bucket):
    """Each run is a new connector, so it starts at 0, as after a crash before the commit."""
    values, settings = by_letter(9), {"flush.size": 100, "max.write.duration.ms": 0}
    for start, end, cuts in [(0, 5, [0]), (5, 9, [0, 5])]:
        broker.produce(topic, values[start:end])
        config, worker = s3_sink(bucket, topic, by_field("f"), settings), own_worker()
        assert worker.once(config) == 0 and "holds records back" not in worker.log
        assert bucket.wait(0) == objects_of(topic, values[:end], cuts)
        assert broker.committed(f"connect-{config['name']}") == {(topic, 0): end}


def test_a_stale_task_cannot_replace_a_longer_object(sink, relay, broker, topic, bucket):
    """A second connector stands in for the task that has taken the partition over."""
    values = numbered(range(5))
    broker.produce(topic, values[:2])
    with stalled(relay, lambda request: request.method == "PUT", stored=False) as arrival:
        stale = sink(SCHEDULED, {"store.url": relay.url})
        arrival()
        broker.produce(topic, values[2:])
        wait_committed(broker, sink({"flush.size": 5}), topic, 5)
    wait_committed(broker, stale, topic, 5)
    assert bucket.wait(1) == {key_of(topic, 0): lines(values)}
    assert [request.body for request in relay.writes()] == [lines(values[:2]), lines(values)]


def test_claims_hold_for_parts_and_yield_to_other_records(sink, broker, topic, bucket):
    """An object from Java has no claim, and one from an older topic of this name has another's."""
    key, want = produce_big(broker, topic)
    daily = {"rotate.schedule.interval.ms": 86400000, "timezone": "UTC"}
    older = {"x-amz-meta-culvert-end-offset": "99", "x-amz-meta-culvert-first-timestamp": "1"}
    for headers, settings in [(None, {}), (older, {"s3.part.size": None}), (None, None)]:
        if settings is not None:
            bucket.call("PUT", key, body=b"other", headers=headers)
        name = sink(BIG, daily, {"flush.size": 11} if settings is None else settings)
        wait_committed(broker, name, topic, 22)
        assert {key: digest(content) for key, content in bucket.wait(1).items()} == {key: want}
        assert bucket.uploads(key) == []


def test_a_store_without_conditional_writes_is_explained(
    sink, worker, relay, broker, topic, bucket
):
    relay.intercept = lambda r: "If-None-Match" in r.headers and error(501, "NotImplemented")
    broker.produce(topic, ["1"])
    name = sink(SCHEDULED, {"store.url": relay.url})
    assert "enable.conditional.writes=false" in worker.wait_failed(name)
    sink(SCHEDULED, {"store.url": relay.url, "enable.conditional.writes": False})
    assert bucket.wait(1) == {key_of(topic, 0): b"1\n"}


def test_encryption_acl_and_tags(sink, relay, broker, topic, bucket):
    broker.produce(topic, ["1", "2"])
    tags = {"s3.object.tagging": True, "s3.object.tagging.key.value.pairs": "team:a b,at:1:2"}
    kms = {"s3.ssea.name": "aws:kms", "s3.sse.kms.key.id": "lake-key"}
    common = {"flush.size": 2, "store.url": relay.url}
    wait_committed(broker, sink(common, tags, kms, {"s3.acl.canned": "private"}), topic, 2)
    reply = bucket.call("GET", key_of(topic, 0))
    assert reply.content == b"1\n2\n" and relay.writes()[0].headers["x-amz-acl"] == "private"
    assert reply.headers["x-amz-server-side-encryption-aws-kms-key-id"].endswith("lake-key")
    reply = bucket.call("GET", key_of(topic, 0), {"tagging": ""})
    assert dict(zip(texts(reply, "Key"), texts(reply, "Value"), strict=True)) == {
        "startOffset": "0",
        "endOffset": "1",
        "recordCount": "2",
        "team": "a b",
        "at": "1:2",
    }

    # MinIO takes a customer's key only over TLS, so this request stops at the relay.
    relay.intercept = lambda request: (200, b"")
    key = bytes(range(32))
    own = {"s3.ssea.name": "AES256", "s3.sse.customer.key": base64.b64encode(key).decode()}
    wait_committed(broker, sink(common, own), topic, 2)
    headers = relay.writes()[-1].headers
    sent = base64.b64decode(headers["x-amz-server-side-encryption-customer-key-MD5"])
    assert sent == hashlib.md5(key).digest() and "x-amz-server-side-encryption" not in headers


def spill_sizes(worker, folder):
    links = [
        link for child in worker.children() for link in Path(f"/proc/{child.pid}/fd").iterdir()
    ]
    return [link.stat().st_size for link in links if str(link.resolve()).startswith(str(folder))]


def test_open_objects_wait_on_disk(own_worker, broker, topic, bucket, tmp_path):
    """A folder that is gone stands in for a full disk."""
    rng, folder = random.Random(4), tmp_path / "buffer"
    values = [f'{{"f":{n % 40},"x":"{rng.randbytes(2000).hex()}"}}' for n in range(1000)]
    buffer = {"s3.buffer.memory": 100_000, "s3.buffer.dir": folder, "flush.size": len(values)}
    config = s3_sink(bucket, topic, by_field("f"), buffer, {"retry.backoff.ms": 500})
    folder.mkdir()
    worker = own_worker().start(config)
    worker.wait_running(config["name"])
    folder.rmdir()
    broker.produce(topic, values[:-1])
    worker.wait_log("could not keep open objects")
    folder.mkdir()
    worker.wait_for(lambda: sum(spill_sizes(worker, folder)) > 3_000_000, "the records on disk")
    assert list(folder.iterdir()) == [] and bucket.keys() == []
    broker.produce(topic, values[-1:])
    wait_committed(broker, config["name"], topic, len(values))
    assert bucket.wait(40) == {key_of(topic, n, f"f={n}"): lines(values[n::40]) for n in range(40)}
    assert spill_sizes(worker, folder) == []


def peak_megabytes(worker):
    statuses = [Path(f"/proc/{child.pid}/status").read_text() for child in worker.children()]
    return max(int(status.split("VmHWM:")[1].split()[0]) for status in statuses) >> 10


@pytest.mark.long
@pytest.mark.parametrize("folders", [1, 500])
def test_a_backlog_takes_bounded_memory(own_worker, broker, bucket, folders):
    """A million rows and 500 MB are open at once. With 500 folders, that is 2,000 objects."""
    rng, count, partitions = random.Random(5), 1_000_000, 4
    topic = broker.create_topic(partitions=partitions)
    notes = [rng.randbytes(230).hex() for _ in range(5000)]
    rows = ({"n": n, "f": n // 4 % folders, "note": rng.choice(notes)} for n in range(count))
    broker.produce(topic, (Record(json.dumps(row), partition=row["n"] % 4) for row in rows))
    schema = json.dumps(struct({"n": "int64", "f": "int32", "note": "string"}))
    typed = {"value.converter.schemas.enable": True, "value.converter.schema.content": schema}
    settings = {"format.class": PARQUET, "flush.size": count // partitions}
    config = s3_sink(bucket, topic, by_field("f"), typed, settings)
    worker = own_worker().start(config)
    want = {(topic, number): count // partitions for number in range(partitions)}
    wait_equal(lambda: broker.committed(f"connect-{config['name']}"), want, 10 * DEADLINE)
    assert peak_megabytes(worker) < 320
    files = [open_parquet(content) for content in bucket.wait(partitions * folders).values()]
    assert folders > 1 or all(file.num_row_groups > 1 for file in files)
    numbers = pyarrow.concat_tables(file.read() for file in files)["n"]
    assert numbers.sort().to_pylist() == list(range(count))
    broker.admin.delete_topics([topic])[topic].result(DEADLINE)
