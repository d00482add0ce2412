"""FileStreamSinkConnector."""

import subprocess

import psutil
import pytest

from harness import Record, file_sink, read_lines, wait_equal, wait_lines


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.txt"


def test_lines_show_up_before_any_commit(new_worker, broker, topic, path):
    broker.produce(topic, ["é", "", None])
    new_worker({"offset.flush.interval.ms": 3_600_000}).start(file_sink(path, topic))
    assert wait_lines(path, 3) == ["é", "", "null"]


def test_an_unfinished_line_is_ended_first(worker, broker, topic, path):
    path.write_text("kept\ntor")
    broker.produce(topic, ["torn"])
    worker.create(file_sink(path, topic))
    assert wait_lines(path, 3) == ["kept", "tor", "torn"]


def test_a_deleted_file_is_made_again(worker, broker, topic, path):
    broker.produce(topic, ["a"])
    worker.create(file_sink(path, topic))
    wait_lines(path, 1)
    path.unlink()
    broker.produce(topic, ["b"])
    assert wait_lines(path, 1) == ["b"]


def test_a_missing_folder_is_named(worker, topic, path):
    trace = worker.wait_failed(worker.create(file_sink(path / "deeper", topic)))
    assert f"{path}/deeper" in trace and "existing folder" in trace


def test_tasks_and_connectors_share_a_pipe_line_by_line(new_worker, broker):
    """A pipe splits large writes, which a file does not."""
    topics = [broker.create_topic(partitions=2) for _ in range(2)]
    sinks = [file_sink(None, topic, {"tasks.max": 2}) for topic in topics]
    worker = new_worker().start(*sinks, stdout=subprocess.PIPE)
    for sink in sinks:
        worker.wait_running(sink["name"], 2)
    want = set()
    for topic in topics:
        records = [Record(f"{topic} {n} " + "x" * 1000, partition=n % 2) for n in range(2000)]
        broker.produce(topic, records)
        want |= {record.value for record in records}
    path = worker.folder / "piped.txt"
    with path.open("wb") as out, subprocess.Popen("cat", stdin=worker.popen.stdout, stdout=out):
        try:
            worker.wait_for(lambda: len(set(read_lines(path))) >= len(want), "every line")
        finally:
            worker.stop()
    assert set(read_lines(path)) == want


def test_nothing_is_committed_to_a_full_disk(new_worker, broker, topic):
    broker.produce(topic, ["a", "b"])
    sink = file_sink("/dev/full", topic)
    worker = new_worker().start(sink)
    worker.wait_log("No space left on device")
    worker.stop()
    assert broker.committed(f"connect-{sink['name']}") == {}


def test_a_failed_write_leaves_no_torn_line_and_is_repeated(new_worker, broker, topic, path):
    """A limit on the size of files stands in for a disk that fills up and is cleared."""
    sink = file_sink(path, topic)
    worker = new_worker().start(sink)
    broker.produce(topic, ["first"])
    wait_lines(path, 1)

    def limit(size):
        for process in worker.children():
            if str(path) in [file.path for file in process.open_files()]:
                process.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))

    limit(250_000)
    lines = [f"{number} " + "x" * 997 for number in range(400)]
    broker.produce(topic, lines)
    worker.wait_log("File too large")
    worker.wait_for(lambda: path.read_text().endswith("\n"), "the torn line to go")
    group = f"connect-{sink['name']}"
    assert broker.committed(group).get((topic, 0), 0) <= len(read_lines(path)) < 401

    limit(psutil.RLIM_INFINITY)
    wait_equal(lambda: broker.committed(group), {(topic, 0): 401})
    assert read_lines(path) == ["first", *lines]
