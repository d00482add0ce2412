"""Prints the CPU time that converters take to encode and decode the order record, in process.

For example: make bench-converters ARGS='avro json'
"""

import subprocess
import sys
import tempfile

import orders
from harness import BUILD, JSON_CONVERTER
from registry.stand_in import StandIn

RECORDS = 10_000
REGISTRY = "schema.registry.url={url}"
CONVERTERS = {
    "json": (JSON_CONVERTER, "schemas.enable=false"),
    "json-envelopes": (JSON_CONVERTER, ""),
    "avro": ("io.confluent.connect.avro.AvroConverter", REGISTRY),
    "protobuf": ("io.confluent.connect.protobuf.ProtobufConverter", REGISTRY),
    "json-schema": ("io.confluent.connect.json.JsonSchemaConverter", REGISTRY),
}


def measure(path, class_name, properties):
    """The registry is asked only in a first pass, which is not timed."""
    registry = StandIn().start()
    libraries = sorted(BUILD.glob("lib/culvert/plugins/*.so"))
    settings = properties.format(url=registry.url)
    command = [BUILD / "bench/convert", path, class_name, settings, *libraries]
    try:
        return subprocess.check_output(command, text=True).split()
    finally:
        registry.stop()


def main(names):
    if unknown := set(names) - set(CONVERTERS):
        sys.exit(f"unknown: {' '.join(unknown)}; choose from {' '.join(CONVERTERS)}")
    print("| Converter | Encode, ns | Decode, ns | Bytes |\n|---|---|---|---|")
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(orders.envelopes(RECORDS))
        file.flush()
        for name in names or CONVERTERS:
            print("|", " | ".join([name, *measure(file.name, *CONVERTERS[name])]), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
