"""The places that records pass. Each one's `numbers()` gives all that it has held, in order."""

import io
import json
import threading
import time
from contextlib import suppress

import fastavro
import psycopg
from confluent_kafka import OFFSET_BEGINNING, KafkaException, TopicPartition

from harness import read_lines, unique, wait_until
from harness.waiting import DEADLINE


def from_json(value):
    return json.loads(value)["n"]


def from_avro(value):
    schema = {"type": "record", "name": "Row", "fields": [{"name": "n", "type": "long"}]}
    return fastavro.schemaless_reader(io.BytesIO(value[5:]), schema)["n"]


def from_change(value):
    return json.loads(value)["after"]["n"]


class Origin:
    """Adds records from a thread of its own, unless someone holds `lock`."""

    def __init__(self):
        self.count, self.lock, self._stopping = 0, threading.Lock(), False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def _run(self):
        while not self._stopping:
            with self.lock:
                self.count = self.add(self.count, self.count + 5)
            time.sleep(0.025)

    def close(self):
        self._stopping = True
        self._thread.join()

    def numbers(self):
        return range(self.count)


class GrowingFile(Origin):
    def __init__(self, path):
        self.path = path
        path.touch()
        super().__init__()

    def add(self, first, end):
        with self.path.open("a") as file:
            file.write("".join(f'{{"n":{number}}}\n' for number in range(first, end)))
        return end


class GrowingTable(Origin):
    def __init__(self, postgres):
        self.postgres, self.name, self._connection = postgres, "origin", None
        postgres.sql("CREATE TABLE origin (n bigint PRIMARY KEY)")
        super().__init__()

    def add(self, first, end):
        """A statement whose answer was lost is simply made again."""
        insert = "INSERT INTO origin SELECT generate_series(%s::bigint, %s) ON CONFLICT DO NOTHING"
        try:
            self._connection = self._connection or self.postgres.connect()
            self._connection.execute(insert, (first, end - 1))
        except psycopg.OperationalError:
            self._connection = None
            return first
        return end


class Topic:
    """As a read_committed consumer sees it."""

    def __init__(self, broker, decode=from_json):
        self.broker, self.decode, self.name, self._numbers = broker, decode, unique("topic"), []
        self._open()

    def _open(self):
        def created():
            with suppress(KafkaException):  # Its namesake is still being deleted.
                return self.broker.create_topic(self.name)
            return self.broker.partitions(self.name)

        wait_until(created, f"topic {self.name}")
        self._consumer = self.broker.consumer({"log_level": 0})
        self._consumer.assign([TopicPartition(self.name, 0, OFFSET_BEGINNING)])

    def numbers(self):
        while messages := self._consumer.consume(10_000, 0):
            self._numbers += [self.decode(m.value()) for m in messages if not m.error()]
        return self._numbers

    def recreate(self):
        self.close()
        self.broker.admin.delete_topics([self.name])[self.name].result(DEADLINE)
        self._open()

    def close(self):
        self._consumer.close()


class File:
    def __init__(self, path):
        self.path = path

    def numbers(self):
        """kill -9 can cut a line short. Its record must then come again."""
        return [from_json(line) for line in read_lines(self.path) if line.endswith("}")]


class Table:
    def __init__(self, postgres):
        self.postgres, self.name = postgres, "copy"
        postgres.sql("CREATE TABLE copy (arrival bigserial PRIMARY KEY, n bigint)")

    def numbers(self):
        return [number for (number,) in self.postgres.sql("SELECT n FROM copy ORDER BY arrival")]


class Objects:
    def __init__(self, bucket):
        self.bucket, self._read = bucket, {}

    def numbers(self):
        """Object names sort by offset."""
        for key in set(self.bucket.keys()) - self._read.keys():
            self._read[key] = list(
                map(from_json, self.bucket.call("GET", key).content.splitlines())
            )
        return [number for key in sorted(self._read) for number in self._read[key]]
