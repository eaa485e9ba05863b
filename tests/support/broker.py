"""A real Kafka broker on loopback, and clients of it that share no code with efda's."""

import contextlib
import os
import socket
import struct
import subprocess

import confluent_kafka as kafka
from confluent_kafka.admin import AdminClient, ConfigResource, NewPartitions, NewTopic

from support import ROOT
from support.ports import free_ports
from support.waiting import PATIENCE_SECONDS, wait_until

USER, PASSWORD = "ann", "right-horse-battery"
QUIET = {"log_level": 0, "reconnect.backoff.max.ms": 200}


class Broker:
    """It has a second listener, `with_password`, for SASL."""

    def __init__(self, folder):
        self._folder = folder
        self._port, self._controller, sasl = free_ports(3)
        self.address = f"127.0.0.1:{self._port}"
        self.with_password = f"127.0.0.1:{sasl}"
        self.process = None

    def _settings(self):
        listeners = f"PLAINTEXT://{self.address},SASL_PLAINTEXT://{self.with_password}"
        login = "org.apache.kafka.common.security.plain.PlainLoginModule"
        return {
            "listeners": f"{listeners},CONTROLLER://127.0.0.1:{self._controller}",
            "advertised.listeners": listeners,
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
            "listener.name.sasl_plaintext.scram-sha-512.sasl.jaas.config": (
                "org.apache.kafka.common.security.scram.ScramLoginModule required;"
            ),
            "listener.name.sasl_plaintext.plain.sasl.jaas.config": (
                f'{login} required user_{USER}="{PASSWORD}";'
            ),
            "group.min.session.timeout.ms": 1000,
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 4000,
            "log.cleaner.backoff.ms": 200,
            "log.cleaner.dedupe.buffer.size": 4 << 20,
        }

    def start(self):
        command = [ROOT / "scripts/kafka-broker", "--dir", self._folder, "--port", self._port]
        command += ["--controller-port", self._controller]
        for name, value in self._settings().items():
            command += ["--set", f"{name}={value}"]

        quick_to_start = os.environ | {"KAFKA_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
        with (self._folder / "broker.log").open("ab") as log:
            self.process = subprocess.Popen(
                list(map(str, command)), stdout=log, stderr=log, env=quick_to_start
            )
        self._admin = AdminClient({"bootstrap.servers": self.address} | QUIET)
        wait_until(self._answers)

    def _answers(self):
        assert self.process.poll() is None, (self._folder / "broker.log").read_text()
        with contextlib.suppress(kafka.KafkaException):
            return self._admin.list_topics(timeout=1).brokers

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
        self.process = None

    def _await(self, futures, topic, partitions):
        futures[topic].result(PATIENCE_SECONDS)
        wait_until(lambda: self.partitions(topic) == partitions)

    def create(self, topic, partitions, settings=None):
        wish = NewTopic(topic, partitions, 1, config=settings or {})
        self._await(self._admin.create_topics([wish]), topic, partitions)

    def grow(self, topic, partitions):
        wish = NewPartitions(topic, partitions)
        self._await(self._admin.create_partitions([wish]), topic, partitions)

    def delete(self, topic):
        self._await(self._admin.delete_topics([topic]), topic, 0)

    def setting(self, topic, name):
        (answer,) = self._admin.describe_configs([ConfigResource("topic", topic)]).values()
        return answer.result(PATIENCE_SECONDS)[name].value

    def configure(self, topic, settings):
        (answer,) = self._admin.alter_configs([ConfigResource("topic", topic, settings)]).values()
        answer.result(PATIENCE_SECONDS)

    def delete_group(self, group):
        """With its offsets. The binding has no call for it, so this is DeleteGroups, version 0."""
        request = struct.pack(">hhihih", 42, 0, 1, -1, 1, len(group)) + group.encode()
        with socket.create_connection(("127.0.0.1", self._port), PATIENCE_SECONDS) as connection:
            connection.sendall(struct.pack(">i", len(request)) + request)
            with connection.makefile("rb") as reader:
                reply = reader.read(int.from_bytes(reader.read(4), "big"))
        assert reply.endswith(group.encode() + b"\0\0"), reply

    def partitions(self, topic):
        found = self._admin.list_topics(timeout=PATIENCE_SECONDS).topics.get(topic)
        return len(found.partitions) if found else 0

    def write(self, topic, records):
        """Each record is a dictionary of its value, and its key or its partition."""
        settings = {"partitioner": "murmur2_random", "enable.idempotence": True}
        producer = kafka.Producer({"bootstrap.servers": self.address} | settings | QUIET)
        producer.list_topics(topic, timeout=PATIENCE_SECONDS)
        faults = []
        for record in records:
            producer.produce(topic, **record, on_delivery=lambda fault, _: faults.append(fault))
        assert producer.flush(PATIENCE_SECONDS) == 0 and not any(faults), faults

    def _consumer(self, settings):
        return contextlib.closing(
            kafka.Consumer({"bootstrap.servers": self.address} | settings | QUIET)
        )

    def read(self, topic, committed=True):
        """Every record that the topic has now."""
        settings = {
            "group.id": "tests",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "fetch.wait.max.ms": 10,
            "isolation.level": "read_committed" if committed else "read_uncommitted",
        }
        unread, records = set(range(self.partitions(topic))), []

        def take_some():
            for record in consumer.consume(1000, 0.05):
                if not record.error():
                    records.append(record)
                elif record.error().code() == kafka.KafkaError._PARTITION_EOF:
                    unread.discard(record.partition())
            return not unread

        with self._consumer(settings) as consumer:
            consumer.assign(
                [kafka.TopicPartition(topic, p, kafka.OFFSET_BEGINNING) for p in unread]
            )
            wait_until(take_some)
        return records

    def offsets(self, group, topic):
        """As Kafka's own tools see them, by partition."""
        places = [kafka.TopicPartition(topic, p) for p in range(self.partitions(topic))]
        with self._consumer({"group.id": group}) as consumer:
            return [place.offset for place in consumer.committed(places, PATIENCE_SECONDS)]
