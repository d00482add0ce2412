"""Three workers under steady input, while everything in turn is killed or frozen.

A file goes to a topic, from there to a second topic, and from there to a file.
"""

import signal

import pytest

from harness import STRING_CONVERTER, file_sink, file_source, read_lines, wait_equal
from harness.cluster import EXACTLY_ONCE
from harness.feed import Feed
from harness.process import send

SESSION = {"session.timeout.ms": 3000, "task.restart.backoff.ms": 100}


@pytest.fixture(scope="module")
def kafka(new_module_broker):
    return new_module_broker({"group.min.session.timeout.ms": 1000})


def first_appearances(lines):
    return list(dict.fromkeys(lines))


@pytest.mark.parametrize("exactly_once", [False, True], ids=["at-least-once", "exactly-once"])
def test_nothing_is_lost(new_cluster, kafka, tmp_path, exactly_once):
    cluster = new_cluster(SESSION | (EXACTLY_ONCE if exactly_once else {}), kafka)
    cluster.grow(3)
    first, second, out = kafka.create_topic(), kafka.create_topic(), tmp_path / "out.txt"
    copy = {
        "connector.class": "culvert.TopicSource",
        "source.topics": first,
        "source.key.converter": STRING_CONVERTER,
        "source.value.converter": STRING_CONVERTER,
        "source.consumer.isolation.level": "read_committed",
        "topic": second,
    }
    sink = file_sink(out, second, {"consumer.override.isolation.level": "read_committed"})

    with Feed(tmp_path / "in.txt") as feed:
        names = [cluster.members[0].create(c) for c in (file_source(feed.path, first), copy, sink)]

        def settle():
            feed.wait_through(out)
            return [cluster.wait_placed(name)[1] for name in names]

        def replace(victim):
            victim.kill()
            settle()
            victim.start()

        settle()
        replace(cluster.leader())
        replace(next(owner for owner in settle() if not owner.leads()))

        for number in range(len(names)):
            send(settle()[number].runners(), signal.SIGKILL)

        # The whole worker freezes, runners too, and wakes after others have taken its work.
        frozen = settle()[0]
        family = frozen.family()
        send(family, signal.SIGSTOP)
        try:
            cluster.wait_placed(names[0], on=[m for m in cluster.running if m is not frozen])
            feed.wait_through(out)
        finally:
            send(family, signal.SIGCONT)
        frozen.wait_for(frozen.healthy, "the frozen worker's return")
        settle()

        runners = [child for member in cluster.running for child in member.runners()]
        if exactly_once:
            send(runners, signal.SIGSTOP)
            kafka.finish_commits()
        kafka.process.kill()
        send(runners, signal.SIGCONT)
        for member in cluster.running:
            wait_equal(member.runners, [])
            assert not member.healthy()
        kafka.start()
        settle()

    wait_equal(lambda: first_appearances(read_lines(out)), feed.lines)
    for topic in (first, second):
        lines = [value.decode() for value in kafka.values(topic)]
        assert (lines if exactly_once else first_appearances(lines)) == feed.lines
