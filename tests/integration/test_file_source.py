"""FileStreamSourceConnector."""

import gzip
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import file_source, wait_equal, wait_until


def append(path, content):
    with path.open("ab") as file:
        file.write(content)


def positions(worker, name):
    return [entry["offset"] for entry in worker.offsets(name)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "app.log"


@pytest.fixture
def follow(worker, path, topic):
    """follow(content, settings) writes the file and starts a source on it; gives its name."""
    names = []

    def start(content, settings=None):
        if content is not None:
            path.write_bytes(content)
        names.append(worker.create(file_source(path, topic, settings)))
        return names[-1]

    yield start
    for name in names:
        worker.remove(name)


def test_lines_after_a_full_batch_arrive(follow, broker, topic):
    follow(b"1\n2\n3\n4\n5\n", {"batch.size": 2})
    assert broker.values(topic, 5) == [b"1", b"2", b"3", b"4", b"5"]


def test_a_large_file_arrives_in_order(follow, broker, topic):
    lines = [b"%d " % number + b"x" * (number % 300) for number in range(20_000)]
    follow(b"\n".join(lines) + b"\n")
    assert broker.values(topic, len(lines)) == lines


def test_line_endings_and_a_byte_order_mark(follow, worker, broker, topic, path):
    follow(b"\xef\xbb\xbfa\r\n\nb\rc\nunfini")
    assert broker.values(topic, 4) == [b"a", b"", b"b", b"c"]
    worker.wait_log(f'the last line of "{path}" has no newline yet')
    append(path, b"shed\n")
    assert broker.values(topic, 5)[4:] == [b"unfinished"]


def test_a_restart_counts_bytes(new_worker, broker, topic, path):
    path.write_text("ééé\nb\n")
    source = file_source(path, topic)
    worker = new_worker().start(source)
    want = [{"partition": {"filename": str(path)}, "offset": {"position": 9}}]
    worker.wait_running(source["name"])
    wait_equal(lambda: worker.offsets(source["name"]), want)
    worker.stop()
    append(path, b"c\n")
    worker.start(source)
    assert broker.values(topic, 3) == ["ééé".encode(), b"b", b"c"]


@pytest.mark.parametrize(
    "line, cause",
    [
        pytest.param(lambda: b"x" * 2_000_000, "max.request.size", id="2 MB"),
        pytest.param(lambda: b"x" * ((64 << 20) + 1), "limit of 64 MiB", id="64 MiB"),
        pytest.param(lambda: b"caf\xe9", "not UTF-8", id="Latin-1"),
    ],
)
def test_a_bad_line_fails_the_task_or_is_skipped(follow, worker, broker, path, line, cause):
    strict = follow(b"a\n" + line() + b"\nb\n")
    assert cause in worker.wait_failed(strict)
    assert positions(worker, strict) in ([], [{"position": 2}])

    tolerant = broker.create_topic()
    name = follow(None, {"errors.tolerance": "all", "topic": tolerant})
    assert broker.values(tolerant, 2) == [b"a", b"b"]
    wait_equal(lambda: positions(worker, name), [{"position": path.stat().st_size}])
    wait_equal(lambda: worker.progress(name)[0]["skipped"], 1)
    path.unlink()


def test_a_missing_file_is_awaited(follow, worker, broker, topic, path):
    follow(None)
    worker.wait_log(f'"{path}" does not exist')
    path.write_text("a\n")
    assert broker.values(topic, 1) == [b"a"]


def test_a_folder_is_refused(follow, worker, path):
    path.mkdir()
    assert "is not a file" in worker.wait_failed(follow(None))


def test_rotation_finishes_the_old_file_first(follow, broker, topic, path):
    follow(b"old 1\n")
    broker.consume(topic, 1)
    rotated = path.rename(path.with_suffix(".1"))
    path.touch()
    append(rotated, b"old 2\n")
    broker.consume(topic, 2)
    append(rotated, b"old 3")
    append(path, b"new 1 is longer than the old file\nnew 2\n")
    want = [b"old 1", b"old 2", b"old 3", b"new 1 is longer than the old file", b"new 2"]
    assert broker.values(topic, 5) == want


def test_truncation_starts_again(follow, broker, topic, path):
    follow(b"before 1\nbefore 2\n")
    broker.consume(topic, 2)
    path.write_text("after\n")
    assert broker.values(topic, 3) == [b"before 1", b"before 2", b"after"]


@contextmanager
def paused(worker, name):
    worker.call("PUT", f"/connectors/{name}/pause")
    worker.wait_state(name, "PAUSED")
    yield
    worker.call("PUT", f"/connectors/{name}/resume")


@pytest.mark.parametrize("is_copy", [True, False])
def test_unread_lines_are_taken_from_a_copy_made_before_truncation(
    follow, worker, broker, topic, path, is_copy
):
    name = follow(b"read\n")
    broker.consume(topic, 1)
    with paused(worker, name):
        append(path, b"unread\n")
        Path(f"{path}.1").write_bytes(path.read_bytes() if is_copy else b"an older file\n")
        os.utime(f"{path}.1", (0, 0))
        path.write_text("new\n")
    want = [b"read", b"unread", b"new"] if is_copy else [b"read", b"new"]
    assert broker.values(topic, len(want)) == want


def test_a_task_that_waits_at_an_empty_file_reads_its_copies(follow, worker, broker, topic, path):
    path.touch()
    os.utime(path, (1, 1))
    name = follow(None)
    worker.wait_running(name)
    wait_until(
        lambda: any(
            file.path == str(path) for each in worker.runners() for file in each.open_files()
        ),
        "the open file",
    )
    with paused(worker, name):
        for time, (suffix, line) in enumerate({".2": "first", ".1": "second"}.items(), 2):
            Path(f"{path}{suffix}").write_text(line + "\n")
            os.utime(f"{path}{suffix}", (time, time))
        path.write_text("last\n")
    assert broker.values(topic, 3) == [b"first", b"second", b"last"]


def test_files_that_were_rotated_in_between_are_read(follow, worker, broker, topic, path):
    name = follow(b"first\n")
    broker.consume(topic, 1)
    # By age. Not to be read: an older file, copies of the first and the last, and an archive.
    beside = {".9": "old", ".3": None, ".7": "first", ".2": "second", "-20240131": "third"}
    beside |= {".8": "last", ".1.gz": "packed"}
    with paused(worker, name):
        path.rename(f"{path}.3")
        for time, (suffix, line) in enumerate(beside.items()):
            if line:
                Path(f"{path}{suffix}").write_text(line + "\n")
            os.utime(f"{path}{suffix}", (time, time))
        path.write_text("last\n")
    assert broker.values(topic, 4) == [b"first", b"second", b"third", b"last"]
    assert f'"{path}.1.gz" may hold lines that were not delivered' in worker.log


def test_a_neighbour_is_not_taken_for_a_rotated_file(new_worker, broker, topic, tmp_path):
    path = tmp_path / "worker"
    worker, source = new_worker(), file_source(path, topic)
    path.write_text("first\n")
    os.utime(path, (1, 1))
    assert worker.once(source) == 0
    path.rename(f"{path}.2")
    for time, (suffix, line) in enumerate({"-2": "foreign", ".1": "second"}.items(), 2):
        Path(f"{path}{suffix}").write_text(line + "\n")
        os.utime(f"{path}{suffix}", (time, time))
    path.write_text("last\n")
    assert worker.once(source) == 0
    assert broker.values(topic) == [b"first", b"second", b"last"]


def test_rotation_while_the_worker_is_down(new_worker, broker, topic, path):
    path.write_text("a\n")
    source = file_source(path, topic)
    worker = new_worker().start(source)
    broker.consume(topic, 1)
    worker.stop()
    append(path, b"b\n")
    path.rename(path.with_suffix(".1"))
    path.write_text("c\nd\n")
    worker.start(source)
    assert broker.values(topic, 4) == [b"a", b"b", b"c", b"d"]


def test_a_crash_between_the_notes_and_the_offsets_keeps_the_files_identity(
    new_worker, broker, topic, path
):
    worker, source = new_worker(), file_source(path, topic)
    path.write_text("a\n")
    assert worker.once(source) == 0
    offsets = (worker.folder / "offsets").read_bytes()
    append(path, b"b\n")
    assert worker.once(source) == 0
    (worker.folder / "offsets").write_bytes(offsets)
    path.write_text("x\ny\n")
    assert worker.once(source) == 0
    assert broker.values(topic) == [b"a", b"b", b"x", b"y"]


def packed(path):
    Path(f"{path}.gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()


@pytest.mark.parametrize("how", ["copytruncate", "delaycompress"])
def test_what_two_rotations_left_readable_is_read(new_worker, broker, topic, path, how):
    """Between two runs, and with nothing in the newest file yet."""
    worker, source = new_worker(), file_source(path, topic)
    first, second = Path(f"{path}.2"), Path(f"{path}.1")
    path.write_text("read\n")
    os.utime(path, (1, 1))
    assert worker.once(source) == 0
    first.write_text("read\nunread\n")
    os.utime(first, (2, 2))
    second.write_text("between\n")
    path.write_text("")
    if how == "delaycompress":
        packed(first)
    assert worker.once(source) == 0
    want = [b"read", b"unread", b"between"] if how == "copytruncate" else [b"read", b"between"]
    assert broker.values(topic) == want
    assert ("after byte 5 was not delivered" in worker.log) == (how == "delaycompress")
    path.write_text("new\n")
    assert worker.once(source) == 0
    assert broker.values(topic) == [*want, b"new"]


def test_offsets_are_checked_and_followed(follow, worker, broker, topic, path):
    name = follow(b"a\nb\n")
    broker.consume(topic, 2)
    worker.call("PUT", f"/connectors/{name}/stop")
    worker.wait_state(name, "STOPPED", 0)

    def alter(offset, key="filename"):
        body = {"offsets": [{"partition": {key: str(path)}, "offset": offset}]}
        return worker.patch(f"/connectors/{name}/offsets", body)

    for wrong in ({"position": -1}, {"position": "2"}, {"line": 1}):
        refusal = alter(wrong)
        assert refusal.status_code == 400 and "position" in refusal.json()["message"]
    assert alter({"position": 2}, "file").status_code == 400
    assert alter({"position": 2}).ok
    worker.call("PUT", f"/connectors/{name}/resume")
    assert broker.values(topic, 3) == [b"a", b"b", b"b"]


def test_a_named_pipe_outlasts_its_writers(follow, broker, topic, path):
    os.mkfifo(path)
    follow(None)
    for count, word in enumerate(("first", "second"), 1):
        subprocess.run(["tee", path], input=word, text=True, capture_output=True, timeout=90)
        broker.consume(topic, count)
    assert broker.values(topic) == [b"first", b"second"]


def test_standard_input(new_worker, broker, topic):
    source = file_source(None, topic)
    worker = new_worker().start(source, stdin=subprocess.PIPE, bufsize=0)
    worker.popen.stdin.write(b"a\nb")
    assert broker.values(topic, 1) == [b"a"]
    worker.popen.stdin.close()
    assert broker.values(topic, 2) == [b"a", b"b"]
    offsets = wait_until(lambda: worker.offsets(source["name"]))
    assert offsets == [{"partition": {"filename": None}, "offset": {"position": None}}]
    worker.stop()
