"""A company's own protobuf message, which knows nothing of efda."""

import subprocess

from google.protobuf import descriptor_pb2, message_factory

SOURCE = """
syntax = "proto3";
package shop;
import "google/protobuf/duration.proto";
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";

message Payment {
  enum Outcome { OUTCOME_UNSPECIFIED = 0; OK = 1; FRAUD = 2; }
  enum Channel { WEB = 0; APP = 1; }
  message Meta { string id = 1; google.protobuf.Timestamp created = 2; }
  message Card { string country = 1; bool is_new = 2; }

  Meta meta = 1;
  float amount = 2;
  int32 items = 3;
  Card card = 4;
  repeated string tags = 5;
  map<string, double> scores = 6;
  Channel channel = 7;
  uint64 user_id = 8;
  google.protobuf.DoubleValue limit = 9;
  google.protobuf.Duration wait = 10;
  optional double discount = 11;
  Outcome outcome = 12;
  Payment earlier = 13;
}
"""

FORMAT = """
descriptor_set = "shop.desc"
message = "shop.Payment"
id = "meta.id"
label = "outcome"
time = "meta.created"
"""


def framed(payload, indexes=b"\0"):
    """As Confluent's serialisers write it: a zero, the schema's id, and for protobuf its place."""
    return b"\0" + (42).to_bytes(4, "big") + indexes + payload


class Shop:
    """It writes shop.desc into the folder."""

    def __init__(self, folder):
        (folder / "shop.proto").write_text(SOURCE)
        command = ["protoc", "--include_imports", "--descriptor_set_out=shop.desc", "shop.proto"]
        subprocess.run(command, cwd=folder, check=True)
        files = descriptor_pb2.FileDescriptorSet.FromString((folder / "shop.desc").read_bytes())
        self._type = message_factory.GetMessages(files.file)["shop.Payment"]

    def payment(self, id, **fields):
        meta = {"id": id, "created": {"seconds": 1_700_000_000, "nanos": 500_000_000}}
        return self._type(meta=meta, **fields).SerializeToString()

    @staticmethod
    def nested(depth):
        """Payments, each the `earlier` of the one before. Every length takes three bytes."""
        sizes = range(4 * (depth - 1), -1, -4)
        return b"".join(
            bytes([13 << 3 | 2, n & 127 | 128, n >> 7 & 127 | 128, n >> 14]) for n in sizes
        )
