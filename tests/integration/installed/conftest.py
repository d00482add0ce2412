"""The tarball, unpacked."""

import shutil

import pytest

from installed import package, run


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """The installation's folder, whose name has a space."""
    folder = tmp_path_factory.mktemp("tarball") / "my culvert"
    folder.mkdir()
    run("tar", "-xf", package("tarball", folder.parent), "-C", folder, "--strip-components=1")
    yield folder
    shutil.rmtree(folder.parent)
