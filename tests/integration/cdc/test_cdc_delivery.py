"""No change is lost, whatever is killed; and the slot is confirmed neither early nor never."""

import os
import re
import signal
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

import pytest

from cdc import (
    Capture,
    Database,
    churn,
    events,
    offset,
    runner_pid,
    transform,
    wait_offset,
    wait_snapshot,
)
from harness import wait_equal, wait_until
from harness.cluster import EXACTLY_ONCE
from harness.trouble import QUICK_RESTARTS

# The snapshot halts at this row while a test holds the lock.
GATED = {
    "snapshot.select.statement.overrides": "public.t",
    "snapshot.select.statement.overrides.public.t": "SELECT * FROM t"
    " WHERE id <> 1800 OR pg_advisory_xact_lock_shared(1) IS NOT NULL",
}
GATE = "SELECT pg_advisory_lock(1)"


def wait_progress(worker, capture):
    """Waits until more has been sent and stored."""
    end = capture.db.log_end()
    wait_offset(worker, capture.name, lambda o: o.get("lsn_commit", 0) > end, "progress")


@pytest.mark.parametrize("stored", [True, False], ids=["with an offset", "before any offset"])
def test_a_row_deleted_after_a_killed_snapshot_sent_it_does_not_stay(
    db, broker, new_worker, stored
):
    capture, worker = Capture(db, broker, GATED, rows=2000), new_worker()
    with db.connect() as gate:
        gate.execute(GATE)
        worker.start(capture.config)
        assert capture.changes(100)[:2] == ["r1", "r2"]
        wait_offset(worker, capture.name, lambda o: not o["snapshot_completed"], "an offset")
        worker.kill()
    if not stored:
        (worker.folder / "offsets").unlink()
    db.sql("DELETE FROM t WHERE id = 1; UPDATE t SET id = 5000 WHERE id = 2")
    with churn(db):
        wait_progress(worker.start(capture.config), capture)
    capture.check_replay(worker)


def test_the_snapshot_hands_over_with_no_gap_and_no_overlap(db, broker, worker, run):
    capture = Capture(db, broker, GATED, rows=2000)
    with db.connect() as gate:
        gate.execute(GATE)
        run(capture.config)
        capture.events(100)
        db.sql("DELETE FROM t WHERE id = 2000; INSERT INTO t VALUES (2001, 0)")
    assert capture.changes(2003) == [*(f"r{n}" for n in range(1, 2001)), "d2000", "c2001"]


def test_kill_9_while_streaming_loses_nothing(db, broker, new_worker):
    capture, worker = Capture(db, broker, rows=2000), new_worker()
    with churn(db):
        for _ in range(3):
            wait_progress(worker.start(capture.config), capture)
            worker.kill()
    capture.check_replay(worker.start(capture.config))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGQUIT], ids=["shutdown", "crash"])
def test_it_reconnects_after_postgresql_restarts(postgres, worker, start, how):
    capture = start(rows=2000)
    with churn(capture.db):
        wait_progress(worker, capture)
        postgres.restart(how)
        wait_progress(worker, capture)
    capture.check_replay(worker)
    sent = [(e["op"], e["source"]["lsn"]) for e in capture.events() if e["op"] != "r"]
    assert len(sent) == len(set(sent)) and worker.progress(capture.name)[0]["restarts"] == 0


def test_a_limit_on_retries_allows_debeziums_wait_for_each(postgres, broker, worker, run, start):
    wait = "retriable.restart.connector.wait.ms"
    patient = start({"errors.max.retries": 1, wait: 600_000})
    hasty = Capture(Database(postgres), broker, {"errors.max.retries": 1, wait: 1})
    wait_snapshot(worker, run(hasty.config))
    postgres.stop()
    try:
        assert "errors.max.retries is 1" in worker.wait_failed(hasty.name)
        wait_until(lambda: worker.progress(patient.name)[0]["retries"] > 2, "more retries")
    finally:
        postgres.start()
    patient.insert(1)
    assert patient.changes(1) == ["c1"]


def test_a_snapshot_that_postgresql_cuts_short_is_read_again(postgres, db, broker, worker, run):
    capture = Capture(db, broker, GATED, rows=2000)
    with db.connect() as gate:
        gate.execute(GATE)
        run(capture.config)
        capture.events(100)
        db.sql("DELETE FROM t WHERE id = 1")
        postgres.restart(signal.SIGQUIT)
        gate.close()
    capture.check_replay(worker)


def test_a_paused_task_keeps_its_stream_yet_lets_postgresql_shut_down(postgres, db, worker, start):
    db.sql(f"ALTER DATABASE {db.name} SET wal_sender_timeout = '3s'")
    capture = start()
    pid = wait_until(lambda: capture.sender("reply_time") and capture.sender("pid"), "the stream")
    worker.call("PUT", f"/connectors/{capture.name}/pause")
    worker.wait_state(capture.name, "PAUSED")
    capture.insert(1)
    past_timeout = capture.sender("now()") + timedelta(seconds=3.1)
    wait_until(lambda: capture.sender("reply_time") > past_timeout, "reports")
    assert capture.sender("pid") == pid
    postgres.restart()
    capture.resume(worker)
    assert capture.changes(1) == ["c1"]


def test_the_slot_waits_for_the_stored_offset(db, broker, new_worker):
    capture = Capture(db, broker, {"status.update.interval.ms": 50})
    worker = new_worker({"offset.flush.interval.ms": 600_000}).start(capture.config)
    stored = wait_snapshot(worker, capture.name)["lsn"]
    capture.insert(1)
    end = db.log_end()
    assert capture.changes(1) == ["c1"]
    wait_until(lambda: (capture.sender("write_lsn - '0/0'") or 0) >= end, "a report")
    assert capture.confirmed() == stored
    wait_until(lambda: worker.progress(capture.name)[0]["lag"] >= end - stored > 0, "the lag")
    worker.kill()
    worker.start(capture.config)
    assert capture.changes(2) == ["c1", "c1"]


def test_the_slot_waits_for_what_kafka_refuses(db, broker, worker, start):
    capture = start()
    topic = broker.create_topic(f"{capture.name}.public.big", settings={"max.message.bytes": 5000})
    db.sql("CREATE TABLE big (id int PRIMARY KEY, a text)")
    with db.connect(autocommit=False) as session:
        session.execute("INSERT INTO big VALUES (1, repeat('x', 9000))")
        [(before_commit,)] = session.execute("SELECT pg_current_wal_insert_lsn() - '0/0'")
    capture.insert(1)
    assert topic in worker.wait_failed(capture.name)
    assert capture.confirmed() <= before_commit
    capture.stop(worker)
    capture.resume(worker, {"producer.override.compression.type": "gzip"})
    assert events(broker.consume(topic, 1))[0]["after"] == {"id": 1, "a": "x" * 9000}
    assert "c1" in capture.changes(1)


def test_the_slot_advances_while_only_other_tables_change(postgres, db, worker, start):
    db.sql("CREATE TABLE other (id int PRIMARY KEY)")
    capture = start({"table.include.list": "public.t"})
    db.sql("INSERT INTO other SELECT generate_series(1, 1000)")
    postgres.sql("CREATE TABLE in_another_database AS SELECT generate_series(1, 1000)")
    end = db.log_end()
    wait_until(lambda: capture.confirmed() >= end, "the slot to advance")
    assert offset(worker, capture.name)["lsn_commit"] >= end and capture.events() == []
    wait_equal(lambda: worker.progress(capture.name)[0]["lag"], 0)


def test_once_ends_when_it_has_caught_up(db, broker, new_worker):
    capture, worker = Capture(db, broker, rows=1), new_worker()
    assert worker.once(capture.config) == 0
    capture.insert(2)
    assert worker.once(capture.config) == 0
    assert capture.changes() == ["r1", "c2"]


def test_an_offset_whose_transaction_never_comes_again_holds_nothing_up(db, broker, new_worker):
    capture = Capture(db, broker)
    worker = new_worker().start(capture.config)
    capture.insert(1)
    wait_snapshot(worker, capture.name)
    capture.stop(worker)
    [entry], end = worker.offsets(capture.name), db.log_end()
    entry["offset"] = dict.fromkeys(("lsn", "lsn_proc", "lsn_commit"), end)
    entry["offset"] |= {"messageType": "INSERT", "txId": 5}
    worker.call("PATCH", f"/connectors/{capture.name}/offsets", {"offsets": [entry]})
    worker.stop()
    assert worker.once(capture.config) == 0


@pytest.fixture(scope="module")
def exact(new_module_cluster):
    return new_module_cluster(EXACTLY_ONCE | QUICK_RESTARTS).add()


@pytest.mark.parametrize("boundary", ["poll", "connector"])
def test_exactly_once_through_kills_within_transactions(db, broker, exact, boundary):
    settings = {"exactly.once.support": "required", "transaction.boundary": boundary}
    capture, size = Capture(db, broker, settings), 10_000
    wait_snapshot(exact, exact.create(capture.config))
    for first in (0, size):
        pid, some = runner_pid(exact, capture.name), broker.end_offset(capture.topic) + 1000
        db.copy("t (id)", range(first, first + size))
        wait_until(lambda some=some: broker.end_offset(capture.topic) > some, "some rows")
        os.kill(pid, signal.SIGKILL)
        capture.catch_up(exact)
    records = broker.consume(capture.topic, 2 * size)
    exact.remove(capture.name)
    assert [e["after"]["id"] for e in events(records)] == [*range(2 * size)]
    if boundary == "connector":  # The marker of a Kafka transaction leaves a gap.
        gaps = [n for n, (a, b) in enumerate(pairwise(records), 1) if b.offset > a.offset + 1]
        assert gaps == [size]


def peak_mb(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


@pytest.mark.release
def test_a_million_rows_take_no_more_memory_than_a_few(db, broker, worker, run):
    few, many = 50_000, 1_000_000
    small = {"extended.headers.enabled": False} | transform("ExtractNewRecordState", {})
    capture = Capture(db, broker, small, rows=few)
    wait_snapshot(worker, run(capture.config))
    pid = runner_pid(worker, capture.name)
    limit = peak_mb(pid) + 15
    capture.insert(few + 1, few + many)
    capture.catch_up(worker)
    assert peak_mb(pid) < limit and broker.end_offset(capture.topic) == few + many

    capture.stop(worker)
    worker.call("DELETE", f"/connectors/{capture.name}/offsets")
    capture.resume(worker)
    wait_snapshot(worker, capture.name)
    assert peak_mb(runner_pid(worker, capture.name)) < limit
    assert broker.end_offset(capture.topic) == 2 * (few + many)
    broker.admin.delete_topics([capture.topic])[capture.topic].result()
