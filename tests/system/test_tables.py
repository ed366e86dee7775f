"""Tables for people, labels, summaries, trends, and going on with a campaign."""

import csv
import fcntl
import io
import os
import pty
import re
import shlex
import signal
import struct
import subprocess
import termios
from contextlib import closing, suppress

import pytest
from browser import MARKUP, curve, unit_size
from harness import BIN, Gate, Workspace

LAB = ["--lab", "local:2", "--dashboard", "off"]
CYCLONE = "middleware: cyclonedds\n"
LABEL = f"=1+1 | *{MARKUP}"


def rows_of(done):
    return list(csv.DictReader(io.StringIO(done.stdout)))


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    with closing(Workspace(tmp_path_factory.mktemp("tables"))) as made:
        yield made


@pytest.fixture(scope="module")
def sweep(workspace):
    keys = "participants: [2, 4]\ndiscovery: [multicast, unicast]\nrepetitions: 1\n"
    case = "{participants: 6, discovery: unicast, loss: 100%, timeout: 1s, lease: 9s, receive_buffer: 1MB}"
    return workspace.run(f"{CYCLONE}{keys}cases: [{{loss: 0%}}, {case}]", *LAB, "--label", LABEL, status=3)


@pytest.fixture(scope="module")
def releases(workspace):
    """The last one sends several times as much."""
    text = f"{CYCLONE}participants: 2\nrepetitions: 4\n"
    return [
        workspace.run(text + more, *LAB, "--label", label).out
        for label, more in [("v1", ""), ("v2", ""), (LABEL, "security: authentication-only")]
    ]


def test_columns_and_pivots_have_the_values_of_the_whole_export(workspace, sweep):
    whole = sweep.rows()
    picked = rows_of(workspace.discobench("export", sweep.out, "--columns", "Lease, discovery_time_s,label"))
    assert picked == [
        {key: row[key] for key in ("lease_s", "discovery_time_s_max", "label")} for row in whole
    ]
    assert picked[0]["label"] == "'" + LABEL

    done = workspace.discobench("export", sweep.out, "--pivot", "discovery", "--columns", "bytes_sent")
    pivoted = {row["participants"]: row for row in rows_of(done)}
    assert len(pivoted) == 3
    for row in whole:
        assert (
            pivoted[row["participants"]][f"bytes_sent_median (discovery={row['discovery']})"]
            == row["bytes_sent_median"]
        )
    assert "Not complete: " in done.stderr


def test_markdown_for_people_is_short_and_says_what_stalled(sweep):
    text = sweep.export("--format", "readable-markdown", "--pivot", "discovery")
    assert r"=1+1 \| \*\</script\>" in text
    assert re.search(r"\n\| 4 \|.* [\d.]+ m?s \| [\d.]+ m?s \|\n\| 6 \|.*\|  \| incomplete \|\n", text)
    assert re.search(r"\n- Not complete: .*participants=6", text)
    assert sweep.export("--format", "readable-markdown").splitlines()[2].count("|") < 16


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--columns", "discovry_time"], "did you mean discovery_time_s"),
        (["--columns", "point,bytes_snt", "--format", "text"], "did you mean bytes_sent"),
        (["--pivot", "discovry"], "did you mean 'discovery'"),
        (["--pivot", "security"], "no key that varies"),
        (["--pivot", "discovery", "--per", "run"], "--per point"),
    ],
)
def test_an_unknown_column_or_key_gets_the_nearest_names(workspace, sweep, options, said):
    done = workspace.discobench("export", sweep.out, *options, status=2)
    assert said in done.stderr and done.stdout == ""


def test_a_table_fits_the_terminal_and_loses_no_figure(sweep):
    table = sweep.stdout[: sweep.stdout.index("not complete: timeout")]
    assert 100 < max(map(len, table.splitlines())) <= 132 and "memory (MiB)" in table

    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 60, 0, 0))
    shown = b""
    with subprocess.Popen([BIN / "discobench", "export", sweep.out, "--format", "text"], stdout=theirs):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert max(map(len, shown.decode().splitlines())) <= 60
    assert set(sweep.export("--format", "text").split()) <= {*shown.decode().split()}


def test_a_comparison_gives_its_verdict_first(workspace, releases, browser):
    first, second, third = releases
    options = ["--metric", "bytes_sent", "--max-regression", "150%", "--summary", "summary.md"]
    workspace.discobench("compare", first, second, *options)
    assert (workspace.path / "summary.md").read_text().startswith("**No regression found in 1 figure")
    workspace.discobench("compare", first, third, *options, "--report", "compare.html", status=4)
    summary = (workspace.path / "summary.md").read_text()
    assert summary.startswith("**Regression: 1 of 1 figure got worse.**\n\n| point |")
    assert (
        "with the base v1" in summary
        and "security differs" in summary
        and "<img" not in summary.replace("\\<", "")
    )
    assert (
        "Markdown"
        in workspace.discobench("compare", first, third, "--summary", first / "results.db", status=2).stderr
    )

    browser.open((workspace.path / "compare.html").as_uri())
    assert browser.texts("#opening .bad") == ["Regression: 1 of 1 figure got worse."]
    assert browser.texts("#comparison .badge.bad") == ["worse"]
    assert browser.driver.execute_script("return comparison.getBoundingClientRect().top") < 250


def test_a_trend_marks_the_change_and_says_what_else_differs(workspace, releases, browser):
    options = ["--metric", "bytes_sent", "--max-regression", "150%", "--report", "trend.html"]
    done = workspace.discobench("trend", *reversed(releases), *options, "--format", "csv")
    rows = rows_of(done)
    assert [row["result"] for row in rows] == ["v1", "v2", "'" + LABEL]
    assert [row["verdict"] == "worse" for row in rows] == [False, False, True]
    own = [rows_of(workspace.discobench("export", one))[0]["bytes_sent_median"] for one in releases]
    assert [row["median"] for row in rows] == own
    assert "security differs: none in the base, authentication-only in the new (base v2" in done.stderr

    browser.open((workspace.path / "trend.html").as_uri())
    assert f"At {LABEL}, bytes_sent_median got worse" in browser.text("#opening")
    chart = browser.chart("trend-0")
    (line,) = chart["datasets"]
    assert [y * unit_size(chart["y"]) for _, y in curve(line)] == pytest.approx(list(map(float, own)))
    assert line["marker"] == ["circle", "circle", "triangle"]
    assert browser.texts("img") == browser.complaints() == []
    other = workspace.run(f"{CYCLONE}participants: 3\nrepetitions: 1", *LAB).out
    assert "No verdict: no two results" in workspace.discobench("trend", releases[0], other).stdout
    assert "two results or more" in workspace.discobench("trend", releases[0], releases[0], status=2).stderr


def test_after_ctrl_c_the_printed_command_goes_on_from_any_folder(bench):
    gate = Gate(bench)
    wrapped = bench.wrapped("cyclonedds", f"if [[ $INDEX == 3 ]]; then {gate.shell}; fi")
    bench.write("own.xml", "<CycloneDDS><Domain/></CycloneDDS>")
    text = f"{CYCLONE}participants: [2, 4]\nrepetitions: 2\nstop_after: 1"
    campaign = bench.start(text, *LAB, *wrapped, "--set", "qos=own.xml", "--label", "v1")
    gate.await_arrival()
    campaign.process.send_signal(signal.SIGINT)
    campaign.wait(130)
    gate.open()
    assert "0/0, 2 to do" in campaign.stdout
    command = shlex.split(campaign.stdout.split("Done and stored: 2 of 4 runs. To go on:\n")[1])[1:]

    (bench.path / "campaign.yaml").unlink()
    (bench.path / "other").mkdir()
    other = Workspace(bench.path / "other")
    assert "add --testapp cyclonedds=..." in other.discobench(*command[:4], status=2).stderr
    other.discobench(*command)
    before = campaign.rows("run")
    other.discobench(*command, "--set", "repetitions=3")
    other.discobench(*command)
    after = campaign.rows("run")
    assert [row["discovery_time_s_max"] for row in after[:4]] == [
        row["discovery_time_s_max"] for row in before
    ]
    assert sorted((row["participants"], row["repetition"]) for row in after) == [
        (size, turn) for size in "24" for turn in "123"
    ]
    assert {(row["lab"], row["label"], row["qos"]) for row in after} == {("local:2", "v1", "own.xml")}
    assert "`repetitions`" in other.discobench(*command, "--set", "repetitions=2", status=2).stderr
