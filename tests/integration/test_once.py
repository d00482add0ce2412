"""culvert standalone --once, trigger.interval.ms, and offsets in memory."""

import signal
import socket
import subprocess
import threading
from contextlib import contextmanager

import pytest

from harness import (
    Record,
    file_sink,
    file_source,
    read_lines,
    unique,
    wait_equal,
    wait_lines,
    wait_until,
)
from harness.cli import culvert
from harness.pipelines import committed
from harness.trouble import QUICK_RESTARTS, TROUBLE_PLUGINS, numbers, trouble_sink, trouble_source

UNFINISHED = 4
NEVER = 3_600_000


@pytest.fixture
def job(new_worker):
    """Commits only because a run ends, and gives up on an outage soon."""
    patience = {"offset.flush.interval.ms": NEVER, "once.timeout.ms": 1000}
    return new_worker(TROUBLE_PLUGINS | QUICK_RESTARTS | patience)


@pytest.fixture
def patient_job(job):
    """For runs that must succeed, however busy the machine is."""
    job.settings["once.timeout.ms"] = None
    return job


@contextmanager
def flood(write):
    """Calls `write` over and over, on another thread."""
    stop = threading.Event()

    def work():
        while not stop.wait(0.002):
            write()

    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_each_run_moves_what_is_new_through_sources_and_then_sinks(patient_job, broker):
    job, first, second = patient_job, broker.create_topic(), broker.create_topic(partitions=5)
    lines, copy = job.folder / "lines", job.folder / "copy"
    relay = {"name": unique(), "connector.class": "culvert.TopicSource", "source.topics": first}
    sink = file_sink(copy, second, {"tasks.max": 7})
    connectors = sink, file_source(lines, first), relay | {"topic": second}
    sent = []
    with socket.create_server(("127.0.0.1", job.port)):  # It needs no port of its own.
        for count in (20_000, 0, 3):
            sent += [f"line {number}" for number in range(len(sent), len(sent) + count)]
            lines.write_text("".join(line + "\n" for line in sent))
            job.news()
            assert job.once(*connectors) == 0
            assert sorted(read_lines(copy)) == sorted(sent)
            assert committed(broker, sink["name"]) == len(sent)
            assert job.news().count(f"has caught up: {count} record(s) moved, 0 skipped") == 3


def test_a_last_line_without_newline_waits_only_for_a_live_writer(patient_job, broker, topic):
    source = file_source(patient_job.folder / "lines", topic)
    with open(source["file"], "wb", buffering=0) as writer:
        writer.write(b"one\ntw")
        assert patient_job.once(source) == 0
        assert broker.values(topic) == [b"one"]
        assert "has no newline yet" in patient_job.log
        writer.write(b"o")
    assert patient_job.once(source) == 0
    assert broker.values(topic) == [b"one", b"two"]
    with open(source["file"], "ab") as writer:
        writer.write(b"\nthree\n")
    assert patient_job.once(source) == 0
    assert broker.values(topic) == [b"one", b"two", b"three"]


def test_standard_input_is_read_to_its_end(patient_job, broker, topic):
    patient_job.start_once(file_source(None, topic), stdin=subprocess.PIPE)
    with patient_job.popen.stdin as pipe:
        pipe.write(b"a\n")
        pipe.flush()
        broker.values(topic, 1)
        pipe.write(b"b")
    assert patient_job.wait_exit() == 0
    assert broker.values(topic) == [b"a", b"b"]


def test_a_run_ends_although_more_keeps_coming(patient_job, broker, topic):
    lines, copy = patient_job.write("lines", "first\n"), patient_job.folder / "copy"
    producer = broker.producer()
    with lines.open("ab", buffering=0) as writer:

        def write():
            writer.write(b"more\n")
            producer.produce(topic, b"more")

        with flood(write):
            assert patient_job.once(file_source(lines, topic), file_sink(copy, topic)) == 0
    producer.flush()
    assert "first" in read_lines(copy)


@pytest.mark.parametrize("isolation", ["read_committed", "read_uncommitted"])
def test_a_sink_gets_past_transaction_markers(patient_job, broker, topic, isolation):
    producer = broker.producer({"transactional.id": unique()})
    producer.init_transactions()
    for value, end in (("kept", "commit"), ("aborted", "abort")):
        producer.begin_transaction()
        producer.produce(topic, value)
        producer.flush()
        getattr(producer, f"{end}_transaction")()
    broker.consume(topic, 1, {"isolation.level": "read_committed"})
    copy = patient_job.folder / "copy"
    sink = file_sink(copy, topic, {"consumer.override.isolation.level": isolation})
    for _ in range(2):
        assert patient_job.once(sink) == 0
        assert read_lines(copy) == ["kept"] + ["aborted"] * (isolation == "read_uncommitted")


def test_a_source_that_cannot_tell_is_done_when_it_falls_quiet(patient_job, broker, topic):
    slow = {"count": 6, "per.poll": 1, "pause.ms": 60, "tasks.max": 2, "trigger.idle.ms": 50}
    source = trouble_source(topic, slow | {"journal": patient_job.folder / "journal"})
    assert patient_job.once(source) == 0
    values = broker.values(topic)
    assert numbers(values, 0) == numbers(values, 1) == list(range(6))
    assert read_lines(patient_job.folder / "journal").count("committed 6") == 2


def test_an_outage_that_passes_does_not_fail_the_run(patient_job, broker, topic):
    flag, copy = patient_job.write("flag", ""), patient_job.folder / "copy"
    broker.produce(topic, ["a", "b"])
    sink = trouble_sink(copy, topic, {"fault": "retry", "fault.at": "flush", "fault.while": flag})
    patient_job.settings["task.restart.backoff.ms"] = 400
    patient_job.start_once(sink).wait_log("trouble in flush")
    flag.unlink()
    assert patient_job.wait_exit() == 0
    assert read_lines(copy) == ["a", "b"]


@pytest.mark.parametrize(
    ("kind", "settings", "cause"),
    [
        ("source", {"fault": "fatal", "fault.at": "plan"}, "trouble in plan"),
        ("source", {"fault": "retry", "fault.at": "connector"}, "trouble in connector"),
        ("source", {"fault": "retry", "fault.at": "poll", "trigger.idle.ms": 0}, "trouble in poll"),
        ("source", {"fault": "exit", "fault.at": "poll", "streams": 2}, "The runner of connector"),
        ("sink", {"fault": "retry", "fault.at": "put"}, "trouble in put"),
        ("sink", {"fault": "retry", "fault.at": "flush"}, "trouble in flush"),
        ("sink", {"reject": "b"}, "the sink does not like it"),
        ("sink", {"hold.back": 1}, "TroubleSink holds records back"),
        ("sink", {"topics": "no-such-topic-here"}, "Topic no-such-topic-here does not exist"),
    ],
)
def test_whatever_is_left_undone_fails_the_run(job, broker, topic, kind, settings, cause):
    broker.produce(topic, ["a", "b"])
    sink = trouble_sink(job.folder / "copy", topic, settings)
    assert job.once(sink if kind == "sink" else trouble_source(topic, settings)) == UNFINISHED
    assert cause in job.log.partition("Did not finish")[2]
    assert committed(broker, sink["name"]) < 2


def test_a_failure_does_not_keep_the_other_connectors_from_their_work(patient_job, broker, topic):
    job = patient_job
    broker.produce(topic, ["a", "bad", "c"])
    missing = file_source(job.folder / "missing", topic)
    sink = trouble_sink(job.folder / "copy", topic, {"reject": "bad", "errors.tolerance": "all"})
    assert job.once(missing, sink) == UNFINISHED
    assert f'"{job.folder / "missing"}" does not exist' in job.log
    assert f"{sink['name']} has caught up: 2 record(s) moved, 1 skipped" in job.log
    assert read_lines(job.folder / "copy") == ["a", "c"]


def test_records_that_kafka_never_acknowledges_fail_the_run(job):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        servers = {"producer.override.bootstrap.servers": f"127.0.0.1:{mute.getsockname()[1]}"}
        job.settings["offset.flush.timeout.ms"] = 100
        assert job.once(file_source(job.write("lines", "a\n"), "topic", servers)) == UNFINISHED
    assert b"position" not in (job.folder / "offsets").read_bytes()


def test_offsets_that_cannot_be_stored_fail_the_run(job, broker, topic):
    folder, flag = job.folder / "store", job.write("flag", "")
    folder.mkdir()
    job.settings |= {"offset.storage.file.filename": folder / "offsets", "once.timeout.ms": 3000}
    outage = {"fault": "retry", "fault.at": "poll", "fault.while": flag, "trigger.idle.ms": 0}
    job.start_once(trouble_source(topic, outage)).wait_log("trouble in poll")
    for each in folder.iterdir():
        each.unlink()
    folder.rmdir()
    flag.unlink()
    assert job.wait_exit() == UNFINISHED
    assert "Could not commit offsets" in job.log.partition("Did not finish")[2]


def test_a_sink_that_runs_elsewhere_is_left_alone(job, broker, topic):
    broker.produce(topic, ["a"])
    sink = file_sink(job.folder / "copy", topic)
    member = broker.consumer({"group.id": f"connect-{sink['name']}"})
    member.subscribe([topic])
    wait_until(lambda: member.poll(0.1) or member.assignment(), "an assignment")
    status = job.once(sink)
    member.close()
    assert status == UNFINISHED
    assert "is running elsewhere" in job.log
    assert read_lines(job.folder / "copy") == []


def test_a_run_that_is_stopped_does_not_report_success(patient_job, broker, topic):
    patient_job.start_once(trouble_source(topic, {"trigger.idle.ms": NEVER}))
    broker.values(topic, 3)
    assert patient_job.stop() == 128 + signal.SIGTERM


@pytest.mark.parametrize("words", ["standalone --once worker", "distributed --once worker"])
def test_once_needs_standalone_mode_and_a_connector(words):
    said = culvert(*words.split(), status=1).err
    assert "--once" in said and "Usage:" in said


def test_offsets_in_memory_outlast_a_task_but_not_the_worker(new_worker, broker, topic):
    worker = new_worker({"offset.storage": "memory", "offset.storage.file.filename": None})
    source = file_source(worker.write("lines", "a\n"), topic)
    worker.start(source)
    wait_until(lambda: worker.offsets(source["name"]), "an offset")
    worker.call("POST", f"/connectors/{source['name']}/tasks/0/restart")
    worker.write("lines", "a\nb\n")
    assert broker.values(topic, 2) == [b"a", b"b"]
    worker.stop()

    worker.settings["offset.storage.file.filename"] = worker.folder / "offsets"
    assert worker.once(source) == 0
    assert broker.values(topic) == [b"a", b"b"] * 2
    assert not list(worker.folder.glob("*offsets*"))


@pytest.fixture(scope="module")
def idle_worker(new_module_worker):
    """Commits only because a run ends."""
    return new_module_worker(TROUBLE_PLUGINS | {"offset.flush.interval.ms": NEVER}).start()


def test_nothing_moves_between_runs(idle_worker, broker):
    worker, (hourly, steady) = idle_worker, (broker.create_topic() for _ in range(2))
    lines, every_hour = worker.write("hourly", "a\n"), {"trigger.interval.ms": str(NEVER)}
    copies = [worker.folder / unique() for _ in range(2)]
    source = worker.create(file_source(lines, hourly, every_hour))
    worker.create(file_source(lines, steady))
    broker.values(steady, 1)
    sink = file_sink(copies[0], steady, every_hour)
    worker.create(sink)
    worker.create(file_sink(copies[1], steady))
    wait_until(lambda: worker.offsets(source), "the source's commit")
    wait_equal(lambda: committed(broker, sink["name"]), 1)

    worker.write("hourly", "a\nb\n")
    assert wait_lines(copies[1], 2) == ["a", "b"]
    wait_equal(lambda: worker.progress(sink["name"])[0]["lag"], 1)
    assert read_lines(copies[0]) == ["a"]
    assert broker.values(hourly) == [b"a"]


def test_runs_repeat_and_commit_through_a_failed_flush(idle_worker, broker):
    worker, topic = idle_worker, broker.create_topic(partitions=3)
    lines, copy, flag = worker.write("often", ""), worker.folder / unique(), worker.folder / "flag"
    often = {"trigger.interval.ms": "150"}
    fault = {"fault": "retry", "fault.at": "flush", "fault.while": flag, "tasks.max": 2}
    sink = trouble_sink(copy, topic, often | fault)
    source = worker.create(file_source(lines, topic, often))
    worker.create(sink)
    sent = []
    for turn in range(4):
        if turn == 2:
            flag.touch()
        sent += [f"{turn}.{number}" for number in range(1000)]
        with lines.open("a") as writer:
            writer.write("".join(line + "\n" for line in sent[-999:]))
        broker.produce(topic, [Record(sent[-1000], partition=turn % 3)])
        if turn == 2:
            worker.wait_log("trouble in flush")
            flag.unlink()
        wait_equal(lambda: committed(broker, sink["name"]), len(sent))
        assert set(read_lines(copy)) == set(sent)
    position = lines.stat().st_size
    wait_equal(lambda: worker.offsets(source)[0]["offset"], {"position": position})
