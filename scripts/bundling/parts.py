"""Which package each file of a bundle comes from, and under which licence."""

import json
import re
from dataclasses import dataclass
from email.parser import HeaderParser
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]


@dataclass(frozen=True, order=True)
class Part:
    name: str
    version: str
    origin: str
    licences: str
    texts: tuple[Path, ...] = ()


def licences_in(copyright_file: Path) -> str:
    """Those that a Debian copyright file names, for any file of the source."""
    text = copyright_file.read_text(errors="replace")
    if names := re.findall(r"^License: *(\S.*?) *$", text, re.MULTILINE):
        return ", ".join(dict.fromkeys(names))
    mentioned = ", ".join(dict.fromkeys(re.findall(r"common-licenses/([\w.-]*\w)", text)))
    return "See its text" + (f", which mentions {mentioned}" if mentioned else "")


class Packages:
    """Those of dpkg in a root, and those of pip and conda in the build folder."""

    def __init__(self, root: Path, architecture: str) -> None:
        self._root = root
        self._stanzas: dict[str, dict[str, str]] = {}
        self._owners: dict[str, str] = {}
        status = root / "var/lib/dpkg/status"
        for stanza in (status.read_text(errors="replace") if status.exists() else "").split("\n\n"):
            fields = dict(re.findall(r"^(\w+): (.*)", stanza, re.MULTILINE))
            if fields.get("Architecture") in (architecture, "all"):
                self._stanzas[fields["Package"]] = fields
        for listing in root.glob("var/lib/dpkg/info/*.md5sums"):
            name, _, own = listing.stem.partition(":")
            if name in self._stanzas and own in ("", "all", architecture):
                paths = (line.partition("  ")[2] for line in listing.read_text(errors="replace").splitlines())
                self._owners.update((path.removeprefix("usr/"), name) for path in paths)

    def named(self, name: str) -> Part | None:
        if name not in self._stanzas:
            return None
        fields = self._stanzas[name]
        origin = f"The distribution's source package {fields.get('Source', name).split()[0]}"
        text = self._root / "usr/share/doc" / name / "copyright"
        if not text.exists():
            return Part(name, fields["Version"], origin, "See its source")
        return Part(name, fields["Version"], origin, licences_in(text), (text,))

    def owner_of(self, file: Path) -> Part:
        path = file.relative_to(self._root) if file.is_relative_to(self._root) else file
        return (
            self.named(self._owners.get(str(path).removeprefix("usr/"), ""))
            or wheel_with(file)
            or conda_package_with(file)
            or Part(file.name, "Unknown", "A build of your own", "See its source")
        )


def wheel_with(file: Path) -> Part | None:
    for record in SOURCE.glob("build/ros/*/venv/lib/python3*/site-packages/*.dist-info/RECORD"):
        if not file.is_relative_to(record.parents[4]):
            continue
        names = [line.partition(",")[0] for line in record.read_text().splitlines()]
        if any((record.parents[1] / name).resolve() == file for name in names if name.endswith(file.name)):
            facts = HeaderParser().parsestr(record.with_name("METADATA").read_text())
            texts = tuple(record.parents[1] / name for name in names if "LICENSE" in name)
            licence = facts["License-Expression"] or ("See its text" if texts else "See its source")
            return Part(facts["Name"], facts["Version"], "A wheel of PyPI", licence, texts)
    return None


def conda_package_with(file: Path) -> Part | None:
    for record in SOURCE.glob("build/zenoh*/conda-meta/*.json"):
        facts = json.loads(record.read_text())
        if f"lib/{file.name}" in facts["files"]:
            texts = tuple(sorted(Path(facts["extracted_package_dir"]).glob("info/licenses/*.*")))
            return Part(facts["name"], facts["version"], "A package of conda-forge", facts["license"], texts)
    return None


def write_parts(parts: set[Part], root: Path, top: Path) -> None:
    """Writes PARTS.md, and the licences' texts beside it."""
    lines = [
        "# The parts of this bundle",
        "",
        "`licences/` has each part's notices, and in `common/` the licences that those refer to.",
        "The last column covers a part's whole source, with its scripts and tests, so the text decides.",
        "",
        "| Part | Version | From | Licences in its source |",
        "|---|---|---|---|",
    ]
    common = Part("common", "", "", "", tuple(root.glob("usr/share/common-licenses/*")))
    for part in [*sorted(parts), common]:
        for text in part.texts:
            copy = (
                top
                / "licences"
                / f"{part.name} {part.version}".strip().replace(" ", "_").replace(":", "_")
                / text.name
            )
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(text.read_bytes())
    lines += [
        f"| {part.name} | {part.version} | {part.origin} | {part.licences.replace('|', 'or')} |"
        for part in sorted(parts)
    ]
    (top / "PARTS.md").write_text("\n".join(lines) + "\n")
