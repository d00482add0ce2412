"""Distributed workers, Culvert or Java Connect, that share a group and its three topics."""

import json
from contextlib import ExitStack

import requests

from .process import unique
from .waiting import wait_until
from .worker import Worker

EXACTLY_ONCE = {"exactly.once.source.support": "enabled"}


class Member(Worker):
    mode = "distributed"

    @property
    def id(self):
        return f"127.0.0.1:{self.port}"

    def leads(self):
        """A follower that may not forward answers 409."""
        try:
            return self.delete("/connectors/no-such-one?forward=false").status_code == 404
        except requests.ConnectionError:
            return False


class Cluster:
    """`settings` go over the defaults below, which make rebalances quick."""

    def __init__(self, broker, folder, settings=None):
        self.broker, self.folder, self.members = broker, folder, []
        self.group = unique("cluster")
        self.topics = {kind: f"{self.group}-{kind}" for kind in ("config", "offset", "status")}
        self.settings = {
            "group.id": self.group,
            "offset.storage.file.filename": None,
            "offset.storage.partitions": 2,
            "status.storage.partitions": 2,
            "session.timeout.ms": 6000,
            "heartbeat.interval.ms": 200,
        }
        for kind, topic in self.topics.items():
            self.settings[f"{kind}.storage.topic"] = topic
            self.settings[f"{kind}.storage.replication.factor"] = 1
        self.settings |= settings or {}

    def add(self, settings=None, java=False, env=None, wait=True):
        folder = self.folder / f"worker-{len(self.members)}"
        member = Member(self.broker, folder, self.settings | (settings or {}), java, env)
        self.members.append(member)
        return member.start(wait=wait)

    def grow(self, count):
        """Adds Culvert workers one by one, and returns them. In a new cluster the first leads."""
        return [self.add() for _ in range(count)]

    def close(self):
        with ExitStack() as cleanup:
            for member in self.members:
                cleanup.callback(member.close)

    @property
    def running(self):
        return [member for member in self.members if member.running]

    def leader(self):
        return wait_until(lambda: next((m for m in self.running if m.leads()), None), "a leader")

    def placement(self, name, asked=None):
        """For the connector and then each task, the running member that runs it, or None."""
        status = (asked or self.running[-1]).status(name)
        members = {member.id: member for member in self.running}
        parts = [status["connector"], *status["tasks"]] if status else []
        return [members.get(p["worker_id"]) if p["state"] == "RUNNING" else None for p in parts]

    def wait_placed(self, name, tasks=1, on=None, asked=None):
        """Waits until everything runs, on members among `on`, and returns the placement."""

        def placed():
            found = self.placement(name, asked or (on[-1] if on else None))
            return len(found) == tasks + 1 and set(found) <= set(on or self.running) and found

        return wait_until(placed, lambda: f"{name} to run, got {self.running[-1].status(name)}")

    def wait_spread(self, name, tasks):
        """Waits until every running member has some of a connector's tasks."""

        def spread():
            found = self.placement(name)
            return len(found) == tasks + 1 and set(found[1:]) == set(self.running) and found

        return wait_until(spread, lambda: f"a spread, got {self.running[-1].status(name)}")

    def records(self, kind):
        """What one of the three topics holds, as (key, parsed value)."""
        records = self.broker.consume(self.topics[kind])
        return [(r.key.decode(), r.value and json.loads(r.value)) for r in records]
