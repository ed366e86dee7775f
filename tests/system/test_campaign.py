"""A campaign from its file to its exports."""

import csv
import io
import json
import re
import sqlite3
import statistics
from collections import Counter

import pytest
from harness import ROOT, Workspace

CLASSES = ["spdp", "sedp", "liveliness", "handshake", "key_exchange", "user", "protected", "other"]
NAME = '=HYPERLINK("x"), <b>|a|'

INCOMPATIBLE_QOS = """
    <profiles>
      <data_writer profile_name="w" is_default_profile="true">
        <qos><reliability><kind>BEST_EFFORT</kind></reliability></qos>
      </data_writer>
      <data_reader profile_name="r" is_default_profile="true">
        <qos><reliability><kind>RELIABLE</kind></reliability></qos>
      </data_reader>
    </profiles>
"""


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("sweep"))
    yield workspace.run(f"name: '{NAME}'\nparticipants: [4, 15]\nrepetitions: 3\n")
    workspace.close()


def test_the_default_lab_has_seven_hosts_and_every_run_completes(sweep):
    assert [(p["participants"], p["lab"], p["hosts"], p["runs_complete"]) for p in sweep.rows()] == [
        ("4", "local:7", "7", "3"),
        ("15", "local:7", "7", "3"),
    ]
    assert "remaining" in sweep.stderr
    assert "median" in sweep.stdout and "3/3" in sweep.stdout


def test_the_results_folder_has_the_summary_and_every_hosts_log(sweep):
    assert (sweep.out / "summary.csv").read_text() == sweep.export()
    for host in range(1, 8):
        assert "run 6, attempt 1: stopped" in (sweep.out / f"logs/host{host}.log").read_text()
    assert "complete in" in (sweep.out / "logs/discobench.log").read_text()


def test_repetitions_are_interleaved(sweep):
    assert [run["repetition"] for run in sweep.rows("run")] == list("112233")


def test_an_odd_count_gives_the_writers_the_extra_one(sweep):
    rows = [p for p in sweep.rows("participant", "--where", "participants=15") if p["repetition"] == "1"]
    assert Counter((p["role"], p["matches_expected"], p["matches"]) for p in rows) == {
        ("writer", "7", "7"): 8,
        ("reader", "8", "8"): 7,
    }
    assert sorted(Counter(p["host"] for p in rows).values()) == [2] * 6 + [3]


def test_each_participants_figures_are_consistent(sweep):
    for value in json.loads(sweep.export("--per", "participant", "--format", "json")):
        assert 0 <= value["start_delay_s"] < value["discovery_time_s"] < 120
        assert value["participant_discovery_time_s"] > value["start_delay_s"]
        assert sum(value[f"bytes_sent_{kind}"] for kind in CLASSES) == value["bytes_sent"] > 0
        for metric in ["bytes_sent", "bytes_received", "packets_sent", "packets_received", "cpu_s"]:
            assert 0 < value[metric] <= value[f"{metric}_total"]
        assert 0 < value["private_bytes"] < value["pss_bytes"] < value["rss_bytes"]
        assert value["rss_before_bytes"] < value["rss_bytes"]


def test_runs_summarise_participants_and_points_summarise_runs(sweep):
    participants, runs, points = (sweep.rows(per) for per in ("participant", "run", "point"))
    for metric in ["discovery_time_s", "bytes_received", "rss_bytes"]:
        for statistic, function in [("min", min), ("median", statistics.median), ("max", max)]:
            column = f"{metric}_{statistic}"
            for run in runs:
                values = [float(p[metric]) for p in participants if p["run"] == run["run"]]
                assert float(run[column]) == pytest.approx(function(values), abs=1e-8)
            for point in points:
                values = [float(r[column]) for r in runs if r["point"] == point["point"]]
                assert float(point[column]) == pytest.approx(statistics.median(values), abs=1e-8)


def test_every_format_holds_the_same_and_keeps_text_as_text(sweep):
    as_json = json.loads(sweep.export("--format", "json"))
    as_csv = list(csv.DictReader(io.StringIO(sweep.export())))
    assert [p["name"] for p in as_json] == [NAME] * 2
    assert [p["name"] for p in as_csv] == ["'" + NAME] * 2
    assert as_json[1]["discovery_time_s_max"] == float(as_csv[1]["discovery_time_s_max"])
    assert as_json[0]["identity"] is None
    markdown = sweep.export("--format", "markdown").splitlines()
    assert r"\<b\>\|a\|" in markdown[2]
    assert {line.replace(r"\|", "").count("|") for line in markdown} == {len(as_json[0]) + 1}


def test_the_store_keeps_the_campaign_its_qos_and_its_environment(sweep):
    database = sqlite3.connect(sweep.out / "results.db")
    assert database.execute("PRAGMA user_version").fetchone() == (2,)
    record = json.loads(database.execute("SELECT record FROM campaign").fetchone()[0])
    assert "participants: [4, 15]" in record["text"]
    assert "<sec>200</sec>" in record["documents"][0]["text"]
    assert len({host["address4"] for host in record["hosts"]}) == 7
    assert all(host["cores"] > 0 and host["kernel"].startswith("Linux") for host in record["hosts"])
    point = sweep.rows()[0]
    assert (point["lease_s"], point["announcement_period_s"], point["timeout_s"]) == ("200", "5", "120")
    assert len(point["middleware_build_id"]) == 40 and point["openssl_version"].startswith("3.")


def test_where_refuses_a_value_that_no_point_has(sweep):
    done = sweep.workspace.discobench("export", sweep.out, "--where", "participants=5", status=2)
    assert "the results have: 4, 15" in done.stderr and done.stdout == ""


def test_results_are_never_overwritten(sweep):
    before = (sweep.out / "results.db").read_bytes()
    done = sweep.workspace.discobench("run", "campaign.yaml", "--out", sweep.out, status=2)
    assert "already holds results" in done.stderr
    assert (sweep.out / "results.db").read_bytes() == before


def test_a_participant_that_cannot_match_gives_an_incomplete_run_with_no_time(bench):
    bench.write("incompatible.xml", INCOMPATIBLE_QOS)
    run = bench.run(
        "participants: 4\nrepetitions: 1\ntimeout: 3s\nqos: incompatible.xml", "--lab", "local:2", status=3
    )
    (row,) = run.rows("run")
    assert (row["status"], row["participants_complete"]) == ("incomplete", "0")
    assert "timeout after 3 s" in row["reason"]
    assert row["discovery_time_s_min"] == row["discovery_time_s_max"] == row["bytes_sent_max"] == ""
    (point,) = run.rows()
    assert (point["runs"], point["runs_complete"], point["discovery_time_s_max"]) == ("1", "0", "")
    assert {(p["complete"], p["discovery_time_s"]) for p in run.rows("participant")} == {("false", "")}


def test_a_buffer_that_the_kernel_cuts_short_is_recorded_and_warned_of(bench):
    run = bench.run("participants: 2\nrepetitions: 1\nreceive_buffer: [128 KiB, 1 GB]", "--lab", "local:1")
    hosts = {
        h["receive_buffer_asked_bytes"]: int(h["receive_buffer_granted_bytes"]) for h in run.rows("host")
    }
    assert hosts["131072"] == 131072 and hosts["1000000000"] < 1e9
    assert ["rmem_max" in point["warnings"] for point in run.rows()] == [False, True]


def test_a_dry_run_prints_the_plan_and_leaves_nothing(bench):
    run = bench.run("participants: 4\nrepetitions: 2", "--dry-run", "--set", "participants=[9, 100]")
    assert "40 expected matches" in run.stdout and "5000 expected matches" in run.stdout
    assert "estimated memory" in run.stdout and "host7" in run.stdout
    assert "domain=0 discovery=multicast transport=udp4 qos=benchmark\n" in run.stdout
    assert len(run.stdout.split("run  point  repetition  settings\n")[1].split("\n\n")[0].splitlines()) == 4
    assert not run.out.exists()


@pytest.mark.parametrize("campaign", sorted((ROOT / "campaigns").glob("*.yaml")), ids=lambda path: path.stem)
def test_the_shipped_campaigns_plan(bench, campaign):
    names = ["fastdds3", "fastdds-trixie", "fastdds-experimental"]
    builds = [f"--testapp={name}={bench.bin}/discobench-testapp-fastdds" for name in names]
    run = bench.start(campaign, "--dry-run", *builds)
    # The largest ones need more memory or threads than some machines have.
    assert run.process.wait() == 0 or "of memory" in run.stderr or " threads," in run.stderr, run.stderr
    assert "expected matches" in run.stdout


@pytest.mark.parametrize(("name", "hosts"), [("security-levels", 7), ("pre-shared-key", 12)])
def test_the_full_size_campaigns_plan_and_say_if_the_lab_is_too_small(bench, name, hosts):
    campaign = ROOT / f"campaigns/full-size/{name}.yaml"
    run = bench.run(
        campaign, "--dry-run", "--lab", f"local:{hosts}", prefix=["prlimit", "--nproc=4000"], status=2
    )
    assert f"{2 * 1500 * 1500} expected matches" in run.stdout and f"host{hosts} " in run.stdout
    # Each host counts the free threads at a moment of its own, so any may be the first to lack them.
    assert re.search(r"on the machine of host\d+, which need .* (threads|of memory),", run.stderr)
    assert len(run.stderr.splitlines()) < 30


@pytest.mark.parametrize(
    ("campaign", "options", "message"),
    [
        (
            "name: a\nparticipnts: 4",
            [],
            "campaign.yaml:2: unknown key 'participnts'\n hint: did you mean 'participants'?",
        ),
        (
            "name: a\nparticipants: 20000",
            ["--lab", "local:1"],
            "campaign.yaml:2: participants: 20000 of a domain on each host need ports",
        ),
        ("name: a\nparticipants: 50000", [], "of memory"),
        ("participants: 4\nhosts: 9", [], "campaign.yaml:2: hosts: 9 are asked for, and the lab has 7"),
        ("participants: 4\nmiddleware: fastds", [], "did you mean 'fastdds'?"),
        ("participants: 4\nqos: missing.xml", [], "campaign.yaml:2: cannot read"),
        ("participants: 4", ["--set", "timeout=3 apples"], "'apples' is not the unit of a duration"),
        ("participants: 4", ["--lab", "local:0"], "local:N"),
        ("participants: 4", ["--testapp", "x=/bin/true"], "not a discobench test application"),
        ("participants: 4", ["--frobnicate"], "--help"),
        ("# padding\n" * 120_000, [], "limit of 1 MiB"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "",
)
def test_bad_input_exits_2_before_anything_starts(bench, campaign, options, message):
    assert message in bench.refused(campaign, *options)


@pytest.mark.parametrize(("limit", "message"), [("--nofile=128", "descriptors"), ("--nproc=1500", "threads")])
def test_a_count_that_the_process_limits_cannot_hold_is_refused(bench, limit, message):
    assert message in bench.refused("participants: 300", "--lab", "local:1", prefix=["prlimit", limit])


def test_exporting_what_is_not_results_is_refused(bench):
    assert "no results" in bench.discobench("export", ".", status=2).stderr
    bench.write("results.db", "not a database, but long enough to be taken for one" * 40)
    assert "damaged" in bench.discobench("export", ".", status=2).stderr


@pytest.mark.quiet
@pytest.mark.full
@pytest.mark.parametrize(("participants", "lab"), [(100, "local:7"), (100, "local:12"), (99, "local:12")])
def test_a_hundred_participants_complete(bench, participants, lab):
    (run,) = bench.run(f"participants: {participants}\nrepetitions: 1\ntimeout: 8 min", "--lab", lab).rows(
        "run"
    )
    assert (run["status"], run["participants_complete"]) == ("complete", str(participants))
