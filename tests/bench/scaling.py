"""Multiplies one dimension of a pipeline at a time by ten, and shows its cost and memory.

The pipeline reads JSON envelopes from a topic, masks a field, and writes envelopes to a topic.
"""

import json
import time
from contextlib import closing
from dataclasses import dataclass, replace
from statistics import median

from confluent_kafka import TopicPartition

from harness import JSON_CONVERTER, Record, file_sink, file_source, unique
from meter import cpu_seconds, memory_mb
from report import markdown_table
from track import SETTLE_S, open_track, parse_rounds, watch

IDLE_CONNECTORS, IDLE_S = 50, 20


@dataclass(frozen=True)
class Shape:
    records: int = 200_000
    field_bytes: int = 40
    fields: int = 10
    partitions: int = 10
    schemas: int = 100
    connectors: int = 2


BASE = Shape()
SHAPES = {
    "As it is": BASE,
    "Records": replace(BASE, records=BASE.records * 10),
    "Bytes in each field": replace(BASE, field_bytes=BASE.field_bytes * 10),
    "Fields": replace(BASE, fields=BASE.fields * 10),
    "Partitions": replace(BASE, partitions=BASE.partitions * 10),
    "Distinct schemas": replace(BASE, schemas=BASE.schemas * 10),
    "Connectors": replace(BASE, connectors=BASE.connectors * 10),
}


def envelope(shape, number):
    names = [f"field{index}" for index in range(shape.fields)]
    fields = [{"type": "string", "optional": False, "field": name} for name in names]
    schema = {"type": "struct", "fields": fields, "optional": False, "name": f"Event{number}"}
    payload = dict.fromkeys(names, "x" * shape.field_bytes)
    return json.dumps({"schema": schema, "payload": payload}, separators=(",", ":"))


class Spread:
    """A topic with several partitions."""

    def __init__(self, broker, partitions):
        self.broker, self.name = broker, broker.create_topic(partitions=partitions)
        self.partitions = [TopicPartition(self.name, number) for number in range(partitions)]

    def remove(self):
        self.broker.admin.delete_topics([self.name])[self.name].result()


class Delivered:
    """Counts by the worker's own figures, which is cheaper than asking about each partition."""

    def __init__(self, worker, names):
        self.worker, self.names = worker, names

    def count(self):
        return sum(task["records"] for name in self.names for task in self.worker.progress(name))


def copier(source, output):
    return {
        "name": unique("copy"),
        "connector.class": "culvert.TopicSource",
        "source.topics": source.name,
        "topic": output.name,
        "source.key.converter": "StringConverter",
        "source.value.converter": JSON_CONVERTER,
        "value.converter": JSON_CONVERTER,
        "transforms": "mask",
        "transforms.mask.type": "org.apache.kafka.connect.transforms.MaskField$Value",
        "transforms.mask.fields": "field0",
    }


def measure(track, shape, rounds):
    """Each connector copies the whole input, so that each moves as much as in any other shape."""
    values = [envelope(shape, number) for number in range(shape.schemas)]
    source, runs = Spread(track.broker, shape.partitions), []
    each = shape.records // BASE.connectors
    records = (Record(values[n % shape.schemas], str(n)) for n in range(each))
    track.broker.produce(source.name, records, {"linger.ms": 100})
    for _ in range(rounds):
        output = Spread(track.broker, shape.partitions)
        connectors = [copier(source, output) for _ in range(shape.connectors)]
        total, memory = each * shape.connectors, 0
        with closing(track.worker(False).start(*connectors)) as worker:
            names = [connector["name"] for connector in connectors]
            for _ in watch(worker, Delivered(worker, names), total, 0.25):
                memory = max(memory, memory_mb(worker))
            runs.append((cpu_seconds(worker) / total, memory / shape.connectors))
        output.remove()
    source.remove()
    cost, memory = (median(figures) for figures in zip(*runs, strict=True))
    return [f"{cost * 1e6:.1f} µs", f"{cost * 1e9 / len(values[0]):.1f} ns", f"{memory:.0f} MB"]


def idle_share(track):
    worker, topic = track.worker(False), track.broker.create_topic()
    pairs = [
        (file_source(worker.write(f"{n}.txt", "line\n"), topic), file_sink("/dev/null", topic))
        for n in range(IDLE_CONNECTORS // 2)
    ]
    with closing(worker.start(*(connector for pair in pairs for connector in pair))):
        track.broker.consume(topic, len(pairs))
        time.sleep(5 * SETTLE_S)
        before = cpu_seconds(worker)
        time.sleep(IDLE_S)
        return (cpu_seconds(worker) - before) / IDLE_S


def main():
    rounds = parse_rounds(__doc__)
    with open_track() as track:
        rows = [[title, *measure(track, shape, rounds)] for title, shape in SHAPES.items()]
        head = ["Ten times the", "CPU per record", "CPU per byte", "Memory per connector"]
        print(f"{BASE}\n\n{markdown_table(head, rows)}")
        print(f"{IDLE_CONNECTORS} idle sources and sinks take {idle_share(track):.1%} of a core.")


if __name__ == "__main__":
    main()
