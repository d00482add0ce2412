"""The plugin ABI as a stranger meets it: headers, symbols, and the example built elsewhere."""

import re
import shutil
import subprocess

import pytest

from harness import BUILD, ROOT, file_sink, unique, wait_equal, wait_lines

INCLUDE = ROOT / "plugins/include"
FROZEN = ROOT / "tests/integration/abi/plugin-1.0.inc"
LIBRARIES = BUILD / "lib/culvert"
# The structs that tell the worker their size, and so may get further fields at their end.
GROWING = re.compile(
    "cv_(setting|connector|source|sink|transform|predicate|converter|provider|partitioner)"
)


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


def test_example_runs_from_plugin_path_and_resumes(example, broker, new_worker):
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


def frozen_numbers():
    """C expressions for the first ABI's constants, callbacks' types, and layouts."""
    text = FROZEN.read_text()
    for body in re.findall(r"^enum \{(.*?)\};", text, re.M | re.S):
        yield from re.findall(r"CV_\w+", body)
    for name, body in re.findall(r"struct (cv_\w+) \{(.*?)^\}", text, re.M | re.S):
        if not GROWING.fullmatch(name):
            yield f"sizeof({name})"
        body = " ".join(body.split())
        for result, field, parameters in re.findall(r"(\w+) \(\*(\w+)\)(\(.*?\))", body):
            yield f"_Generic((({name} *)0)->{field}, {result} (*){parameters}: 1, default: 0)"
        body = re.sub(r"\(\*(\w+)\)\(.*?\)|union \{.*?\}|\[\d+\]", r"\1", body)
        for field in re.findall(r"(\w+)[,;]", body):
            yield from (f"offsetof({name}, {field})", f"sizeof((({name} *)0)->{field})")


def test_the_first_abi_keeps_its_signatures_layouts_and_constants(tmp_path):
    """What has been added since is of no concern. A changed signature does not compile."""
    functions = re.findall(r"^CV_API [^;]*;", FROZEN.read_text(), re.M)
    numbers = list(frozen_numbers())
    assert any("cv_register(" in each for each in functions)
    assert {"CV_ERR_RETRY", "sizeof(cv_value)", "offsetof(cv_sink, flush)"} <= set(numbers)
    prints = [f'printf("{each} = %lld\\n", (long long){each});' for each in numbers]
    source, program = tmp_path / "numbers.c", tmp_path / "numbers"
    source.write_text("\n".join([*functions, "int main(void) {", *prints, "}"]))
    printed = []
    for header in (FROZEN, "culvert/plugin.h"):
        run("cc", f"-I{INCLUDE}", "-include", "stdio.h", "-include", header, source, "-o", program)
        printed.append(run(program).splitlines())
    assert printed[0] == printed[1]


def test_plugins_built_against_the_first_headers_still_run(new_worker, topic, tmp_path):
    source, library = FROZEN.with_name("first.c"), tmp_path / "first.so"
    run("cc", "-shared", "-fPIC", source, "-o", library, f"-L{LIBRARIES}", "-lculvert")
    worker = new_worker({"plugin.path": tmp_path, "value.converter": "FirstDigits"})
    squares = {"name": unique(), "connector.class": "FirstSource", "topic": topic}
    squares |= {"transforms": "square", "transforms.square.type": "FirstSquare"}
    worker.start(squares, file_sink(tmp_path / "out", topic, {"connector.class": "FirstSink"}))
    assert wait_lines(tmp_path / "out", 3) == ["1", "4", "9"]
    stored = [{"partition": {"task": 0}, "offset": {"position": 3}}]
    wait_equal(lambda: worker.offsets(squares["name"]), stored)
