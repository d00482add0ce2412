"""What black-box tests share. The fixtures that use it are in conftest.py."""

from .broker import Broker, Record
from .process import BUILD, CULVERT, JAVA_KAFKA, ROOT, Process, free_port, unique
from .waiting import wait_equal, wait_until
from .worker import (
    BYTES_CONVERTER,
    JSON_CONVERTER,
    STRING_CONVERTER,
    Worker,
    file_sink,
    file_source,
    read_lines,
    wait_lines,
    write_properties,
)

__all__ = [
    "BUILD",
    "BYTES_CONVERTER",
    "CULVERT",
    "JAVA_KAFKA",
    "JSON_CONVERTER",
    "ROOT",
    "STRING_CONVERTER",
    "Broker",
    "Process",
    "Record",
    "Worker",
    "file_sink",
    "file_source",
    "free_port",
    "read_lines",
    "unique",
    "wait_equal",
    "wait_lines",
    "wait_until",
    "write_properties",
]
