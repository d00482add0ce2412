"""Connectors come and go for half an hour, and the worker must not grow."""

import os
import time
from statistics import median

import pytest

from harness import file_sink, file_source, wait_lines, wait_until

MINUTES = float(os.environ.get("CULVERT_SOAK_MINUTES", "30"))
SLACK_BYTES = 2 << 20


def cycle(worker, topic, folder):
    """The same names each time, since a deleted source's offsets are kept, as in Java."""
    source, out = folder / "in.txt", folder / "out.txt"
    out.unlink(missing_ok=True)
    with source.open("a") as file:
        file.write("line\n")
    hoist = {"transforms": "hoist", "transforms.hoist.field": "line"}
    hoist["transforms.hoist.type"] = "org.apache.kafka.connect.transforms.HoistField$Value"
    names = [
        worker.create(file_source(source, topic, {"name": f"{topic}-source"})),
        worker.create(file_sink(out, topic, hoist | {"name": f"{topic}-sink"})),
    ]
    wait_lines(out, 1)
    assert worker.put("/connectors/invalid/config", {"connector.class": "None"}).status_code == 400
    for name in names:
        for path in ("status", "progress", "offsets", "tasks"):
            worker.call("GET", f"/connectors/{name}/{path}")
        worker.call("GET", "/connectors?expand=info&expand=status")
        assert worker.get("/metrics").ok
        worker.remove(name)


def footprint(worker):
    """Of the supervisor and the launcher, once the last runner has gone."""
    wait_until(lambda: len(worker.children()) == 1, "the runners' end")
    processes = worker.family()
    memory = sum(process.memory_full_info().uss for process in processes)
    return memory, sum(process.num_fds() for process in processes)


@pytest.mark.long
@pytest.mark.release
def test_memory_and_descriptors_stay_flat(new_worker, new_cluster, broker, tmp_path_factory):
    workers = {"standalone": new_worker().start(), "distributed": new_cluster().add()}
    places = {mode: (broker.create_topic(), tmp_path_factory.mktemp(mode)) for mode in workers}
    samples, end = {mode: [] for mode in workers}, time.monotonic() + MINUTES * 60
    while time.monotonic() < end:
        for mode, worker in workers.items():
            cycle(worker, *places[mode])
            samples[mode].append(footprint(worker))
    for mode, taken in samples.items():
        tenth = len(taken) // 10
        early, late = (
            [median(figures) for figures in zip(*part, strict=True)]
            for part in (taken[tenth : 2 * tenth], taken[-tenth:])
        )
        print(f"{mode}: {len(taken)} cycles; bytes and descriptors from {early} to {late}")
        assert late[0] < early[0] + SLACK_BYTES and late[1] <= early[1]
