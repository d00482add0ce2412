"""The places that records pass.

`numbers()` reads afresh all that a station holds, in order, for the count at the end. `last()` is
for polling: it gives the number that came last, or -1, at a cost that does not grow.
"""

import io
import json
import os
import threading
import time

import fastavro
import psycopg
from confluent_kafka import OFFSET_BEGINNING, TopicPartition

from harness import read_lines

ROW = {"type": "record", "name": "Row", "fields": [{"name": "n", "type": "long"}]}


def from_json(value):
    return json.loads(value)["n"]


def from_avro(value):
    return fastavro.schemaless_reader(io.BytesIO(value[5:]), ROW)["n"]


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
                self.count = self.add(self.count, self.count + 10)
            time.sleep(0.05)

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
        self.broker, self.decode, self.name = broker, decode, broker.create_topic()
        self._deleted, self._last = [], -1
        self._follow()

    def _follow(self):
        few_fetches = {"fetch.min.bytes": 1 << 20, "fetch.wait.max.ms": 150}
        self._consumer = self.broker.consumer(few_fetches | {"log_level": 0})
        self._consumer.assign([TopicPartition(self.name, 0, OFFSET_BEGINNING)])

    def last(self):
        while messages := self._consumer.consume(10_000, 0):
            if records := [message for message in messages if not message.error()]:
                self._last = self.decode(records[-1].value())
        return self._last

    def numbers(self):
        return self._deleted + [self.decode(value) for value in self.broker.values(self.name)]

    def recreate(self):
        self._deleted = self.numbers()
        self.close()
        self.broker.recreate_topic(self.name)
        self._follow()

    def close(self):
        self._consumer.close()


class File:
    def __init__(self, path):
        self.path = path
        path.touch()

    @staticmethod
    def _parse(lines):
        """kill -9 can cut a line short. Its record must then come again."""
        return [from_json(line) for line in lines if line.endswith("}")]

    def last(self):
        with self.path.open("rb") as file:
            file.seek(max(os.fstat(file.fileno()).st_size - 100, 0))
            whole_lines = file.read().decode().split("\n")[1:-1]
        return [-1, *self._parse(whole_lines)][-1]

    def numbers(self):
        return self._parse(read_lines(self.path))


class Table:
    def __init__(self, postgres):
        self.postgres, self.name = postgres, "copy"
        postgres.sql("CREATE TABLE copy (arrival bigserial PRIMARY KEY, n bigint)")

    def last(self):
        rows = self.postgres.sql("SELECT n FROM copy ORDER BY arrival DESC LIMIT 1")
        return rows[0][0] if rows else -1

    def numbers(self):
        return [number for (number,) in self.postgres.sql("SELECT n FROM copy ORDER BY arrival")]


class Objects:
    """Their names sort by offset."""

    def __init__(self, bucket):
        self.bucket, self._last_key, self._last = bucket, "", -1

    def _read(self, key):
        return [from_json(line) for line in self.bucket.call("GET", key).content.splitlines()]

    def last(self):
        if keys := self.bucket.keys(after=self._last_key):
            self._last_key, self._last = keys[-1], self._read(keys[-1])[-1]
        return self._last

    def numbers(self):
        return [number for key in self.bucket.keys() for number in self._read(key)]
