"""What `analyze` finds wrong, and what it does not. test_remedies.py looks in each stall's capture."""

import json

import pcaps
import pytest
from capture import table
from harness import MIDDLEWARES, release_of
from pcaps import crowded, datagram, endpoint, hello, troubled

ONCE = "repetitions: 1\nqos: default\n"


def captures_of(bench, keys):
    run = bench.run(keys + ONCE, "--capture", "--lab=local:3", "--dashboard=off")
    return sorted(run.out.glob("captures/*"))


@pytest.mark.quiet
@pytest.mark.skipif(release_of("fastdds") >= (2, 10), reason="later releases repeat less")
def test_45_participants_of_fast_dds_make_a_storm_and_complete(bench, browser):
    captures = captures_of(bench, "participants: 45\nhosts: 2\n")
    storm = next(row for row in table(bench, "problem", *captures) if row["kind"] == "storm")
    assert storm["cause"] == "joiner" and "'discobench_topic_0'" in storm["problem"]
    busiest = max(table(bench, "interval", *captures), key=lambda row: int(row["packets_sent"]))
    assert float(storm["time_s"]) < float(busiest["time_s"]) <= float(storm["until_s"]) + 0.1
    bench.discobench("analyze", *captures, "--fail-on", "storm", "--report", "report.html", status=4)
    browser.open((bench.path / "report.html").as_uri())
    chart = 'Chart.getChart(document.querySelector("#timeline-2 canvas"))'
    band = json.loads(
        browser.driver.execute_script(f"return JSON.stringify({chart}.config.options.plugins.bands)")
    )
    assert (band["list"][0]["from_s"], band["list"][0]["to_s"]) == (
        float(storm["time_s"]),
        float(storm["until_s"]),
    )


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_a_healthy_system_earns_an_all_clear_only_with_enough_of_it(bench, middleware):
    timers = "lease: 5s\nannouncement_period: 500ms\nidle: 6s\n"
    captures = captures_of(bench, f"participants: 6\nmiddleware: {middleware}\n{timers}")
    assert (
        "Nothing looks wrong, by all 12 checks."
        in bench.discobench("analyze", *captures, "--fail-on=any").stdout
    )
    assert [row["event"] for row in table(bench, "event", *captures)][:6] == ["join"] * 6
    one_host = {row["kind"]: row["outcome"] for row in table(bench, "check", captures[0])}
    assert (one_host["loss"], one_host["one-way"], one_host["expired-lease"]) == (
        "not-shown",
        "partial",
        "clear",
    )
    said = bench.discobench("analyze", captures[0], "--fail-on=loss")
    assert "Nothing looks wrong" not in said.stdout and "cannot show `loss`" in said.stderr


@pytest.mark.parametrize(
    "keys",
    [
        "discovery: server",
        "discovery: unicast\nmiddleware: cyclonedds",
        "discovery: hub",
        "security: secure-discovery",
        "security: psk-aes256\nmiddleware: cyclonedds",
        "participants_per_process: 2",
        "slowdown: 3\nlease: 2500ms",  # In real time, each pause is longer than the lease
        "scenarios: {s: [{leave: 1}, {join: 1}]}",
        "groups: {other: {participants: 2, middleware: cyclonedds}}",
    ],
)
def test_other_healthy_systems_show_no_problem(bench, keys):
    timers = "announcement_period: 1s\nidle: 3s\n"
    captures = captures_of(bench, f"participants: 6\n{timers}{keys}\n")
    for some in [captures, *([one] for one in captures)]:
        assert table(bench, "problem", *some) == []


def test_fail_on_gives_a_status_for_the_named_kinds_alone(bench):
    capture = troubled(bench.path / "troubled.pcap", "a")
    bench.discobench("analyze", capture)
    bench.discobench("analyze", capture, "--fail-on", "storm, restart")
    for options in (["--fail-on=storm,Expired_Lease"], ["--fail-on=storm", "--fail-on=any", "--per=topic"]):
        done = bench.discobench("analyze", capture, *options, status=4)
        assert "shows `expired-lease`" in done.stderr and done.stdout


def test_the_summary_has_ros_names_and_counts_pairs(bench):
    frames = [(1, datagram(n, hello(n))) for n in (1, 2)]
    service = endpoint(1, 1, False, "rq/r1/lidar/get_parametersRequest")
    frames += [
        (1, datagram(1, service, endpoint(1, 1, True, "rt/scan"))),
        (1, datagram(2, endpoint(2, 1, False, "rt/scan"))),
    ]
    capture = pcaps.write_pcap(bench.path / "named.pcap", frames)
    summary = bench.discobench("analyze", capture).stdout
    assert "Matched pairs 1\n" in summary and table(bench, "system", capture)[0]["matches"] == "2"
    assert (
        "\n/r1/lidar " in summary
        and "\n/scan " in summary
        and "/r1/lidar/get_parameters (requests)" in summary
    )
    assert pcaps.prefix(1).hex() not in summary and pcaps.prefix(2).hex() in summary


def test_a_large_topology_is_one_that_run_takes_or_is_not_written(bench):
    bench.discobench("analyze", crowded(bench.path / "large.pcap", 30_000), "--topology", "large.json")
    assert (bench.path / "large.json").stat().st_size > 2**20
    assert "30000" in bench.run("topology: large.json", "--dry-run", "--lab=local:1").stdout.replace(",", "")
    huge = crowded(bench.path / "huge.pcap", 100_002)
    said = bench.discobench("analyze", huge, "--topology", "huge.json", status=2).stderr
    assert "100000 endpoints" in said and "--from" in said and not list(bench.path.glob("huge.[jy]*"))
