"""The program, the SDK and every bundled plugin are built with the usual defences."""

import subprocess

from harness import ROOT

# Not the build under test, which may be a sanitized one.
RELEASE = ROOT / "build"


def readelf(path):
    command = ["readelf", "--wide", "--headers", "--dynamic", "--dyn-syms", path]
    return subprocess.check_output(command, text=True)


def test_release_builds_are_hardened():
    libraries = [path for path in (RELEASE / "lib").rglob("*.so*") if not path.is_symlink()]
    program = readelf(RELEASE / "bin/culvert")
    assert len(libraries) > 10 and "Flags: NOW PIE" in program and "__snprintf_chk" in program
    for text in [program, *map(readelf, libraries)]:
        assert "GNU_RELRO" in text and "BIND_NOW" in text and "__stack_chk_fail" in text
        assert " RWE " not in text and "TEXTREL" not in text
