"""Copies the libraries that binaries need, with their licences.

bundle.py TO LICENSES PROGRAM PLUGIN...
"""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

DEPS = Path(".deps/c").resolve()
GLIBC = re.compile(r"lib(c|m|dl|pthread|resolv|rt|util|anl|mvec)\.so\.")
# Only root can make this folder, and its name is no longer than any that ends in /.deps/c.
NOWHERE = b"/nowhere"
COMMON_LICENSES = Path("/usr/share/common-licenses")


@dataclass
class Package:
    name: str
    description: str
    texts: list[Path]


def output(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def needed(binaries: list[Path]) -> dict[str, Path]:
    """The libraries by soname, less glibc's and Culvert's own."""
    found: dict[str, Path] = {}
    for name, place in re.findall(
        r"^\t(\S+) => (.*?)(?: \(0x.*)?$", output("ldd", *binaries), re.M
    ):
        if place == "not found":
            sys.exit(f"The library {name} is missing: run scripts/setup.")
        if not GLIBC.match(name) and not name.startswith("libculvert"):
            found.setdefault(name, Path(place).resolve())
    return found


def conda_packages() -> dict[Path, Package]:
    """The package of each file in .deps/c."""
    owners: dict[Path, Package] = {}
    for path in DEPS.glob("conda-meta/*.json"):
        record = json.loads(path.read_text())
        texts = list(Path(record["extracted_package_dir"]).glob("info/licenses/*"))
        texts += [DEPS / name for name in record["files"] if name.startswith("share/licenses/")]
        if "GPL-3" in record.get("license", ""):  # Exceptions and the LGPL only add to this text.
            texts += COMMON_LICENSES.glob("GPL-3")
        release = f"{record['version']} (conda-forge, build {record['build']})"
        package = Package(record["name"], f"{release}, {record.get('license')}", texts)
        owners |= {DEPS / name: package for name in record["files"]}
    return owners


def debian_package(library: Path) -> Package:
    # dpkg may know a file in /usr/lib by its old place in /lib.
    name = output("dpkg-query", "-S", "*" + str(library).removeprefix("/usr")).split(":")[0]
    version = output("dpkg-query", "-Wf", "${Version}\n", name).split()[0]
    notice = Path("/usr/share/doc", name, "copyright")
    texts = []
    if notice.exists():
        cited = set(re.findall(r"common-licenses/([\w.-]*\w)", notice.read_text()))
        texts = [notice, *(path for each in cited for path in COMMON_LICENSES.glob(each))]
    return Package(name, f"{version} (Debian)", texts)


def copy_licenses(package: Package, folder: Path) -> None:
    if not package.texts and not package.description.endswith("blessing"):  # SQLite has none.
        sys.exit(
            f"The licence of {package.name} is not on this machine. If a package cache was "
            "cleaned, remove .deps/c and run scripts/setup."
        )
    for text in package.texts:
        copy = folder / package.name / text.name
        copy.parent.mkdir(parents=True, exist_ok=True)
        if text.is_dir():
            shutil.copytree(text, copy, dirs_exist_ok=True)
        else:
            shutil.copyfile(text, copy)


def copy_library(library: Path, copy: Path) -> None:
    """Libraries name .deps/c as the home of their settings and modules. On another machine anyone
    might own that path, so it is replaced, the way that conda put it there."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    # Functions keep their names, for backtraces and for the sanitizers' suppressions.
    output("strip", "--strip-debug", "-o", copy, library)
    copy.write_bytes(
        re.sub(
            re.escape(bytes(DEPS)) + rb"[^\0]*",
            lambda text: text[0].replace(bytes(DEPS), NOWHERE).ljust(len(text[0]), b"\0"),
            copy.read_bytes(),
        )
    )


def main(target: Path, licenses: Path, binaries: list[Path]) -> None:
    opened = (binaries[0].parents[1] / "lib/culvert/deps").glob("sasl2/*")
    modules = {f"sasl2/{path.name}": path.resolve() for path in opened}
    libraries = needed([*binaries, *modules.values()]) | modules
    owners = conda_packages()
    has_dpkg = shutil.which("dpkg-query") is not None
    packages = {}
    for name, library in libraries.items():
        if library in owners or (has_dpkg and library.is_relative_to("/usr/lib")):
            packages[name] = owners.get(library) or debian_package(library)
            copy_library(library, target / name)
        else:
            print(f"{library} is left out, since its licence is not known.", file=sys.stderr)
    if has_dpkg:
        static = Path(output("gcc", "-print-file-name=libbacktrace.a").strip()).resolve()
        packages[static.name] = debian_package(static)

    licenses.mkdir(parents=True)
    with (licenses / "INDEX").open("w") as index:
        index.write(
            "The libraries in lib/culvert/deps, each with the package that it comes from and that\n"
            "has its source. The folder of that name holds its licence. Debug data is cut, and\n"
            "a path of the build machine is blanked. Any may be replaced by a build of your own.\n"
            "libbacktrace.a is linked into the program.\n\n"
        )
        for name, package in sorted(packages.items()):
            copy_licenses(package, licenses)
            index.write(f"{name:24} {package.name} {package.description}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), [Path(each) for each in sys.argv[3:]])
