"""Builds and installs variants of tests/integration/plugins/edition.c."""

import subprocess

from .process import BUILD, ROOT

USES_EDITION = {"transforms": "stamp", "transforms.stamp.type": "Edition"}


def install(path, edition, *flags):
    """Replaces the library at `path` in one step, as install(1) and package managers do."""
    draft = path.with_suffix(".draft")
    source = ROOT / "tests/integration/plugins/edition.c"
    options = ["-shared", "-fPIC", f"-I{ROOT}/plugins/include", f'-DEDITION="{edition}"']
    libraries = [f"-L{BUILD}/lib/culvert", "-lculvert"]
    subprocess.run(["cc", *options, source, "-o", draft, *libraries, *flags], check=True)
    return draft.replace(path)
