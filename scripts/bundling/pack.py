#!/usr/bin/python3 -B
"""Usage: scripts/bundling/pack.py BUILD ROOT
Packs a build, with the libraries that it loads from the system at ROOT, into build/bundle. An archive
that is up to date is kept. In the archive's one folder:

  bin/, sbin/  A launcher (deploy/launcher.c) for each program; the loader; the tap of apps
  libexec/     The programs, and in loader/ a link to the loader under each one's name
  lib/         The system's libraries, and in a folder named for a program those that are its alone
  share/       The manual, the campaigns, and the files of deploy/
  SHA256SUMS   Of all that runs. A host checks it before each use
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from parts import SOURCE, Packages, Part, write_parts

# By the machine's number in an ELF header: its name to uname, and to Debian.
MACHINES = {62: ("x86_64", "amd64"), 183: ("aarch64", "arm64")}
# The local lab runs these.
TOOLS = ["ip", "nft", "tc"]
# Their code is inside the programs.
BUILT_IN = [
    "libasio-dev",
    "libcli11-dev",
    "libcpp-httplib-dev",
    "libjs-chart.js",
    "libprotobuf-dev",
    "libpugixml-dev",
    "libsqlitecpp-dev",
    "libutfcpp-dev",
    "nlohmann-json3-dev",
]


def headers_of(file: Path) -> str:
    command = ["readelf", "--wide", "--dynamic", "--program-headers", str(file)]
    return subprocess.check_output(command, text=True, env={**os.environ, "LC_ALL": "C"})


def loader_of(program: Path) -> Path:
    return Path(re.findall(r"program interpreter: (.*)\]", headers_of(program))[0])


class Bundle:
    def __init__(self, top: Path, root: Path, machine: tuple[str, str], launcher: Path) -> None:
        self.top, self.root, self.launcher = top, root, launcher
        self.packages = Packages(root, machine[1])
        self.parts: set[Part] = set()
        self.sources: set[Path] = set()
        own = f"{machine[0]}-linux-gnu"
        folders = ["usr/local/lib", f"usr/lib/{own}", f"lib/{own}", "usr/lib64", "usr/lib"]
        self.system = [(root / folder).resolve() for folder in folders]
        for folder in ("bin", "sbin", "lib", "libexec/loader"):
            (top / folder).mkdir(parents=True, exist_ok=True)

    def real(self, path: Path) -> Path:
        """A link in a root may be absolute, and then leads on from that root."""
        while path.is_symlink():
            target = path.readlink()
            path = self.root / target.relative_to("/") if target.is_absolute() else path.parent / target
        return path.resolve()

    def copy(self, file: Path, to: Path) -> None:
        to.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, to)
        self.sources.add(file)

    def add_library(self, found: Path, into: Path, search: list[Path], private: Path) -> None:
        """It keeps its file's whole name, which tells its version."""
        if (into / found.name).exists():
            return
        file = self.real(found)
        self.copy(file, into / file.name)
        if file.name != found.name:
            (into / found.name).symlink_to(file.name)
        self.parts.add(self.packages.owner_of(file))
        self.add_needs(file, search, private)
        if file.name.startswith("libddsc."):  # It opens its plugins by their paths
            for plugin in [
                *file.parent.glob("libdds_security_*.so"),
                *file.parent.glob("libddsc*/libdds_security_*.so"),
            ]:
                self.add_library(plugin, into / plugin.parent.relative_to(file.parent), search, private)

    def add_needs(self, file: Path, search: list[Path], private: Path) -> None:
        headers = headers_of(file)
        named = ":".join(re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", headers)).replace(
            "$ORIGIN", str(file.parent)
        )
        search = [*search, *(Path(folder).resolve() for folder in named.split(":") if folder)]
        for name in re.findall(r"\(NEEDED\).*\[(.*)\]", headers):
            if name.startswith("ld-linux"):
                continue
            found = next(
                (folder / name for folder in [*search, *self.system] if self.real(folder / name).exists()),
                None,
            )
            if found is None:
                sys.exit(f"error: {file} needs {name}, which is missing")
            self.add_library(
                found, self.top / "lib" if found.parent in self.system else private, search, private
            )

    def add_program(self, file: Path, folder: str, name: str) -> None:
        self.copy(file, self.top / "libexec" / name)
        self.add_needs(file, [], self.top / "lib" / name)
        (self.top / "libexec/loader" / name).symlink_to("../../bin/discobench-loader")
        self.copy(self.launcher, self.top / folder / name)

    def add_loader(self, name: str) -> None:
        file = next(self.real(folder / name) for folder in self.system if self.real(folder / name).exists())
        self.copy(file, self.top / "bin/discobench-loader")

    def add_tool(self, name: str) -> None:
        places = (self.real(self.root / folder / name) for folder in ("usr/sbin", "sbin", "usr/bin", "bin"))
        file = next((place for place in places if place.exists()), None)
        if file is None:
            print(f"`{name}` is left out of the bundle, since it is missing.")
            return
        self.add_program(file, "sbin", name)
        self.parts.add(self.packages.owner_of(file))

    def sums(self) -> Iterator[str]:
        for folder in ("bin", "lib", "libexec", "sbin"):
            for file in sorted((self.top / folder).rglob("*")):
                if file.is_file() and not file.is_symlink():
                    yield f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.relative_to(self.top)}\n"


def shared_files() -> Iterator[tuple[Path, Path]]:
    """Each with its place. They stay side by side, so that the manual's links lead somewhere."""
    place = Path("share/discobench")
    for folder in ("campaigns", "governance", "qos", "deploy", "docs"):
        for file in sorted((SOURCE / folder).rglob("*")):
            if (
                file.is_file()
                and file.name not in ("CMakeLists.txt", "launcher.c")
                and file.parent.name != "debian"
            ):
                yield file, place / file.relative_to(SOURCE)
    for name in ("README.md", "CHANGELOG.md", "LICENSE", "docs/campaign.schema.json"):
        yield SOURCE / name, place / Path(name).name


def pack(build: Path, root: Path) -> None:
    version = re.findall(r"DISCOBENCH_VERSION (.*)\)", (SOURCE / "cmake/Project.cmake").read_text())[0]
    programs, launcher = sorted(build.glob("bin/discobench*")), build / "deploy/launcher"
    machine = (
        MACHINES.get(int.from_bytes(launcher.read_bytes()[18:20], "little")) if launcher.exists() else None
    )
    if machine is None:
        print("There is no bundle, since that takes x86-64 or arm64, and the C library's static archive.")
        return
    archive = SOURCE / f"build/bundle/discobench-{version}-{machine[0]}.tar.gz"
    sources = build / "bundled.txt"  # A library can change though no program is linked again
    inputs = [
        sources,
        *map(Path, sources.read_text().splitlines() if sources.exists() else []),
        *programs,
        launcher,
        *root.glob("var/lib/dpkg/status"),
        *Path(__file__).parent.glob("*.py"),
        *(file for file, _ in shared_files()),
    ]
    if archive.exists() and all(
        file.exists() and file.stat().st_mtime < archive.stat().st_mtime for file in inputs
    ):
        archive.touch()  # The manager refuses one that is older than its own programs
        return
    archive.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        bundle = Bundle(Path(scratch, archive.name.removesuffix(".tar.gz")), root, machine, launcher)
        loader = loader_of(build / "bin/discobench")
        bundle.add_loader(loader.name)
        for program in programs:
            if (
                program.suffix == ".so"
            ):  # The tap, which uses the C library of the program that it is loaded into
                bundle.copy(program, bundle.top / "bin" / program.name)
            elif loader_of(program) == loader:
                bundle.add_program(program, "bin", program.name)
            else:
                print(f"{program.name} is left out of the bundle, since it was built outside {root}.")
        for tool in TOOLS:
            bundle.add_tool(tool)
        for file, place in shared_files():
            bundle.copy(file, bundle.top / place)
        (bundle.top / "SHA256SUMS").write_text("".join(bundle.sums()))
        bundle.parts.update(filter(None, map(bundle.packages.named, BUILT_IN)))
        bundle.parts.add(Part("discobench", version, "Its own source", "Apache-2.0", (SOURCE / "LICENSE",)))
        write_parts(bundle.parts, root, bundle.top)
        sources.write_text("".join(f"{file}\n" for file in sorted(bundle.sources)))
        packed = Path(scratch, "packed")
        owners = ["--owner=0", "--group=0", "--numeric-owner", "--mode=a+rX,go-w"]
        subprocess.run(
            [
                "tar",
                "--create",
                "--use-compress-program=gzip -3",
                "--sort=name",
                *owners,
                f"--file={packed}",
                "-C",
                scratch,
                bundle.top.name,
            ],
            check=True,
        )
        packed.replace(archive)
    print(f"Packed {archive.relative_to(SOURCE)}.")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    pack(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
