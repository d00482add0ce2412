"""A real Kafka broker, and the client calls that tests make to it."""

import logging
import socket
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    ConsumerGroupTopicPartitions,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec

from .process import JAVA_KAFKA, Process, free_port, unique
from .waiting import DEADLINE, wait_until

# Retention goes by records' timestamps, and tests write old ones. So it runs only at the start.
ONE_SWEEP = {"log.initial.task.delay.ms": 0, "log.retention.check.interval.ms": 10**10}


@dataclass
class Record:
    """Consumed keys, values and header values are bytes or None; produced ones may be text."""

    value: bytes | str | None
    key: bytes | str | None = None
    headers: list = field(default_factory=list)
    timestamp: int = 0
    partition: int = -1
    offset: int = -1


class Broker:
    """The broker at `address`. Broker.launch starts one of its own, in `process`."""

    def __init__(self, address):
        self.address = address
        self.port = int(address.rpartition(":")[2])
        self.process = None
        # For this object's own clients. Add security settings before the first call.
        self.client_settings = {
            "bootstrap.servers": address,
            "reconnect.backoff.max.ms": 500,
            "logger": logging.getLogger("kafka"),
        }

    @classmethod
    def launch(cls, folder, settings=None, port=None, env=None, wait=True):
        """Listens on `port`, with its controller on the next. `settings` are the server's."""
        broker = cls(f"127.0.0.1:{port or free_port()}")
        broker.process = Process(folder / "broker.log")
        pairs = [f"{key}={value}" for key, value in (ONE_SWEEP | (settings or {})).items()]
        broker._command = ([JAVA_KAFKA, "broker", folder, broker.port, *pairs], env)
        return broker.start(wait)

    def start(self, wait=True):
        """Starts a launched broker again, with its data, after `stop`."""
        self.process.spawn(*self._command)
        return self.wait_ready() if wait else self

    def stop(self):
        self.process.stop()

    def finish_commits(self):
        """Waits for the markers of the transactions that are being committed, by following them.

        A lone broker that stops before it has written them drops them as it starts again, and
        those transactions stay open for ever. Freeze their producers first.
        """
        topic, producer = self.create_topic(), self.producer({"transactional.id": unique()})
        producer.init_transactions(DEADLINE)
        producer.begin_transaction()
        producer.produce(topic, "last")
        producer.commit_transaction(DEADLINE)
        self.consume(topic, 1)

    def restart(self):
        self.stop()
        self.start()

    def close(self):
        vars(self).pop("admin", None)
        if self.process:
            self.process.close()

    def wait_ready(self):
        """Kafka opens its client port only when it can serve requests."""

        def listening():
            with socket.socket() as probe:
                return probe.connect_ex((self.address.rpartition(":")[0], self.port)) == 0

        wait = self.process.wait_for if self.process else wait_until
        wait(listening, f"the broker at {self.address}", 3 * DEADLINE)
        return self

    @cached_property
    def admin(self):
        return AdminClient(self.client_settings | {"allow.auto.create.topics": False})

    def producer(self, settings=None):
        defaults = {"partitioner": "murmur2_random", "message.max.bytes": 20_000_000}
        # Without idempotence there is no wait for a producer id; one request keeps the order.
        return Producer(self.client_settings | defaults | {"max.in.flight": 1} | (settings or {}))

    def consumer(self, settings=None):
        defaults = {"group.id": unique(), "enable.auto.commit": False, "fetch.wait.max.ms": 50}
        return Consumer(self.client_settings | defaults | (settings or {}))

    def create_topic(self, name=None, partitions=1, settings=None):
        """Returns the name, which is a unique one unless given."""
        name = name or unique("topic")
        request = NewTopic(name, partitions, 1, config=settings or {})
        self.admin.create_topics([request])[name].result(DEADLINE)
        wait_until(lambda: len(self.partitions(name)) == partitions, f"topic {name}")
        return name

    def recreate_topic(self, name):
        self.admin.delete_topics([name])[name].result(DEADLINE)
        wait_until(lambda: not self.partitions(name), f"the deletion of {name}")
        return self.create_topic(name)

    def partitions(self, topic):
        """The numbers of the partitions that have a leader. Asking creates no topic."""
        try:
            found = self.admin.list_topics(topic, timeout=10).topics[topic].partitions
        except KafkaException:
            return []
        return sorted(number for number, partition in found.items() if partition.leader >= 0)

    def produce(self, topic, records, settings=None):
        """Sends Records or bare values, and waits until the broker has them all."""
        producer, errors = self.producer(settings), []
        producer.list_topics(topic, timeout=DEADLINE)
        for item in records:
            record = item if isinstance(item, Record) else Record(item)
            while len(producer) > 20_000:
                producer.poll(0.1)
            producer.produce(
                topic,
                record.value,
                record.key,
                partition=record.partition,
                timestamp=record.timestamp,
                headers=record.headers,
                on_delivery=lambda error, _: error and errors.append(error),
            )
        assert producer.flush(DEADLINE) == 0 and not errors, errors[:1]

    def consume(self, topic, count=0, settings=None):
        """Waits for at least `count` Records, and returns all that the topic then holds."""
        partitions = wait_until(lambda: self.partitions(topic), f"topic {topic}")
        consumer = self.consumer({"enable.partition.eof": True} | (settings or {}))
        consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in partitions])
        records, at_end = [], set()

        def read():
            while (message := consumer.poll(0.02)) is not None:
                if not message.error():
                    at_end.discard(message.partition())
                    records.append(_record(message))
                elif message.error().code() == KafkaError._PARTITION_EOF:
                    at_end.add(message.partition())
            return len(records) >= count and len(at_end) == len(partitions)

        try:
            wait_until(read, lambda: f"{count} records in {topic}, got {len(records)}")
        finally:
            consumer.close()
        return sorted(records, key=lambda record: (record.partition, record.offset))

    def values(self, topic, count=0):
        """The values of what `consume` returns."""
        return [record.value for record in self.consume(topic, count)]

    def end_offset(self, topic):
        """Of the first partition, open transactions included."""
        [reply] = self.admin.list_offsets({TopicPartition(topic, 0): OffsetSpec.latest()}).values()
        return reply.result(DEADLINE).offset

    def committed(self, group):
        """A group's offsets, by (topic, partition). A sink's group is connect-NAME."""
        # An admin client crashes if the coordinator is not ready, whereas a consumer waits for it.
        with closing(self.consumer({"group.id": group})) as consumer:
            consumer.committed([TopicPartition("any", 0)], DEADLINE)
        reply = self.admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)])
        entries = reply[group].result(DEADLINE).topic_partitions
        return {(e.topic, e.partition): e.offset for e in entries if e.offset >= 0}


def _record(message):
    return Record(
        message.value(),
        message.key(),
        message.headers() or [],
        message.timestamp()[1],
        message.partition(),
        message.offset(),
    )
