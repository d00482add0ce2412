"""The mirror connectors' configurations, and readers for their own topics."""

import struct
import subprocess
from contextlib import suppress
from pathlib import Path

from confluent_kafka import KafkaException, TopicPartition

from harness import JAVA_KAFKA, unique, wait_until

PACKAGE = "org.apache.kafka.connect.mirror"


class Route:
    """From one broker to another, under aliases that no other test uses."""

    def __init__(self, source, target):
        self.source, self.target = source, target
        self.alias, self.target_alias = unique("east"), unique("west")
        self.syncs_topic = f"mm2-offset-syncs.{self.target_alias}.internal"
        self.checkpoints_topic = f"{self.alias}.checkpoints.internal"

    @property
    def clusters(self):
        return {
            "source.cluster.alias": self.alias,
            "target.cluster.alias": self.target_alias,
            "source.cluster.bootstrap.servers": self.source.address,
            "target.cluster.bootstrap.servers": self.target.address,
        }

    def _connector(self, kind, settings):
        config = {"name": unique(kind), "connector.class": f"{PACKAGE}.Mirror{kind}Connector"}
        return config | self.clusters | settings

    def copier(self, topics, settings=None):
        own = {
            "topics": topics,
            "replication.factor": 1,
            "offset-syncs.topic.replication.factor": 1,
            "heartbeats.replication.enabled": False,
        }
        return self._connector("Source", own | (settings or {}))

    def checkpointer(self, topics, settings=None):
        own = {
            "topics": topics,
            "checkpoints.topic.replication.factor": 1,
            "emit.checkpoints.interval.seconds": 1,
        }
        return self._connector("Checkpoint", own | (settings or {}))

    def heart(self, settings=None):
        own = {"heartbeats.topic.replication.factor": 1}
        return self._connector("Heartbeat", own | (settings or {}))

    def copy_of(self, topic):
        return f"{self.alias}.{topic}"

    def syncs(self):
        """(topic, partition, upstream, downstream), in the order written."""
        return [
            (r.key[2:-4].decode(), *struct.unpack(">iqq", r.key[-4:] + r.value))
            for r in self.source.consume(self.syncs_topic)
        ]

    def checkpoints(self):
        """The latest (upstream, downstream) by (group, topic, partition)."""
        found = {}
        for record in self.target.consume(self.checkpoints_topic):
            end = 2 + int.from_bytes(record.key[:2])
            names = record.key[2:end].decode(), record.key[end + 2 : -4].decode()
            found[*names, int.from_bytes(record.key[-4:])] = struct.unpack(
                ">qq", record.value[2:18]
            )
        return found

    def beats(self):
        return [
            r for r in self.target.consume("heartbeats") if self.alias.encode() in (r.key or b"")
        ]

    def translated_by_java(self, group):
        program = Path(__file__).with_name("Translate.java")
        command = [JAVA_KAFKA, "run", program, self.target.address, self.alias, group]
        # confluent-kafka commits a NUL after the metadata.
        return sorted(subprocess.check_output(command, text=True).replace("\0", "").splitlines())


def commit(broker, group, topic, offsets, metadata=""):
    """`offsets` are by partition."""
    consumer = broker.consumer({"group.id": group})
    places = [TopicPartition(topic, *each, metadata) for each in offsets.items()]

    def committed():
        with suppress(
            KafkaException
        ):  # A broker that has just started is still loading its groups.
            return consumer.commit(offsets=places, asynchronous=False)
        return None

    wait_until(committed, f"a commit for {group}")
    consumer.close()
