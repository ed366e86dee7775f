"""The search, stop_after and thresholds, on a live lab."""

import signal
from xml.etree import ElementTree

from harness import Gate

# Participants 9 and up hear nothing, because they have another pre-shared key.
CEILING = "[[ $INDEX -lt 9 ]] || echo another > pre_shared_key"
SECURED = "middleware: cyclonedds\nsecurity: hmac-only\n"


def test_a_search_finds_the_size_at_which_runs_start_to_stall_and_resumes(bench):
    campaign = SECURED + "search: {budget: 4s, from: 3, to: 30, step: 3}\nrepetitions: 2\ntimeout: 4s\n"
    gate = Gate(bench)
    options = [
        "--lab=local:2",
        *bench.wrapped("cyclonedds", f"{CEILING}\n[[ $INDEX != 5 ]] || {{ {gate.shell}; }}"),
    ]
    run = bench.start(campaign, *options)
    gate.await_arrival()
    run.process.send_signal(signal.SIGINT)
    assert "the search has not ended" in run.wait(130).stdout
    gate.open()
    again = ["run", "campaign.yaml", *options, "--out", run.out, "--resume"]
    assert "budget was '4s', and is now '3s'" in bench.discobench(*again, "--set=search=3s", status=2).stderr

    done = bench.discobench(*again, "--junit=search.xml")
    assert [row["participants"] for row in run.rows("run")] == [
        "3",
        "3",
        "6",
        "6",
        "12",
        "9",
        "9",
        "15",
        "18",
    ]
    assert [row["participants"] for row in run.rows()] == ["3", "6", "9", "12", "15", "18"]
    [series] = run.rows("series")
    assert [series[name] for name in ("holds_up_to", "smallest_failing", "monotonic")] == ["9", "12", "true"]
    assert "12 (incomplete)" in done.stdout
    assert "holds up to 9; fails at 12" in ElementTree.parse(bench.path / "search.xml").findtext(
        ".//testcase/system-out"
    )


def test_a_dry_run_of_a_search_skips_the_sizes_that_the_lab_cannot_hold(bench):
    run = bench.run("participants: 5\n", "--dry-run", "--set", "search={budget: 10s, to: 60000, step: 10}")
    assert "skipped: past what the lab's memory" in run.stderr
    assert run.stdout.count("expected matches") == 2
    assert "point 1: participants=10\n" in run.stdout


def test_stop_after_skips_the_rest_of_a_series(bench):
    campaign = SECURED + "participants: [20, 4, 10]\nrepetitions: 2\ntimeout: 4s\nstop_after: 1\n"
    run = bench.run(
        campaign, "--lab=local:2", "--junit=run.xml", *bench.wrapped("cyclonedds", CEILING), status=3
    )
    assert [row["status"] for row in run.rows("run")] == ["complete"] * 2 + ["incomplete"] + ["skipped"] * 3
    assert [point["skip_codes"] for point in run.rows() if point["participants"] == "20"] == [
        "series-stopped"
    ]
    assert "skipped: `stop_after` ended the series at participants=10, after 1 incomplete run" in run.stdout
    cases = ElementTree.parse(bench.path / "run.xml").findall(".//testcase")
    assert [case[0].tag for case in cases] == ["skipped", "system-out", "failure"]


def test_thresholds_gate_a_campaign(bench):
    campaign = "participants: 2\nrepetitions: 1\nthresholds:\n  discovery_time_s_max: 2 min\n"
    assert [row["verdict"] for row in bench.run(campaign, "--lab=local:2").rows("threshold")] == ["met"]
    campaign += "  rss_bytes_max: 1 KiB\n  server_cpu_s_max: 1h\n"
    run = bench.run(campaign, "--lab=local:2", "--junit=run.xml", status=4)
    assert [row["verdict"] for row in run.rows("threshold")] == ["met", "not met", "missing"]
    assert "2 of 3 not met" in run.stdout
    cases = ElementTree.parse(bench.path / "run.xml").findall(".//testcase")
    assert [case[0].tag for case in cases] == ["system-out", "system-out", "failure", "error"]
    assert "cannot write" in bench.refused(campaign, "--junit=campaign.yaml/run.xml")
