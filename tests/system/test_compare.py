"""`discobench compare`: on real runs, and against SciPy on fixed samples."""

import csv
import io
import json
import math
import random
import shutil
import sqlite3
import subprocess
from xml.etree import ElementTree

import pytest
from harness import ROOT, Workspace
from scipy import stats

CAMPAIGN = "name: 'a <b> & c'\nparticipants: [4, 8]\nrepetitions: 8\n"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("base"))
    yield workspace.run(CAMPAIGN, "--lab", "local:2")
    workspace.close()


def compared(bench, *arguments, status):
    return json.loads(bench.discobench("compare", *arguments, "--format", "json", status=status).stdout)


def with_times(bench, base, name, *times):
    """A copy of the results whose points have runs of these times; None is a stall."""
    folder = shutil.copytree(base.out, bench.path / name)
    with sqlite3.connect(folder / "results.db") as database:
        database.execute("DELETE FROM runs")
        runs = [(point + 1, time) for point, sample in enumerate(times) for time in sample]
        for number, (point, time) in enumerate(runs, 1):
            status = "complete" if time else "incomplete"
            record = {"id": number, "point": point, "attempt": 1, "status": "STATUS_" + status.upper()}
            record["metrics"] = {"discovery_time_s": {"max": time}} if time else {}
            database.execute(
                "INSERT INTO runs VALUES (?, 1, ?, 1, ?, ?)", (number, point, status, json.dumps(record))
            )
    return folder


@pytest.mark.parametrize(
    "margins",
    [
        # Other load on the machine truly changes time and traffic between two campaigns.
        pytest.param(["--max-regression=1000", "--max-regression=memory=5"], id="on-a-busy-machine"),
        pytest.param([], id="on-a-quiet-machine", marks=[pytest.mark.full, pytest.mark.quiet]),
    ],
)
def test_a_rerun_is_not_worse(bench, base, margins):
    rerun = bench.run(CAMPAIGN, "--lab", "local:2").out
    command = [bench.bin / "discobench", "compare", base.out, rerun, *margins, "--format=json"]
    done = subprocess.run(command, capture_output=True, text=True)
    rows = json.loads(done.stdout)
    assert not {"worse", "too few"} & {row["verdict"] for row in rows}
    # Chance alone can put the estimate of a time past a margin of 5%.
    doubtful = any(100 * ((row["ratio"] or 1) - 1) > row["max_regression_percent"] for row in rows)
    assert done.returncode == (5 if doubtful else 0)
    assert [(row["base_runs"], row["new_runs"]) for row in rows] == [(8, 8)] * 10


def test_authentication_is_worse(bench, base):
    secured = bench.run(CAMPAIGN, "--lab", "local:2", "--set", "security=authentication-only")
    done = bench.discobench(
        "compare", base.out, secured.out, "--junit=ci/compare.xml", "--report=compare.html", status=4
    )
    assert "security differs: none in the base, authentication-only in the new" in done.stderr
    assert [line.split()[-1] for line in done.stdout.splitlines() if "bytes_sent" in line] == ["worse"] * 2
    assert "Warning: security differs" in (bench.path / "compare.html").read_text()
    suite = ElementTree.parse(bench.path / "ci/compare.xml").find("testsuite")
    assert (suite.get("name"), suite.get("tests")) == ("a <b> & c", "10")
    assert int(suite.get("failures")) == len(suite.findall("testcase/failure")) >= 4
    assert "better" in {
        row["verdict"] for row in compared(bench, secured.out, base.out, "--metric", "bytes", status=0)
    }


def test_two_values_of_one_axis_pair_across_keys_that_apply_to_one_side(bench):
    run = bench.run(
        "participants: 2\nrepetitions: 5\n"
        "security: [none, authentication-only]\nidentity: [ecdsa-p256, rsa-2048]\n",
        "--lab=local:2",
    )
    by = ["--by", "security=none,authentication-only"]
    text = bench.discobench("compare", run.out, *by, "--metric=bytes_sent", "--format=csv", status=4).stdout
    assert [(row["identity"], row["verdict"]) for row in csv.DictReader(io.StringIO(text))] == [
        ("ecdsa-p256", "worse"),
        ("rsa-2048", "worse"),
    ]
    assert "it takes 6 runs a side" in bench.discobench("compare", run.out, *by, status=5).stdout


def test_less_throughput_is_worse(bench):
    campaign = "test: throughput\nburst_interval: [1ms, 10ms]\nduration: 0.2s\nwarmup: 0s\nrepetitions: 5\n"
    run = bench.run(campaign, "--lab=local:2")
    [row] = compared(bench, run.out, "--by=burst_interval=1ms,10ms", "--metric=throughput", status=4)
    assert (row["metric"], row["verdict"]) == ("mbit_per_s", "worse")
    assert row["ratio_low"] <= row["ratio"] <= row["ratio_high"] < 0.95


@pytest.mark.parametrize(("n", "m"), [(8, 8), (5, 12), (30, 25)])
def test_the_intervals_end_where_scipys_exact_test_starts_to_reject(bench, base, n, m):
    draw = random.Random(n)
    old = [draw.lognormvariate(0, 0.3) for _ in range(n)]
    new = [draw.lognormvariate(1.5, 0.3) for _ in range(m)]
    folders = with_times(bench, base, "old", old, old), with_times(bench, base, "new", new, new)
    rows = compared(bench, *folders, "--metric", "time", status=4)
    row = rows[0]
    for name, undo, change in [
        ("ratio", lambda y, by: y / by, lambda x, y: math.log(y / x)),
        ("difference", lambda y, by: y - by, lambda x, y: y - x),
    ]:
        for end, outwards in [("low", -1e-7), ("high", 1e-7)]:
            inside, outside = (
                stats.mannwhitneyu(
                    old, [undo(y, row[f"{name}_{end}"] + step) for y in new], method="exact"
                ).pvalue
                for step in (-outwards, outwards)
            )
            assert outside <= 0.05 / len(rows) < inside
        middle = stats.scoreatpercentile([change(x, y) for x in old for y in new], 50)
        assert row[name] == pytest.approx(math.exp(middle) if name == "ratio" else middle)


def test_the_share_of_stalls_has_newcombes_interval(bench, base):
    folders = [
        with_times(bench, base, name, [None] * stalls + [1] * (runs - stalls))
        for name, stalls, runs in [("old", 48, 80), ("new", 56, 70)]
    ]
    [row] = compared(bench, *folders, "--metric=stalls", "--where=participants=4", status=4)
    old, new = (stats.binomtest(*share).proportion_ci(0.95, "wilson") for share in [(48, 80), (56, 70)])
    assert row["difference_low"] == pytest.approx(100 * (0.2 - math.hypot(0.8 - new.low, old.high - 0.6)))
    assert row["difference_high"] == pytest.approx(100 * (0.2 + math.hypot(new.high - 0.8, 0.6 - old.low)))


def test_the_growth_exponents_of_a_fleet_are_scipys_slopes_without_the_lone_robot(bench):
    fleet = f"topology: {ROOT}/campaigns/mobile-robot.json\nrobots: [1, 2, 3, 4, 5, 6]\nros_distro: jazzy\n"
    layout = "composition: process\nplacement: robot-per-host\nmiddleware: zenoh\ndiscovery: multicast\n"
    run = bench.run(fleet + layout + "repetitions: 1", "--lab=local:6")
    [series] = run.rows("series")
    assert (series["fitted_from"], series["fitted_to"]) == ("2", "6")
    for metric in ["network_bytes", "system_bytes_sent"]:
        fit = stats.linregress(
            *([math.log(float(row[name])) for row in run.rows()[1:]] for name in ("robots", metric))
        )
        assert float(series[f"{metric}_exponent"]) == pytest.approx(fit.slope)
        assert float(series[f"{metric}_exponent_error"]) == pytest.approx(fit.stderr, abs=1e-6)
        assert f"{fit.slope:.2f} +/- {fit.stderr:.2f}" in run.stdout
    # Each robot tells each other one: n * (n - 1) has the exponent 2.46 from 2 to 6.
    assert float(series["network_bytes_exponent"]) == pytest.approx(2.46, abs=0.3)


def test_inconclusive_is_a_verdict_of_its_own_in_every_output(bench, base):
    spread = [0.7, 0.8, 0.9, 1, 1, 1.1, 1.2, 1.3]
    old = with_times(bench, base, "old", [1] * 8, [1] * 8)
    new = with_times(bench, base, "new", spread, [1.1 * time for time in spread])
    outputs = ["--junit=out.xml", "--summary=out.md", "--report=out.html"]
    rows = compared(bench, old, new, "--metric=time", *outputs, status=5)
    assert [(row["verdict"], row["ratio"]) for row in rows] == [("inconclusive", 1), ("inconclusive", 1.1)]
    cases = ElementTree.parse(bench.path / "out.xml").findall(".//testcase")
    assert [(case[0].tag, case[0].get("message").split(":")[0]) for case in cases] == [
        ("skipped", "inconclusive"),
        ("error", "inconclusive"),
    ]
    for name in ["out.md", "out.html"]:
        assert "Inconclusive: 1 of 2 figures may have got worse" in (bench.path / name).read_text()
    text = bench.discobench("compare", old, new, "--metric=time", "--where=participants=4").stdout
    assert "0 same, 1 inconclusive" in text


def test_missing_runs_are_never_a_pass_and_unbounded_figures_are_empty(bench, base):
    old = with_times(bench, base, "old", [1] * 8, [1] * 8)
    new = with_times(bench, base, "new", [1] * 5 + [None] * 3)
    rows = compared(bench, old, new, "--metric=time", "--junit=out.xml", status=5)
    assert [(row["verdict"], row["ratio_low"], row["ratio_high"]) for row in rows] == [
        ("too few", 1, None),
        ("too few", None, None),
    ]
    assert len(ElementTree.parse(bench.path / "out.xml").findall(".//error")) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "nothing to compare with"),
        (["nowhere"], "there are no results in 'nowhere'"),
        (["--by", "participants=4"], "is not KEY=BASE,NEW"),
        (["--by", "participants=4,5"], "the results have: 4, 8"),
        (["--by", "participants=4,4"], "the same value"),
        (["--by", "slowdown=1,2"], "different speeds"),
        (["--by", "participants=4,8", "--max-regression", "much"], "not a percentage"),
        (["--by", "participants=4,8", "--format", "jsno"], "did you mean 'json'"),
        (["--by", "participants=4,8", "--report", "results.db"], "end it in .html"),
        (["--by", "participants=4,8", "--junit", "."], "cannot write '.'"),
    ],
)
def test_bad_input_exits_2(bench, base, options, message):
    assert message in bench.discobench("compare", base.out, *options, status=2).stderr
