"""culvert tap, top, dlq list and dlq replay."""

import os
import pty
import select
import signal
import subprocess
import termios
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import (
    CULVERT,
    JSON_CONVERTER,
    Record,
    file_sink,
    file_source,
    wait_equal,
    wait_lines,
    wait_until,
    write_properties,
)
from harness.cli import HOSTILE, client_of, culvert, environment
from harness.trouble import TROUBLE_PLUGINS, trouble_source
from harness.web import WebServer
from test_dead_letters import Sink

JSON = {"value.converter": JSON_CONVERTER, "value.converter.schemas.enable": "false"}
CAUSES = JSON | {"errors.deadletterqueue.context.headers.enable": "true"}


@pytest.fixture(scope="module")
def worker(new_module_worker):
    return new_module_worker(TROUBLE_PLUGINS).start()


@pytest.fixture
def cli(worker):
    yield client_of(worker)
    for name in worker.call("GET", "/connectors"):
        worker.remove(name)


@pytest.fixture
def sink(worker, broker, topic, tmp_path):
    """Stopped, with an empty queue."""
    return Sink(worker, broker, tmp_path / "out", topic, partitions=2)


def test_tap_shows_the_stages_of_live_records(cli, worker, broker, topic, tmp_path):
    mask = {
        "transforms": "m",
        "transforms.m.type": "MaskField$Value",
        "transforms.m.fields": "card",
    }
    name = worker.create(
        file_sink(tmp_path / "out", topic, JSON | mask | {"errors.tolerance": "all"})
    )
    worker.wait_running(name)
    assert "read no record in 1 s" in cli("tap", name, "--wait", 1, status=4).err
    assert "transforms.m" in cli("tap", name, "--stage", "mask", status=3).err

    worker.call("PUT", "/admin/loggers/culvert.runner", {"level": "DEBUG"})
    with ThreadPoolExecutor() as pool:
        taps = []
        for words in ([], ["--json", "--stage", "transforms.m", "--task", 0]):
            taps.append(pool.submit(cli, "tap", name, "-n", 2, "--wait", 60, *words))
            wait_equal(lambda: worker.log.count("A tap is open"), len(taps))
        broker.produce(topic, ['{"card":"4111"}', Record("\u202e", headers=[(HOSTILE, "v")])])
        shown, listed = (each.result() for each in taps)
    assert shown.rows[0] == [f"Task 0, from {topic}:0 at offset 0"]
    assert shown.rows[4] == ["transforms.m", "value", '{"card":""}']
    assert shown.rows[-1][:2] == ["decoded", "rejected"]
    assert [len(each["stages"]) for each in listed.json_lines] == [1, 0]


def test_top_gives_rates_and_errors(cli, worker, broker, topic, tmp_path):
    endless = {"name": "busy", "count": 10**9, "per.poll": 10, "pause.ms": 20}
    worker.create(trouble_source(broker.create_topic(), endless))
    broker.produce(topic, ["1", "oops"])
    worker.create(
        file_sink(tmp_path / "out", topic, JSON | {"name": "a", "errors.tolerance": "all"})
    )
    worker.wait_running("busy")
    wait_until(
        lambda: (
            [t["skipped"] for t in worker.progress("a")] == [1]
            and worker.progress("busy")[0]["records"]
        )
    )
    first, second = cli("top", "--json", "--interval", 1, "-n", 2, "--sort", "rate").json_lines
    busy, idle = second
    assert (busy["name"], idle["name"]) == ("busy", "a")
    # A rate covers at least the interval.
    assert 0 < busy["rate"] <= busy["records"] - first[0]["records"]
    assert (idle["rate"], idle["records"], idle["skipped"], idle["lag"]) == (0, 1, 1, 0)
    assert busy["cpu"] >= 0
    assert busy["memory"] > 100_000
    table = cli("top", "a", "--interval", 1)
    assert [row[:7] for row in table.rows[1:3]] == [["a", "RUNNING", "1", "0", "1", "0", "1"], [""]]
    assert table.rows[3][0].startswith("a, ")
    assert "Could not decode" in table.rows[3][0]
    assert "Did you mean busy?" in cli("top", "bussy", status=5).err


def test_top_names_bytes_and_gives_no_lag_for_a_failed_sink(cli, worker, broker, topic, tmp_path):
    (tmp_path / "in").write_text("oops\n")
    worker.create(file_source(tmp_path / "in", topic, {"name": "file"}))
    worker.create(file_sink(tmp_path / "out", topic, JSON | {"name": "sink"}))
    worker.wait_failed("sink")
    wait_equal(lambda: [t["lag"] for t in worker.progress("file")], [0])
    table = cli("top", "file", "sink", "--interval", 1)
    assert [row[5] for row in table.rows[1:3]] == ["0 B", "-"]


def test_top_sorts_lags_in_records_above_those_in_bytes():
    lags = {"a": (0, "records"), "b": (9000, "bytes"), "c": (5, "records"), "d": (None, None)}
    lags |= {"e": (70, "records"), "f": (20, "bytes")}
    connectors = {
        name: {"tasks": [{"state": "RUNNING", "lag": lag, "lag_unit": unit}]}
        for name, (lag, unit) in lags.items()
    }
    server = WebServer().start()  # Real lags would not stand still.
    server.intercept = lambda request: (200, {"connectors": connectors})
    try:
        rows = client_of(server)("top", "--json", "--interval", 1, "--sort", "lag").json
    finally:
        server.stop()
    assert "".join(row["name"] for row in rows) == "ecbfad"


@pytest.mark.parametrize("ending", ["q", "signal"])
def test_top_gives_the_terminal_back(cli, worker, sink, ending):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (10, 100))
    before, seen = termios.tcgetattr(theirs), bytearray()

    def shows(text):
        while select.select([ours], [], [], 0)[0]:
            seen.extend(os.read(ours, 65536))
        return text in seen

    command, env = [CULVERT, "top", "--url", worker.url], environment({"TERM": "xterm"})
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, env=env) as top:
        try:
            wait_until(lambda: shows(sink.name.encode()))
            assert termios.tcgetattr(theirs) != before
            if ending == "q":
                os.write(ours, b"q")
            else:
                top.send_signal(signal.SIGINT)
            assert top.wait(30) == (0 if ending == "q" else -signal.SIGINT)
        finally:
            top.kill()
    wait_until(lambda: shows(b"\x1b[?25h\x1b[?1049l"))
    assert termios.tcgetattr(theirs) == before
    os.close(ours)
    os.close(theirs)


def test_letters_are_read_tried_on_a_fix_and_replayed(cli, worker, broker, topic, tmp_path):
    out, bad = tmp_path / "out", [Record("one", "k", [("h", HOSTILE)]), Record(HOSTILE)]
    broker.produce(topic, ['"good"', *bad])
    sink = Sink(worker, broker, out, topic, CAUSES, runs=True)
    wait_equal(lambda: cli("dlq", "list").rows[1], [sink.name, sink.queue, "2"])
    shown = cli("dlq", "list", sink.name).rows
    assert shown[0] == [f"Letter 0:0, from {topic}:0 at offset 1"]
    assert shown[1] == ["cause", "VALUE_CONVERTER: invalid JSON at byte 0: expected a value"]
    assert shown[2:4] == [["key", "k"], ["value", "one"]]
    assert shown[-1] == ["2 letters waiting."]

    config = worker.call("GET", f"/connectors/{sink.name}/config")
    fixed = write_properties(
        tmp_path / "fixed", config | dict.fromkeys(JSON) | {"value.converter": "String"}
    )
    trial = ("try", fixed, "--format", "records", "--json")
    tried = culvert(*trial, stdin=cli("dlq", "list", sink.name, "--json").out).json_lines
    assert [(each["fate"], each["origin"]["offset"]) for each in tried] == [
        ("passed", 1),
        ("passed", 2),
    ]
    cut = cli("dlq", "list", sink.name, "--json", "--bytes", 2).out
    assert "--bytes" in culvert(*trial, stdin=cut, status=3).err

    cli("apply", fixed)
    assert (
        cli("dlq", "replay", sink.name, "--dry-run").out == f"Would replay 2 letters to {topic}.\n"
    )
    assert cli("dlq", "replay", sink.name).out == f"Replayed 2 letters to {topic}.\n"
    assert wait_lines(out, 3) == ["good", "one", HOSTILE]
    records = [(each.key, each.value, each.headers) for each in broker.consume(topic)]
    assert records[3:] == records[1:3]
    assert "No letter is waiting" in cli("dlq", "replay", sink.name).out
    assert cli("dlq", "list", sink.name, "--all").out.count(", replayed\n") == 2


def test_a_long_queue_is_replayed_whole_and_once(cli, sink):
    values = [str(number) for number in range(11_000)]
    sink.fill([sink.letter(value, partition=int(value) % 2) for value in values])
    page = cli("dlq", "list", sink.name, "--json", "-n", 2500)
    assert [each["value"]["data"] for each in page.json_lines] == values[:5000:2]
    assert "--count" in page.err
    done = cli("dlq", "replay", sink.name, "--json").json
    assert done == {"replayed": 11_000, "topics": {sink.topic: 11_000}, "dry_run": False}
    assert sink.replayed() == values[::2] + values[1::2]


def test_letters_are_chosen_by_their_places(cli, sink):
    sink.fill([sink.letter(value, partition=0) for value in "abcdef"])
    assert "when its tasks are running" in cli("dlq", "replay", sink.name, "0:0", "0:2-3").out
    assert sink.replayed() == ["a", "c", "d"]
    waiting = cli("dlq", "list", sink.name, "0:2-", "--json").json_lines
    assert [each["offset"] for each in waiting] == [4, 5]
    cli("dlq", "replay", sink.name, "0:0", "--again")
    assert sink.replayed() == ["a", "c", "d", "a"]
    assert "no partition 9" in cli("dlq", "replay", sink.name, "9:0", status=3).err


def test_a_list_says_why_it_has_fewer_letters_than_the_count(cli, sink):
    sink.fill([sink.letter("a", owner="other"), sink.letter("b")])
    assert cli("dlq", "list").rows[1][2] == "2"
    listed = cli("dlq", "list", sink.name)
    assert listed.rows[-1] == ["1 letter waiting."]
    assert "Passed over 1 letter of other connectors" in listed.err


def test_a_replay_that_stops_loses_and_repeats_nothing(cli, sink):
    sink.fill([sink.letter("a"), Record("b", partition=0), sink.letter("c")])
    said = cli("dlq", "replay", sink.name, status=3).err
    assert "after replaying 1 letter" in said
    assert "--topic" in said
    assert sink.replayed() == ["a"]
    cli("dlq", "replay", sink.name, "--topic", sink.topic)
    assert sink.replayed() == ["a", "b", "c"]


def test_a_compacted_topic_takes_consent(cli, worker, broker, tmp_path):
    topic = broker.create_topic(settings={"cleanup.policy": "compact"})
    sink = Sink(worker, broker, tmp_path / "out", topic)
    sink.fill([sink.letter("a", key="k")])
    assert "--allow-compacted" in cli("dlq", "replay", sink.name, status=3).err
    assert sink.replayed() == []
    cli("dlq", "replay", sink.name, "--allow-compacted")
    assert sink.replayed() == ["a"]
