"""Slots and publications: a gap is loud, and the user's own application goes on working."""

import pytest

from cdc import Capture, events, offset, wait_snapshot
from harness import wait_until

LOSSES = {
    "is gone": "SELECT pg_drop_replication_slot(%s)",
    "ahead of the offset": "SELECT pg_replication_slot_advance(%s, pg_current_wal_lsn())",
}


def open_gap(worker, capture, loss):
    capture.stop(worker)
    capture.insert(2)
    capture.db.sql(LOSSES[loss], [capture.name])
    capture.insert(3)


@pytest.mark.parametrize("loss", LOSSES)
def test_a_gap_fails_the_task_until_a_new_snapshot_is_allowed(worker, start, loss):
    capture = start(rows=1)
    open_gap(worker, capture, loss)
    stored = offset(worker, capture.name)
    capture.resume(worker)
    trace = worker.wait_failed(capture.name)
    assert f"replication slot {capture.name}" in trace and loss in trace and "when_needed" in trace
    assert capture.changes() == ["r1"] and offset(worker, capture.name) == stored
    capture.stop(worker)
    capture.resume(worker, {"snapshot.mode": "when_needed"})
    assert capture.changes(4)[:4] == ["r1", "r1", "r2", "r3"]
    capture.check_replay(worker)


def test_a_slot_that_is_ahead_can_be_trusted(worker, start):
    capture = start(rows=1)
    open_gap(worker, capture, "ahead of the offset")
    capture.resume(worker, {"offset.mismatch.strategy": "trust_slot"})
    assert capture.changes(2) == ["r1", "c3"]
    assert f"offset.mismatch.strategy says: replication slot {capture.name}" in worker.log


def test_a_slot_that_the_server_invalidates_under_a_paused_task_fails_it(db, worker, start):
    capture = start()
    worker.call("PUT", f"/connectors/{capture.name}/pause")
    worker.wait_state(capture.name, "PAUSED")

    def is_lost():
        db.sql("INSERT INTO t SELECT count(*) + 1 FROM t; SELECT pg_switch_wal()")
        db.sql("CHECKPOINT")
        query = "SELECT wal_status FROM pg_replication_slots WHERE slot_name = %s"
        return db.sql(query, [capture.name]) == [("lost",)]

    db.sql("ALTER SYSTEM SET max_slot_wal_keep_size = 1")
    db.sql("SELECT pg_reload_conf()")
    wait_until(is_lost, "the slot to be invalidated")
    db.sql("ALTER SYSTEM RESET max_slot_wal_keep_size")
    db.sql("SELECT pg_reload_conf()")
    capture.resume(worker)
    assert "was invalidated by the server" in worker.wait_failed(capture.name)


def test_an_offset_from_another_database_fails_the_task(worker, start):
    capture = start()
    capture.stop(worker)
    entry = {"partition": {"server": capture.name}, "offset": {"lsn": 1 << 50}}
    worker.call("PATCH", f"/connectors/{capture.name}/offsets", {"offsets": [entry]})
    capture.resume(worker)
    assert "beyond the end of the server's log" in worker.wait_failed(capture.name)


def test_a_slot_of_another_plugin_is_left_alone(db, broker, worker, run):
    capture = Capture(db, broker)
    db.sql("SELECT pg_create_logical_replication_slot(%s, 'test_decoding')", [capture.name])
    assert "is not for pgoutput but for test_decoding" in worker.wait_failed(run(capture.config))


def test_a_dropped_publication_fails_the_task(db, worker, start):
    capture = start()
    db.sql("DROP PUBLICATION dbz_publication")
    assert "dbz_publication: it does not exist" in worker.wait_failed(capture.name)


def test_the_default_publication_never_breaks_a_table_without_a_key(db, broker, worker, run):
    db.sql("CREATE TABLE keyless AS SELECT 1 n")
    capture = Capture(db, broker, {"table.include.list": "public.t"}, rows=1)
    trace = worker.wait_failed(run(capture.config))
    assert "keyless" in trace and "publication.autocreate.mode=filtered" in trace
    assert db.sql("SELECT 1 FROM pg_replication_slots WHERE database = current_database()") == []
    capture.stop(worker)
    capture.resume(worker, {"publication.autocreate.mode": "filtered"})
    assert capture.changes(1) == ["r1"]
    db.sql("UPDATE keyless SET n = 2")


def test_connectors_that_share_a_filtered_publication_keep_their_tables(db, worker, run, start):
    filtered = {"publication.autocreate.mode": "filtered"}
    first = start(filtered | {"table.include.list": "public.t"})
    db.sql("CREATE TABLE u (id int PRIMARY KEY)")
    second = db.config(first.config | filtered | {"table.include.list": "public.u"})
    second |= dict.fromkeys(("name", "slot.name"), f"{first.name}_u")
    topic = first.broker.create_topic(f"{first.name}.public.u")
    wait_snapshot(worker, run(second))
    db.sql("INSERT INTO t VALUES (1); INSERT INTO u VALUES (2)")
    assert first.changes(1) == ["c1"]
    assert [e["after"] for e in events(first.broker.consume(topic, 1))] == [{"id": 2}]


def test_what_a_publication_leaves_out_is_named(db, worker, start):
    db.sql("CREATE PUBLICATION narrow WITH (publish = 'insert, update')")
    start({"publication.name": "narrow"})
    assert "No changes to table public.t will arrive, as publication narrow" in worker.log
    assert "No delete will arrive, as publication narrow" in worker.log
    assert "No truncate will arrive" not in worker.log


@pytest.mark.parametrize(
    ("mode", "expected", "has_slot"),
    [
        ("initial", "r1 c2", True),
        ("no_data", "c2", True),
        ("always", "r1 r1 r2 c2", True),
        ("when_needed", "r1 c2", True),
        ("initial_only", "r1", False),
    ],
)
def test_snapshot_modes_across_a_restart(db, broker, new_worker, mode, expected, has_slot):
    capture, worker = Capture(db, broker, {"snapshot.mode": mode}, rows=1), new_worker()
    assert worker.once(capture.config) == 0
    capture.insert(2)
    assert worker.once(capture.config) == 0
    assert capture.changes() == expected.split()
    slots = db.sql("SELECT 1 FROM pg_replication_slots WHERE slot_name = %s", [capture.name])
    assert len(slots) == has_slot


def test_the_slot_can_be_dropped_at_a_stop(db, worker, start):
    capture = start({"slot.drop.on.stop": True}, rows=1)
    capture.stop(worker)
    assert db.sql("SELECT 1 FROM pg_replication_slots WHERE slot_name = %s", [capture.name]) == []
    capture.resume(worker)
    wait_until(lambda: capture.sender("state") == "streaming", "a new stream")
    capture.insert(2)
    assert capture.changes(2) == ["r1", "c2"]
