"""A source commits only what Kafka has, and loses nothing through kills and outages."""

import pytest

from harness import file_source, read_lines, wait_equal, wait_until
from harness.trouble import QUICK_RESTARTS, TROUBLE_PLUGINS, numbers, task_state, trouble_source

SETTINGS = TROUBLE_PLUGINS | QUICK_RESTARTS
ENDLESS = {"count": 10**9, "per.poll": 20, "pause.ms": 2}


@pytest.fixture(scope="module")
def worker(new_module_worker):
    return new_module_worker(SETTINGS).start()


def position(worker, name):
    offsets = worker.offsets(name)
    return offsets[0]["offset"]["position"] if offsets else 0


def wait_beyond(worker, name, start, more=200):
    worker.wait_for(lambda: position(worker, name) > start + more, "more commits")


def assert_no_gap(sent, at_least):
    """Records may come again after a kill, but none is ever skipped."""
    reached = 0
    for number in sent:
        assert number <= reached
        reached = max(reached, number + 1)
    assert reached >= at_least


def test_acks_come_in_order_and_before_commits(worker, broker, topic, tmp_path):
    journal = tmp_path / "journal"
    name = worker.create(trouble_source(topic, {"journal": journal}))
    wait_until(lambda: "committed 3" in read_lines(journal), "the commit")
    worker.remove(name)
    want = ["acked 0 at 0", "acked 1 at 1", "acked 2 at 2", "committed 3", "stop"]
    wait_equal(lambda: read_lines(journal), want)


def test_filtered_records_are_acknowledged_but_move_no_offset(worker, topic, tmp_path):
    journal = tmp_path / "journal"
    drop = {"transforms": "f", "transforms.f.type": "Filter", "journal": journal}
    name = worker.create(trouble_source(topic, drop))
    wait_equal(lambda: read_lines(journal), [f"acked {n} at -1" for n in range(3)])
    worker.call("PUT", f"/connectors/{name}/stop")
    assert worker.offsets(name) == []


def test_each_source_partition_keeps_its_last_offset(worker, topic):
    name = worker.create(trouble_source(topic, {"count": 5000, "streams": 200}))

    def stored():
        return {o["partition"]["stream"]: o["offset"]["last"] for o in worker.offsets(name)}

    wait_equal(stored, {stream: 4800 + stream for stream in range(200)})


def test_tasks_follow_tasks_max(worker, broker, topic):
    name = worker.create(trouble_source(topic, {"tasks.max": 3}))
    broker.values(topic, 9)
    worker.call("PATCH", f"/connectors/{name}/config", {"tasks.max": "2", "count": "5"})
    worker.wait_running(name, tasks=2)
    values = broker.values(topic, 13)
    assert [numbers(values, task) for task in range(3)] == [[*range(5)], [*range(5)], [*range(3)]]


def test_pause_stop_and_restart_repeat_nothing(worker, broker, topic):
    name = worker.create(trouble_source(topic, ENDLESS))
    for halt, state, tasks in [("pause", "PAUSED", 1), ("stop", "STOPPED", 0)]:
        wait_beyond(worker, name, position(worker, name))
        worker.call("PUT", f"/connectors/{name}/{halt}")
        worker.wait_state(name, state, tasks)
        wait_until(lambda: len(broker.values(topic)) == position(worker, name), "a full commit")
        worker.call("PUT", f"/connectors/{name}/resume")
    worker.wait_running(name)
    worker.call("POST", f"/connectors/{name}/restart?includeTasks=true")
    wait_beyond(worker, name, position(worker, name))
    worker.call("PUT", f"/connectors/{name}/stop")
    wait_until(lambda: numbers(broker.values(topic)) == [*range(position(worker, name))], "order")


def test_a_clean_stop_commits_everything(new_worker, broker, topic):
    worker, config = (
        new_worker(SETTINGS | {"offset.flush.interval.ms": 600_000}),
        trouble_source(topic, ENDLESS),
    )
    for _ in range(3):
        before = len(broker.values(topic))
        worker.start(config)
        worker.wait_for(
            lambda: sum(t["records"] for t in worker.progress(config["name"])), "records"
        )
        assert worker.stop() == 143
        assert len(broker.values(topic)) > before
    sent = numbers(broker.values(topic))
    assert sent == [*range(len(sent))]


def test_kill_9_loses_nothing(new_worker, broker, topic):
    config = trouble_source(topic, ENDLESS)
    worker, name = new_worker(SETTINGS).start(config), config["name"]
    for victim in ["supervisor", "runner", "supervisor", "runner"]:
        wait_beyond(worker, name, position(worker, name))
        if victim == "runner":
            next(child for child in worker.children() if child.name() == "culvert-runner").kill()
        else:
            worker.kill()
            worker.start(config)
    wait_beyond(worker, name, position(worker, name))
    reached = position(worker, name)
    worker.stop()
    assert_no_gap(numbers(broker.values(topic)), reached)


def test_batches_are_split_to_fit_a_small_topic(worker, broker):
    topic = broker.create_topic(settings={"max.message.bytes": "20000"})
    name = worker.create(trouble_source(topic, {"count": 3000, "padding": 500}))
    assert numbers(broker.values(topic, 3000)) == [*range(3000)]
    assert task_state(worker, name) == "RUNNING"


@pytest.mark.parametrize("tolerance", ["none", "all"])
def test_one_record_that_the_broker_refuses_is_singled_out(worker, broker, tmp_path, tolerance):
    topic = broker.create_topic(settings={"max.message.bytes": "20000"})
    before, after = [f"a{n}" for n in range(50)], [f"b{n}" for n in range(50)]
    path = tmp_path / "in.txt"
    path.write_text("".join(f"{line}\n" for line in [*before, "x" * 30000, *after]))
    name = worker.create(file_source(path, topic, {"errors.tolerance": tolerance}))
    if tolerance == "none":
        assert "max.message.bytes" in worker.wait_failed(name)
        assert position(worker, name) <= sum(len(line) + 1 for line in before)
    else:
        wait_equal(lambda: position(worker, name), path.stat().st_size)
        wait_equal(
            lambda: [worker.progress(name)[0][key] for key in ("records", "skipped")], [100, 1]
        )
    want = before + after if tolerance == "all" else before
    assert [value.decode() for value in broker.values(topic, len(want))] == want


def test_an_invalid_topic_fails_the_task_whatever_the_tolerance(worker):
    name = worker.create(trouble_source("no/such", {"errors.tolerance": "all"}))
    assert '"no/such" is not a valid topic name' in worker.wait_failed(name)
    assert worker.offsets(name) == []


def test_an_outage_in_poll_is_waited_out(worker, topic):
    name = worker.create(trouble_source(topic, {"fault": "retry", "fault.at": "poll"}))
    error = wait_until(lambda: worker.progress(name)[0]["last_error"], "the error")
    assert error["message"] == "trouble in poll" and task_state(worker, name) == "RUNNING"
    wait_equal(lambda: position(worker, name), 3)


def test_offsets_that_cannot_be_stored_are_tried_again(new_worker, broker, topic, tmp_path):
    (tmp_path / "state").mkdir()
    worker = new_worker(
        SETTINGS | {"offset.storage.file.filename": tmp_path / "state/offsets"}
    ).start()
    (tmp_path / "state").rename(tmp_path / "away")
    journal = tmp_path / "journal"
    name = worker.create(trouble_source(topic, {"journal": journal}))
    worker.wait_log("Could not commit offsets")
    assert "committed 3" not in read_lines(journal) and worker.offsets(name) == []
    (tmp_path / "away").rename(tmp_path / "state")
    wait_until(lambda: "committed 3" in read_lines(journal), "the commit")
