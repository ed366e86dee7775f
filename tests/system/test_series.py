"""Which points make a series, what a comparison covers, and the server's figures."""

import csv
import io

import pytest

LAB = ["--lab", "local:2"]
QUICK = "middleware: cyclonedds\nrepetitions: 1\n"


def legend(browser, run):
    browser.open((run.out / "report.html").as_uri())
    return browser.texts("#real-legend button")


def test_a_key_that_only_one_case_sets_splits_the_series(bench, browser):
    campaign = QUICK + "cases: [{participants: [2, 3]}, {participants: [4, 5], discovery: unicast}]"
    assert "point 1: participants=2 discovery=multicast" in bench.run(campaign, *LAB, "--dry-run").stdout
    run = bench.run(campaign, *LAB)
    assert [(row["discovery"], row["fitted_from"], row["fitted_to"]) for row in run.rows("series")] == [
        ("multicast", "2", "3"),
        ("unicast", "4", "5"),
    ]
    assert "discovery=unicast" in run.stdout
    assert legend(browser, run) == ["discovery multicast", "discovery unicast"]


def test_a_longer_timeout_and_topics_that_follow_the_size_split_none(bench, browser):
    cases = """
        cases:
          - {participants: [2, 4], topics_per_participant: 0.5}
          - {participants: 6, topics_per_participant: 0.5, timeout: 200s}
          - {participants: [4, 6], topics: 2}
    """
    run = bench.run(cases, *LAB, "--set=middleware=cyclonedds", "--set=repetitions=1")
    assert [row["sizes_fitted"] for row in run.rows("series")] == ["3", "2"]
    assert legend(browser, run) == ["topics per participant 0.5", "topics 2"]


def test_compare_covers_the_idling_that_the_campaign_asked_for(bench):
    campaign = "middleware: cyclonedds\nparticipants: 2\nrepetitions: 5\nidle: 0.5s"
    campaign += "\nannouncement_period: [200ms, 20ms]"
    run = bench.run(campaign, *LAB)
    options = ["--by=announcement_period=200ms,20ms", "--format=csv"]
    rows = csv.DictReader(io.StringIO(bench.discobench("compare", run.out, *options, status=4).stdout))
    assert {row["metric"]: row["verdict"] for row in rows}["idle_bytes_sent_per_s_median"] == "worse"


def test_the_servers_figures_are_shown_for_joiners_and_stalls_too(bench):
    campaign = """
        participants: 4
        discovery: server
        repetitions: 1
        cases: [{late_joiners: 1}, {timeout: 0.1s}]
    """
    run = bench.run(campaign, *LAB, status=3)
    joined, stalled = run.rows()
    assert int(joined["server_incumbent_bytes_sent_max"]) > 0
    assert stalled["runs_complete"] == "0" and stalled["server_bytes_sent_max"] != ""
    first = [one for one in run.rows("participant") if one["point"] == "1" and one["role"] != "joiner"]
    share = int(first[-1]["bytes_sent_total"]) / sum(int(one["bytes_sent_total"]) for one in first)
    assert float(joined["server_traffic_share_percent_max"]) == pytest.approx(100 * share)
    table = run.stdout.split("What does the server cost?\n")[1].splitlines()
    assert f"{100 * share:.3g}%" in table[1] and "timeout=0.1s" in table[2]


def test_a_search_says_when_it_measures_the_stagger(bench):
    run = bench.run(QUICK + "search: {budget: 0.3s, from: 2, to: 5}\nstagger: 0.2s", *LAB)
    assert "`stagger` alone uses up the search's budget at 3 participants" in run.stderr
    (series,) = run.rows("series")
    assert "`stagger` alone takes" in series["remarks"] and "`stagger` alone takes" in run.stdout
