"""The plugin ABI as a stranger meets it: headers, symbols, and the example built elsewhere."""

import re
import shutil
import subprocess

import pytest

from harness import BUILD, ROOT, unique, wait_equal

INCLUDE = ROOT / "plugins/include"
FROZEN = ROOT / "tests/integration/abi/plugin-1.0.inc"
LIBRARIES = BUILD / "lib/culvert"


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def exported(library):
    lines = run("nm", "--dynamic", "--defined-only", library).splitlines()
    return {name for _, kind, name in map(str.split, lines) if kind != "A"}


@pytest.mark.parametrize("compiler", [("cc", "-xc", "-std=c11"), ("c++", "-xc++", "-std=c++11")])
def test_each_public_header_compiles_alone(compiler, tmp_path):
    sources = []
    for header in INCLUDE.glob("culvert/*.h"):
        sources.append(tmp_path / header.stem)
        sources[-1].write_text(f"#include <culvert/{header.name}>\n" * 2)
    assert tmp_path / "plugin" in sources
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    run(*compiler, *strict, "-fsyntax-only", f"-I{INCLUDE}", *sources)


def test_exported_symbols_are_the_listed_ones():
    listed = set((ROOT / "plugins/sdk/symbols.txt").read_text().splitlines())
    built = {
        f"{library.name} {name}"
        for library in LIBRARIES.glob("lib*.so.1")
        for name in exported(library)
        if not name.startswith("cvh_")
    }
    gone, new = ("\n".join(sorted(names)) for names in (listed - built, built - listed))
    assert not gone, f"plugins that use these would no longer load:\n{gone}"
    assert not new, f"add these to plugins/sdk/symbols.txt:\n{new}"


@pytest.fixture
def example(tmp_path):
    """A copy of the example, beside a copy of the public headers and nothing else."""
    shutil.copytree(INCLUDE, tmp_path / "include")
    leftovers = shutil.ignore_patterns("*.so")
    return shutil.copytree(ROOT / "plugins/examples", tmp_path / "example", ignore=leftovers)


def build(folder):
    places = [f"CULVERT_INCLUDE={folder.parent / 'include'}", f"CULVERT_LIB={LIBRARIES}"]
    run("make", "-C", folder, "CFLAGS=-Werror", *places)
    return folder


def test_functions_of_the_first_abi_keep_their_signatures(tmp_path):
    declarations = re.findall(r"^CV_API [^;]*;", FROZEN.read_text(), re.M)
    assert any("cv_register(" in each for each in declarations)
    (tmp_path / "again.c").write_text("\n".join(["#include <culvert/plugin.h>", *declarations]))
    run("cc", "-fsyntax-only", "-Werror", f"-I{INCLUDE}", tmp_path / "again.c")


@pytest.mark.parametrize("headers", ["current", "first"])
def test_example_runs_from_plugin_path_and_resumes(headers, example, broker, new_worker):
    if headers == "first":
        shutil.copy(FROZEN, example.parent / "include/culvert/plugin.h")
    assert exported(build(example) / "example.so") == {"cv_plugin_entry"}
    topic = unique()
    written = broker.create_topic(f"eu.{topic}")
    config = {
        "name": unique("counter"),
        "connector.class": "CounterSource",
        "topic": topic,
        "transforms": "region",
        "transforms.region.type": "TopicPrefix",
        "transforms.region.prefix": "eu.",
    }
    worker = new_worker({"plugin.path": example})

    for limit in (5000, 5010):
        worker.start(config | {"limit": limit})
        worker.wait_running(config["name"])
        stored = [{"partition": {"task": 0}, "offset": {"position": limit}}]
        wait_equal(lambda: worker.offsets(config["name"]), stored)
        worker.stop()
        assert broker.values(written, limit) == [b"%d" % number for number in range(limit)]


def test_plugin_for_a_newer_abi_is_refused_with_both_versions(example, new_worker):
    header = example.parent / "include/culvert/plugin.h"
    header.write_text(header.read_text().replace("CV_ABI_MINOR 0", "CV_ABI_MINOR 99"))
    worker = new_worker({"plugin.path": build(example)}).start()

    assert "built for plugin ABI 1.99, and this worker has 1.0" in worker.log
    classes = [plugin["class"] for plugin in worker.call("GET", "/connector-plugins")]
    assert classes
    assert "CounterSource" not in classes
