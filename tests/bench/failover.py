"""Times a cluster of Culvert workers and one of Java workers, with equal settings."""

import signal
import sys
import time
from contextlib import ExitStack, closing
from statistics import median

from harness import file_sink, file_source, read_lines, unique, wait_until
from harness.cluster import Cluster
from harness.feed import Feed
from meter import memory_mb
from report import CONTESTANTS, markdown_table
from track import JAVA_ENVIRONMENT, SETTLE_S, open_track, parse_rounds

SESSION_S, HEARTBEAT_S = 6, 1
TIMING = {"session.timeout.ms": SESSION_S * 1000, "heartbeat.interval.ms": HEARTBEAT_S * 1000}
SETTINGS = TIMING | {f"consumer.{key}": value for key, value in TIMING.items()}
SETTINGS |= {"scheduled.rebalance.max.delay.ms": 0, "offset.flush.interval.ms": 500}
WORKERS = PAIRS = 3
MANY, SOME = 200, 50
PATIENCE_S = 600

# By title: who goes, how, and the seconds within which records should flow again.
DEPARTURES = {
    "Clean stop of a follower": (False, signal.SIGTERM, HEARTBEAT_S + 1),
    "Clean stop of the leader": (True, signal.SIGTERM, HEARTBEAT_S + 1),
    "kill -9 of a follower": (False, signal.SIGKILL, SESSION_S + HEARTBEAT_S + 1),
    "kill -9 of the leader": (True, signal.SIGKILL, SESSION_S + HEARTBEAT_S + 1),
}
CREATING = f"Creating {MANY} connectors, until all run"
MEMORY = f"Memory of a worker running {SOME}"


def new_cluster(broker, folder, java, size):
    cluster = Cluster(broker, folder / unique("cluster"), SETTINGS)
    for _ in range(size):
        cluster.add(java=java, env=JAVA_ENVIRONMENT if java else None)
    return cluster


def wait_all_running(cluster, count):
    """Until every connector and its task run, with some task on each worker."""

    def running():
        entries = cluster.running[0].call("GET", "/connectors?expand=status").values()
        tasks = [task for entry in entries for task in entry["status"]["tasks"]]
        owners = [task["worker_id"] for task in tasks if task["state"] == "RUNNING"]
        return len(owners) == count and set(owners) == {member.id for member in cluster.running}

    wait_until(running, f"{count} running connectors", PATIENCE_S)


def time_departures(cluster):
    """From the signal until a line written after the worker's end has passed through every pair."""
    times = {}
    with ExitStack() as feeds:
        pairs = []
        for number in range(PAIRS):
            feed = feeds.enter_context(Feed(cluster.folder / f"in-{number}.txt"))
            topic, out = cluster.broker.create_topic(), cluster.folder / f"out-{number}.txt"
            cluster.members[0].create(file_source(feed.path, topic))
            cluster.members[0].create(file_sink(out, topic))
            pairs.append((feed, out))
        for title, (leads, how, _) in DEPARTURES.items():
            wait_all_running(cluster, 2 * PAIRS)
            time.sleep(SETTLE_S)
            leaving = next(member for member in cluster.running if member.leads() == leads)
            start = time.monotonic()
            leaving.stop(how)
            for line, out in [(f"line {len(feed.lines)}", out) for feed, out in pairs]:
                while line not in read_lines(out):
                    assert time.monotonic() < start + PATIENCE_S, "the records never came"
                    time.sleep(0.02)
            times[title] = time.monotonic() - start
            leaving.start()
    return times


def time_creating(cluster, count):
    topic, start = cluster.broker.create_topic(), time.monotonic()
    for number in range(count):
        config = file_source(cluster.members[0].write(f"{number}.txt", "line\n"), topic)
        path = f"/connectors/{config['name']}/config"
        # Java answers 409 or 500 during a rebalance.
        wait_until(lambda c=config, p=path: cluster.members[0].put(p, c).ok, "a new connector")
    wait_all_running(cluster, count)
    return time.monotonic() - start


def measure(broker, folder, java):
    with closing(new_cluster(broker, folder, java, WORKERS)) as cluster:
        figures = time_departures(cluster)
    with closing(new_cluster(broker, folder, java, WORKERS)) as cluster:
        figures[CREATING] = time_creating(cluster, MANY)
    with closing(new_cluster(broker, folder, java, 1)) as cluster:
        time_creating(cluster, SOME)
        time.sleep(SETTLE_S)
        return figures | {MEMORY: memory_mb(cluster.members[0])}


def row(title, runs):
    theirs, ours = (median(run[title] for run in runs[each]) for each in ("java", "culvert"))
    target = {CREATING: theirs, MEMORY: theirs / 2}.get(title) or DEPARTURES[title][2]
    form = "{:,.0f} MB" if title == MEMORY else "{:.1f} s"
    verdict = "met" if ours <= target else "**missed**"
    return [title, form.format(theirs), form.format(ours), f"{form.format(target)}: {verdict}"]


def main():
    rounds, runs = parse_rounds(__doc__), {"culvert": [], "java": []}
    with open_track() as track:
        for _ in range(rounds):
            for contestant, figures in runs.items():
                figures.append(measure(track.broker, track.folder, contestant == "java"))
                print(contestant, figures[-1], file=sys.stderr)
    head = [f"Medians of {rounds}", CONTESTANTS["java"], CONTESTANTS["culvert"], "Target"]
    print(markdown_table(head, [row(title, runs) for title in (*DEPARTURES, CREATING, MEMORY)]))


if __name__ == "__main__":
    main()
