"""What makes a sanitizer's report fail a test, whichever process made it."""

import os
import re
from pathlib import Path

from .process import BUILD

SANITIZED = bool(re.search("address|undefined|thread", BUILD.name))
REPORT = re.compile(r"(ERROR|WARNING|FATAL): \w+Sanitizer|runtime error: ")

# The default status is 1, which tests expect of commands that refuse their input.
os.environ.setdefault("ASAN_OPTIONS", "exitcode=66")
os.environ.setdefault("UBSAN_OPTIONS", "exitcode=66:print_stacktrace=1")
os.environ.setdefault("TSAN_OPTIONS", f"suppressions={Path(__file__).with_name('tsan.supp')}")


def assert_no_report(output):
    report = REPORT.search(output)
    assert not report, output[report.start() :][:8000]


def assert_no_crash(output):
    """A runner handles its own fatal signals, so no sanitizer tells of them."""
    assert (start := output.find("crashed with signal")) < 0, output[start:][:8000]
