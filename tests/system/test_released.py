"""Results that a release stored. Each folder of released/ has them, and what that release exported."""

import csv
import io
import json
import re
import shutil
import sqlite3
from pathlib import Path

import pytest
from harness import ROOT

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


def test_the_version_is_the_changelogs_and_no_earlier_releases(bench):
    version = bench.discobench("--version").stdout.split()[-1]
    assert re.search(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1] == version
    for folder in FOLDERS:
        database = sqlite3.connect(f"file:{folder}/results.db?immutable=1", uri=True)
        (record,) = database.execute("SELECT record FROM campaign").fetchone()
        assert json.loads(record)["version"] != version


@pytest.mark.parametrize(
    ("name", "keys"),
    [("fleet", "--set participant_ids=assigned --set qos=benchmark"), ("latency", "--set pin_cpu=false")],
)
def test_they_are_not_resumed_and_the_keys_that_repeat_them_are_named(bench, name, keys):
    (folder,) = (one for one in FOLDERS if one.name == name)
    copy = shutil.copytree(folder, bench.path / "results")
    said = bench.discobench("run", "--resume", "--out", copy, status=2).stderr
    assert "these results are from discobench 0.1.0" in said and keys in said
    assert (copy / "results.db").read_bytes() == (folder / "results.db").read_bytes()
