"""A sink commits only what its plugin has flushed, through retries, rebalances and kills."""

import pytest

from harness import Record, file_sink, read_lines, unique, wait_equal, wait_lines, wait_until
from harness.pipelines import committed
from harness.trouble import QUICK_RESTARTS, TROUBLE_PLUGINS, task_state, trouble_sink

# A killed consumer holds its partitions until its session ends.
SETTINGS = (
    TROUBLE_PLUGINS
    | QUICK_RESTARTS
    | {"consumer.session.timeout.ms": 6000, "consumer.heartbeat.interval.ms": 300}
)
SELDOM = {"offset.flush.interval.ms": 600_000}


@pytest.fixture(scope="module")
def worker(new_module_worker):
    return new_module_worker(SETTINGS).start()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.txt"


def lines(start, end):
    return [str(number) for number in range(start, end)]


def records(worker, name):
    return sum(task["records"] for task in worker.progress(name))


def test_a_clean_stop_flushes_closes_commits_and_stops(new_worker, broker, topic, out, tmp_path):
    broker.produce(topic, lines(0, 5))
    config = trouble_sink(out, topic, {"journal": tmp_path / "journal"})
    worker, name = new_worker(SETTINGS | SELDOM).start(config), config["name"]
    wait_equal(lambda: records(worker, name), 5)
    assert committed(broker, name) == 0
    worker.stop()
    assert read_lines(tmp_path / "journal") == ["open 1", "flush", "close 1", "stop"]
    assert read_lines(out) == lines(0, 5) and committed(broker, name) == 5


def test_kill_9_loses_nothing_that_was_not_flushed(new_worker, broker, topic, out):
    broker.produce(topic, lines(0, 1000))
    config = trouble_sink(out, topic)
    worker = new_worker(SETTINGS | SELDOM).start(config)
    wait_equal(lambda: records(worker, config["name"]), 1000)
    worker.kill()
    worker.settings["offset.flush.interval.ms"] = 200
    worker.start(config)
    assert wait_lines(out, 1000) == lines(0, 1000)


@pytest.mark.parametrize("at", ["put", "flush"])
def test_an_outage_commits_and_skips_nothing(worker, broker, topic, out, tmp_path, at):
    flag, journal, letters = tmp_path / "flag", tmp_path / "journal", broker.create_topic()
    settings = {
        "fault": "retry",
        "fault.at": at,
        "fault.while": flag,
        "journal": journal,
        "errors.tolerance": "all",
        "errors.deadletterqueue.topic.name": letters,
        "errors.retry.delay.max.ms": 100,
    }
    broker.produce(topic, lines(0, 10))
    name = worker.create(trouble_sink(out, topic, settings))
    wait_equal(lambda: committed(broker, name), 10)
    flag.touch()
    broker.produce(topic, lines(10, 2000))
    wait_until(lambda: read_lines(journal).count("fault") >= 3, "a few tries")
    assert committed(broker, name) == 10 and task_state(worker, name) == "RUNNING"
    assert worker.progress(name)[0]["last_error"]["message"] == f"trouble in {at}"
    if at == "put":
        wait_equal(lambda: worker.progress(name)[0]["lag"], 1990)

    flag.unlink()
    wait_equal(lambda: committed(broker, name), 2000)
    assert read_lines(out) == lines(0, 2000) and broker.values(letters) == []


@pytest.mark.parametrize("at", ["put", "flush"])
def test_a_failure_is_never_tolerated(worker, broker, topic, out, at):
    broker.produce(topic, lines(0, 3))
    name = worker.create(
        trouble_sink(out, topic, {"fault": "fatal", "fault.at": at, "errors.tolerance": "all"})
    )
    assert worker.wait_failed(name) == f"trouble in {at}"
    assert committed(broker, name) == 0


def test_a_plugin_can_seek_and_commit_less(worker, broker, topic, out):
    broker.produce(topic, lines(0, 10))
    name = worker.create(trouble_sink(out, topic, {"seek": 4, "hold.back": 2}))
    assert wait_lines(out, 6) == lines(4, 10)
    wait_equal(lambda: committed(broker, name), 8)


def test_filtered_records_are_committed(worker, broker, topic, out):
    broker.produce(topic, lines(0, 4))
    name = worker.create(
        trouble_sink(out, topic, {"transforms": "f", "transforms.f.type": "Filter"})
    )
    wait_equal(lambda: committed(broker, name), 4)
    assert read_lines(out) == []


@pytest.mark.parametrize("assignor", ["RangeAssignor", "CooperativeStickyAssignor"])
def test_rebalances_lose_nothing(worker, broker, out, tmp_path, assignor):
    """Two connectors share a group, so each one's coming and going moves partitions."""
    topic, group, journal = broker.create_topic(partitions=4), unique("group"), tmp_path / "journal"
    flag = tmp_path / "flag"
    shared = {
        "consumer.override.group.id": group,
        "journal": journal,
        "consumer.override.partition.assignment.strategy": (
            f"org.apache.kafka.clients.consumer.{assignor}"
        ),
    }

    def send(start, end):
        broker.produce(topic, [Record(line, partition=int(line) % 4) for line in lines(start, end)])

    holding = {
        "fault": "retry",
        "fault.at": "put",
        "fault.while": flag,
        "errors.retry.delay.max.ms": 100,
    }
    first = worker.create(trouble_sink(out, topic, shared | holding))
    send(0, 400)
    wait_lines(out, 400)
    flag.touch()
    send(400, 800)
    wait_until(lambda: "fault" in read_lines(journal), "a held batch")
    second = worker.create(trouble_sink(out, topic, shared))
    wait_lines(out, 600)
    flag.unlink()
    send(800, 1200)
    worker.remove(second)
    send(1200, 1600)
    wait_equal(lambda: sum(broker.committed(group).values()), 1600)
    assert set(read_lines(out)) == set(lines(0, 1600))
    worker.remove(first)


def test_tasks_share_partitions(worker, broker, out):
    topic = broker.create_topic(partitions=3)
    name = worker.create(file_sink(out, topic, {"tasks.max": "3"}))
    worker.wait_running(name, tasks=3)
    sent = []

    def all_busy():
        batch = lines(len(sent), len(sent) + 3)
        broker.produce(topic, [Record(line, partition=int(line) % 3) for line in batch])
        sent.extend(batch)
        return all(task["records"] for task in worker.progress(name))

    wait_until(all_busy, "work for each task")
    wait_equal(lambda: sorted(read_lines(out), key=int), sent)


def test_pause_commits_and_resume_repeats_nothing(worker, broker, topic, out):
    broker.produce(topic, lines(0, 3))
    name = worker.create(file_sink(out, topic))
    wait_lines(out, 3)
    worker.call("PUT", f"/connectors/{name}/pause")
    worker.wait_state(name, "PAUSED")
    broker.produce(topic, lines(3, 8))
    wait_equal(lambda: worker.progress(name)[0]["lag"], 5)
    assert read_lines(out) == lines(0, 3) and committed(broker, name) == 3
    worker.call("PUT", f"/connectors/{name}/resume")
    assert wait_lines(out, 8) == lines(0, 8)
    wait_equal(lambda: worker.progress(name)[0]["lag"], 0)


def test_topics_regex_is_javas_and_finds_new_topics(worker, broker, out):
    stem = unique("regex")
    for suffix in ["-1", "-1-old", "-x"]:
        broker.produce(broker.create_topic(stem + suffix), [suffix])
    config = file_sink(out, None, {"topics.regex": rf"\Q{stem}\E-\d+"})
    del config["topics"]
    name = worker.create(config | {"consumer.override.metadata.max.age.ms": "200"})
    wait_lines(out, 1)
    broker.produce(broker.create_topic(stem + "-22"), ["-22"])
    assert wait_lines(out, 2) == ["-1", "-22"]
    wait_equal(
        lambda: worker.call("GET", f"/connectors/{name}/topics")[name]["topics"],
        [stem + "-1", stem + "-22"],
    )


def test_a_topic_that_is_created_later_is_found(worker, broker, out):
    topic = unique("later")
    worker.create(file_sink(out, topic, {"consumer.override.allow.auto.create.topics": "false"}))
    worker.wait_log(f"Waiting for a topic to be created: Subscribed topic not available: {topic}")
    broker.produce(broker.create_topic(topic), ["at last"])
    assert wait_lines(out, 1) == ["at last"]


def test_a_topic_that_was_made_again_unseen_is_read_from_its_start(new_worker, broker, topic):
    """The new one is longer, so that the old offset is not out of range."""
    worker = new_worker({"consumer.metadata.max.age.ms": 1000}).start()
    out = worker.folder / "out"
    worker.create(file_sink(out, topic))
    broker.produce(topic, ["old"])
    wait_lines(out, 1)
    broker.produce(topic, ["older"])
    wait_lines(out, 2)
    runners = worker.children()
    for runner in runners:
        runner.suspend()
    broker.produce(broker.recreate_topic(topic), ["a", "b", "c"])
    for runner in runners:
        runner.resume()
    wait_equal(lambda: set(read_lines(out)), {"old", "older", "a", "b", "c"})
