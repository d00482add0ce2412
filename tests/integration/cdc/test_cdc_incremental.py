"""Snapshots that a signal starts while the stream goes on."""

from cdc import SIGNALS, Capture, churn, wait_offset, wait_snapshot
from harness import wait_until

SIGNALLED = {
    "snapshot.mode": "no_data",
    "signal.data.collection": "public.signals",
    "incremental.snapshot.chunk.size": 10,
}
ALL_OF_T = {"data-collections": ["public.t"]}
AGENDA = "incremental_snapshot_collections"


def wait_done(worker, capture):
    capture.catch_up(worker)
    wait_offset(worker, capture.name, lambda o: AGENDA not in o, "the snapshot's end")


def test_a_chunk_never_undoes_a_change(db, worker, start):
    db.sql(SIGNALS)
    capture = start(SIGNALLED, rows=300)
    with churn(db, ids=300):
        for _ in range(3):
            db.signal("execute-snapshot", ALL_OF_T)
            wait_done(worker, capture)
    capture.check_replay(worker)
    rows = {}
    for event in capture.events():  # What was read is what the stream had said by then.
        key = (event["after"] or event["before"])["id"]
        assert event["op"] != "r" or rows.get(key, event["after"]) == event["after"]
        rows[key] = event["after"]


def test_it_carries_on_from_its_place_after_kill_9(db, broker, new_worker):
    db.sql(f"{SIGNALS}; ALTER DATABASE {db.name} SET enable_sort = off")  # No chunk reads ahead.
    capture = Capture(db, broker, SIGNALLED, rows=100)
    worker = new_worker().start(capture.config)
    wait_snapshot(worker, capture.name)
    gate = {
        "data-collection": "public.t",
        "filter": "id <> 55 OR pg_advisory_xact_lock_shared(1) IS NOT NULL",
    }
    with db.connect() as holder:
        holder.execute("SELECT pg_advisory_lock(1)")
        db.signal("execute-snapshot", ALL_OF_T | {"additional-conditions": [gate]})
        notes = worker.folder / "offsets.culvert-notes"
        wait_until(lambda: notes.exists() and b'"50\\n"' in notes.read_bytes(), "five chunks")
        worker.kill()
    wait_done(worker.start(capture.config), capture)
    assert capture.changes(100) == [f"r{n}" for n in range(1, 101)]


def test_pause_resume_and_stop(db, worker, start):
    db.sql(SIGNALS)
    capture = start(SIGNALLED, rows=25)
    paused = """INSERT INTO signals VALUES
        (gen_random_uuid(), 'execute-snapshot', '{"data-collections": ["public.t"]}'),
        (gen_random_uuid(), 'pause-snapshot', NULL)"""
    db.sql(paused)
    capture.catch_up(worker)
    capture.stop(worker)
    capture.resume(worker)
    db.sql("UPDATE t SET n = 1 WHERE id = 1")
    assert capture.changes(1) == ["u1"]
    db.signal("resume-snapshot")
    wait_done(worker, capture)
    db.sql(paused)
    db.signal("stop-snapshot")
    db.signal("resume-snapshot")
    wait_done(worker, capture)
    assert capture.changes() == ["u1", *(f"r{n}" for n in range(1, 26))]


def test_awkward_keys_and_a_surrogate(db, broker, worker, start):
    db.sql(
        f"""{SIGNALS}; CREATE TABLE odd (a text, b int, PRIMARY KEY (b, a));
        INSERT INTO odd SELECT a, b FROM generate_series(1, 3) b,
            unnest(ARRAY['', 'it''s', E'tab\\t', E'\\\\N', E'line\\n']) a;
        CREATE TABLE ties (n int NOT NULL); ALTER TABLE ties REPLICA IDENTITY FULL;
        INSERT INTO ties SELECT n / 3 FROM generate_series(1, 15) n"""
    )
    capture = start(SIGNALLED | {"incremental.snapshot.chunk.size": 1})
    topics = [broker.create_topic(f"{capture.name}.public.{table}") for table in ("odd", "ties")]
    db.signal("execute-snapshot", {"data-collections": ["public.o.*"]})
    db.signal("execute-snapshot", {"data-collections": ["public.ties"], "surrogate-key": "n"})
    wait_done(worker, capture)
    odd, ties = map(broker.consume, topics)
    assert len(odd) == len({record.key for record in odd}) == len(ties) == 15


def test_ties_that_would_fill_the_memory_are_refused(db, worker, start):
    db.sql(f"{SIGNALS}; CREATE TABLE same (n int NOT NULL, a text)")
    db.sql("ALTER TABLE same REPLICA IDENTITY FULL")
    db.sql("INSERT INTO same SELECT 1, repeat('x', 500000) FROM generate_series(1, 140)")
    capture = start(SIGNALLED)
    db.signal("execute-snapshot", {"data-collections": ["public.same"], "surrogate-key": "n"})
    wait_done(worker, capture)
    assert 'public.same is abandoned: the rows with one value of "n"' in worker.log
    capture.insert(1)
    assert capture.changes(1) == ["c1"]


def test_a_bad_signal_is_explained_and_the_stream_goes_on(db, worker, start):
    db.sql(SIGNALS)
    capture = start(SIGNALLED, rows=1)
    wrong = {"data-collection": "public.t", "filter": "no_such_column"}
    db.signal("execute-snapshot", "{not JSON")
    db.signal("execute-snapshot", {"data-collections": ["public.absent"]})
    db.signal("execute-snapshot", ALL_OF_T | {"additional-conditions": [wrong]})
    db.signal("dance")
    wait_done(worker, capture)
    capture.insert(2)
    assert capture.changes(1) == ["c2"]
    for words in ("is not JSON", "name no captured table", "no_such_column", "signal named dance"):
        assert words in worker.log
