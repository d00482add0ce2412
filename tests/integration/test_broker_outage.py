"""A pipeline from a source through Kafka to a file, across the loss of its broker."""

from harness import file_sink, read_lines, wait_equal, wait_until
from harness.trouble import TROUBLE_PLUGINS, numbers, task_state, trouble_source

COUNT = 30_000


def test_nothing_is_lost_or_committed_while_the_broker_is_down(new_broker, new_worker, tmp_path):
    broker = new_broker()
    topic, out = broker.create_topic(), tmp_path / "out.txt"
    source = trouble_source(topic, {"count": COUNT, "per.poll": 10, "pause.ms": 2, "padding": 100})
    sink = file_sink(out, topic, {"consumer.override.session.timeout.ms": "6000"})
    worker = new_worker(TROUBLE_PLUGINS, broker=broker).start(source, sink)
    # This one is stopped during the outage, so it has to give up on what it has polled.
    other_topic = broker.create_topic()
    endless = trouble_source(other_topic, {"count": 10**9, "per.poll": 10, "pause.ms": 2})
    other = new_worker(TROUBLE_PLUGINS, broker=broker).start(
        endless, file_sink(tmp_path / "o", other_topic)
    )
    wait_until(lambda: read_lines(out) and read_lines(tmp_path / "o"), "records to flow")

    broker.process.kill()
    for name in (source["name"], sink["name"]):
        error = wait_until(lambda name=name: worker.progress(name)[0]["last_error"], "the outage")
        assert error["message"] and task_state(worker, name) == "RUNNING"
    assert other.stop() == 143
    assert "will be sent again" in other.log
    stalled_at = sum(o["offset"]["position"] for o in worker.offsets(source["name"]))

    broker.start()
    wait_equal(lambda: worker.offsets(source["name"])[0]["offset"], {"position": COUNT})
    assert stalled_at < COUNT
    assert numbers(broker.values(topic, COUNT)) == [*range(COUNT)]
    wait_equal(lambda: len(set(read_lines(out))), COUNT)
    assert len(worker.log.splitlines()) < 60

    delivered = len(broker.values(other_topic))
    other.start(endless | {"count": str(delivered + 10)})
    wait_until(lambda: len(set(broker.values(other_topic))) == delivered + 10, "the rest")
