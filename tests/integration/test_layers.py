"""The folders depend one way, as docs/architecture.md lists them."""

import re

from harness.process import ROOT


def includes(folder):
    for path in (ROOT / folder).rglob("*.[ch]"):
        for name in re.findall(r'#include "([\w/-]+)/[\w.]+"', path.read_text()):
            yield path.relative_to(ROOT), name.split("/")


def test_a_folder_of_the_worker_uses_only_those_after_it():
    order = re.findall(r"^\| `worker/(\w+)`", (ROOT / "docs/architecture.md").read_text(), re.M)
    assert set(order) == {path.name for path in (ROOT / "worker").iterdir() if path.is_dir()}
    for path, name in includes("worker"):
        assert name[0] != "worker" or order.index(name[1]) >= order.index(path.parts[1]), path


def test_the_top_level_folders_use_only_plugins():
    others = {"worker", "connectors", "converters", "tests"}
    for folder in ("worker", "connectors", "converters", "plugins"):
        for path, name in includes(folder):
            assert name[0] not in others - {folder}, path
