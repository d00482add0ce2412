"""The program, the SDK and every bundled plugin are built with the usual defences."""

import subprocess

import pytest

from harness import BUILD, CULVERT


def readelf(path):
    command = ["readelf", "--wide", "--headers", "--dynamic", "--dyn-syms", path]
    return subprocess.check_output(command, text=True)


@pytest.mark.release
def test_release_builds_are_hardened():
    libraries = [path for path in (BUILD / "lib").rglob("*.so*") if not path.is_symlink()]
    program = readelf(CULVERT)
    assert len(libraries) > 10 and "Flags: NOW PIE" in program and "__snprintf_chk" in program
    for text in [program, *map(readelf, libraries)]:
        assert "GNU_RELRO" in text and "BIND_NOW" in text and "__stack_chk_fail" in text
        assert " RWE " not in text and "TEXTREL" not in text
