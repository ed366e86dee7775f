"""Results that a release stored. Each folder of released/ has them, and what that release exported."""

import csv
import io
import shutil
from pathlib import Path

import pytest

FOLDERS = sorted(path.parent for path in (Path(__file__).parent / "released").glob("*/*/results.db"))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_they_open_whole_and_export_what_they_did(bench, browser, folder):
    copy = shutil.copytree(folder, bench.path / "results")
    exports = sorted(folder.glob("*.csv"))
    assert {"point", "run", "host", "participant"} <= {file.stem for file in exports}
    for file in exports:
        then = list(csv.DictReader(io.StringIO(file.read_text())))
        now = csv.DictReader(
            io.StringIO(bench.discobench("export", copy, "--per", file.stem, "--all-attempts").stdout)
        )
        assert then and [{column: row[column] for column in then[0]} for row in now] == then, file.name
    bench.discobench("report", copy)
    browser.open((copy / "report.html").as_uri())
    assert browser.figures() and browser.complaints() == []
    assert (copy / "results.db").read_bytes() == (folder / "results.db").read_bytes()
