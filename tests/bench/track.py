"""Runs one contestant on one pipeline, and measures it."""

import argparse
import os
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path

import orders
from harness import BUILD, Broker, Process, Worker, file_sink, file_source, unique
from meter import BARE, File, Topic, cpu_seconds, memory_mb
from registry import launch_registry
from workloads import FORMATS, REGISTRY_FORMATS, TRANSFORMS, Pipeline

# The flags of Kafka's own start scripts.
JAVA_ENVIRONMENT = {
    "JVM_OPTS": "-Xms256M -Xmx2G -server -XX:+UseG1GC -XX:MaxGCPauseMillis=20 "
    "-XX:InitiatingHeapOccupancyPercent=35 -XX:+ExplicitGCInvokesConcurrent "
    "-XX:MaxInlineLevel=15 -Djava.awt.headless=true",
    "EXTRA_CLASSPATH": BUILD / "bench/classes",
}
JAVA_TUNING = {
    "producer.batch.size": 524288,
    "producer.linger.ms": 5,
    "consumer.max.poll.records": 2000,
    "plugin.discovery": "service_load",  # The default scan takes seconds, and 350 MB.
}
# The launcher's own flags favour a quick start, and would make the broker the limit sooner.
BROKER_ENVIRONMENT = {"JVM_OPTS": "-Xms1g -Xmx1g -XX:+UseParallelGC"}
BROKER_SETTINGS = {"log.segment.delete.delay.ms": 0}
PATIENCE_S = 90
SETTLE_S = 2


def watch(process, output, count, pause):
    """Yields the number of records at the destination until all are there."""
    arrived, deadline = 0, time.monotonic() + PATIENCE_S
    while arrived < count:
        time.sleep(pause)
        before, arrived = arrived, output.count()
        if arrived > before:
            deadline = time.monotonic() + PATIENCE_S
        stalled = not process.running or time.monotonic() > deadline
        assert not stalled, f"{arrived} of {count} records arrived:\n{process.log[-3000:]}"
        yield arrived


class Track(ExitStack):
    """Holds the inputs, each made when first needed, and removes them on exit."""

    def __init__(self, broker, folder, records, settings):
        super().__init__()
        self.broker, self.folder, self.records = broker, folder, records
        self.culvert_settings = settings
        self._inputs, self._digests = {}, {}

    @cached_property
    def registry(self):
        return self.enter_context(launch_registry(self.folder))

    def input(self, form):
        """The orders as a file (None), or as a topic in one of the formats."""
        form = "json" if form == "string" else form
        if form not in self._inputs:
            self._inputs[form] = self._make_input(form)
            self.callback(self._inputs[form].remove)
        return self._inputs[form]

    def digest(self, form):
        """Of the orders in a format. Culvert itself encodes them in those of the registry, so
        these must first decode to the very JSON that they came from."""
        if form not in self._digests:
            if form in REGISTRY_FORMATS:
                decoded = self.under_load("culvert", Pipeline(form, "json"))["digest"]
                assert decoded == self.digest("json"), f"the orders do not survive {form}"
            self._digests[form] = self.input(form).digest()
        return self._digests[form]

    def _make_input(self, form):
        if form in REGISTRY_FORMATS:
            topic = Topic(self.broker)
            with closing(self._start("culvert", Pipeline("envelope", form), topic)) as worker:
                list(watch(worker, topic, self.records, 0.1))
            return topic
        file = File(self.folder / unique("orders"))
        with file.path.open("w") as out:
            out.writelines((orders.envelopes if form == "envelope" else orders.plain)(self.records))
        if form is None:
            return file
        topic = Topic(self.broker)
        subprocess.run(self._bare(file, topic), stdin=subprocess.DEVNULL, check=True)
        file.remove()
        return topic

    def _bare(self, source, output):
        return [BARE, self.broker.address, source.bare_name, output.bare_name, str(self.records)]

    def converter(self, key, form):
        options = dict(FORMATS[form])
        if form in REGISTRY_FORMATS:
            options[".schema.registry.url"] = self.registry.url
        return {key + suffix: value for suffix, value in options.items()}

    def connector(self, java, pipeline, source, output):
        common = self.converter("value.converter", pipeline.writes or pipeline.reads)
        common |= TRANSFORMS if pipeline.transforms else {}
        if not pipeline.reads:
            return file_source(source.path, output.name, common)
        if not pipeline.writes:
            return file_sink(output.path, source.name, common)
        common |= self.converter("source.value.converter", pipeline.reads)
        common |= {"name": unique("copy"), "source.topics": source.name, "topic": output.name}
        if not java:
            return common | {"connector.class": "culvert.TopicSource"}
        return common | {
            "connector.class": "bench.TopicSource",
            "source.consumer.bootstrap.servers": self.broker.address,
            "source.consumer.max.poll.records": JAVA_TUNING["consumer.max.poll.records"],
        }

    def worker(self, java):
        settings = {"offset.flush.interval.ms": None}  # The tests' own is not the default.
        settings |= JAVA_TUNING if java else self.culvert_settings
        folder = self.folder / unique("worker")
        return Worker(self.broker, folder, settings, java, JAVA_ENVIRONMENT if java else None)

    def _start(self, contestant, pipeline, output):
        if contestant == "bare":
            skip = len(orders.ENVELOPE_START) if pipeline.reads == "envelope" else 0
            command = [*self._bare(self.input(pipeline.reads), output), skip]
            return Process(self.folder / "bare.log").spawn(command, stdin=subprocess.PIPE)
        java = contestant == "java"
        connector = self.connector(java, pipeline, self.input(pipeline.reads), output)
        return self.worker(java).start(connector, wait=False)

    def under_load(self, contestant, pipeline):
        output = Topic(self.broker) if pipeline.writes else File(self.folder / unique("output"))
        return self.measure(contestant, self._start(contestant, pipeline, output), output)

    def measure(self, contestant, process, output):
        """Java's CPU time counts from halfway, once it is warm; the others' from their start."""
        warm_up = self.records // 2 if contestant == "java" else 0
        counted_from, first, memory, memory_due = (0, 0), None, 0, 0
        with closing(process):
            for arrived in watch(process, output, self.records, 0.02):
                now = time.monotonic()
                # With very few records there may be no sample past halfway, but for the last.
                if 0 < arrived < self.records and (not first or first[0] < warm_up):
                    first = (arrived, now)
                    counted_from = (arrived, cpu_seconds(process)) if warm_up else counted_from
                if now >= memory_due:
                    memory, memory_due = max(memory, memory_mb(process)), now + 0.25
            cpu = cpu_seconds(process) - counted_from[1]
            memory = max(memory, memory_mb(process))
        assert output.count() == self.records, f"{contestant} wrote {output.count()} records"
        result = {
            "per_cpu_second": (self.records - counted_from[0]) / cpu,
            "per_second": (self.records - first[0]) / (now - first[1]) if first else None,
            "memory": memory,
            "digest": None if contestant == "bare" else output.digest(),
        }
        output.remove()
        return result

    def at_rest(self, contestant, connectors):
        """Starts file sources of one line each. Times are from the start of the process."""
        worker, output = self.worker(contestant == "java"), Topic(self.broker)
        files = [worker.write(f"{number}.txt", "line\n") for number in range(connectors)]
        result = {}
        with closing(worker.start(*(file_source(f, output.name) for f in files), wait=False)):
            start = time.monotonic()
            while len(result) < 2:
                assert worker.running and time.monotonic() < start + PATIENCE_S, worker.log
                for name, probe in (("healthy", worker.healthy), ("first_record", output.count)):
                    if name not in result and probe():
                        result[name] = time.monotonic() - start
                # Often at first, and then seldom enough to leave the cores to the contestant.
                time.sleep(0.002 + (time.monotonic() - start) / 100)
            list(watch(worker, output, connectors, 0.05))
            time.sleep(SETTLE_S)
            result["memory"] = memory_mb(worker)
        output.remove()
        return result


@contextmanager
def open_track(records=0, settings=None):
    """On a broker of its own, unless CULVERT_TEST_BROKER names one."""
    with tempfile.TemporaryDirectory(prefix="culvert-bench-") as temporary:
        folder, address = Path(temporary), os.environ.get("CULVERT_TEST_BROKER")
        broker = (
            Broker(address)
            if address
            else Broker.launch(folder / "broker", BROKER_SETTINGS, env=BROKER_ENVIRONMENT)
        )
        with closing(broker), Track(broker, folder, records, settings or {}) as track:
            yield track


def parse_rounds(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("-r", "--rounds", type=int, default=3, help="default: %(default)s")
    return parser.parse_args().rounds
