"""Short ways to run ProtobufConverter in the probe, and Google's own Protobuf beside it."""

import subprocess
import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from oracle import JSON, converter

PROTOBUF = "io.confluent.connect.protobuf.ProtobufConverter"

_CONFLUENT = "confluent_kafka.schema_registry.confluent"
_CORE = "any api duration empty field_mask source_context struct timestamp type wrappers"
_TYPES = """calendar_period color date datetime dayofweek decimal expr fraction interval latlng
    money month phone_number postal_address quaternion timeofday"""
# The built-in files, by the module in which their makers compiled them.
KNOWN_FILES = (
    {f"google/protobuf/{name}.proto": f"google.protobuf.{name}_pb2" for name in _CORE.split()}
    | {f"google/type/{name}.proto": f"google.type.{name}_pb2" for name in _TYPES.split()}
    | {
        f"confluent/{name}.proto": f"{_CONFLUENT}.{name.replace('/', '.')}_pb2"
        for name in ("meta", "type/decimal", "type/variant")
    }
    | {"google/protobuf/descriptor.proto": "google.protobuf.descriptor_pb2"}
)


@cache
def known_file(path):
    return FileDescriptorProto.FromString(import_module(KNOWN_FILES[path]).DESCRIPTOR.serialized_pb)


def protoc(texts):
    """Compiles {path: text} into {path: FileDescriptorProto}, which has the imports first."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        known = FileDescriptorSet(file=map(known_file, KNOWN_FILES))
        (folder / "known").write_bytes(known.SerializeToString())
        for path, text in texts.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(text.encode())
        command = ["protoc", "-I.", "--descriptor_set_in=known", "--include_imports", "-oout"]
        subprocess.run([*command, *texts], cwd=folder, check=True)
        compiled = FileDescriptorSet.FromString((folder / "out").read_bytes())
    return {file.name: file for file in compiled.file}


def classes(files):
    """Gives a function from a message's full name to its class, for what `protoc` returned."""
    pool = descriptor_pool.DescriptorPool()
    for file in files.values():
        pool.Add(file)
    return lambda name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


def writing(options):
    """From JSON envelopes to Protobuf."""
    return converter("value", JSON, side="input") | converter("value", PROTOBUF, options, "output")


def reading(options, envelopes=False):
    """From Protobuf to JSON."""
    plain = {"schemas.enable": envelopes, "decimal.format": "NUMERIC"}
    return converter("value", PROTOBUF, options, "input") | converter(
        "value", JSON, plain, "output"
    )


def copying(options):
    return converter("value", PROTOBUF, options)
