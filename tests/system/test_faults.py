"""`loss` and outages: on frames in the local lab, and by the taps on a real one."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from harness import Gate, agent_of, inside_network_of, with_zenoh
from testbed import Testbed

LAB = ["--lab", "local:2", "--dashboard", "off"]
ZENOH = "participants: 4\nhosts: 2\nmiddleware: zenoh\nqos: benchmark\ndiscovery: server\nrepetitions: 1\n"


def waits_of_a_bystander(bench, keys):
    """The longest of each kind, in real seconds, through an outage of 0.7 s on the participants' clock."""
    gate = Gate(bench)
    steps = (
        "lease: 20s\nannouncement_period: 2s\nscenarios: {cut: [{outage: host1, for: 0.7s}, {wait: 0.8s}]}"
    )
    run = bench.start(f"{ZENOH}{keys}\n{steps}", *LAB, *bench.wrapped("zenoh", gate.shell))
    gate.await_arrival()
    program = [sys.executable, Path(__file__).parent / "apps/bystander.py"]
    sides = []
    for host, side in [("host2", "answer"), ("host1", "ask")]:
        command = [*inside_network_of(agent_of(run, host)), *program, side, "198.18.0.2"]
        sides.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        bench.cleanup.callback(sides[-1].wait)
        bench.cleanup.callback(sides[-1].kill)
        assert sides[-1].stdout.readline() == "ready\n"
    gate.open()
    run.wait()
    sides[1].kill()
    waits = Counter()
    for name, seconds in map(str.split, sides[1].stdout):
        waits[name] = max(waits[name], float(seconds))
    return waits


@with_zenoh
@pytest.mark.quiet
@pytest.mark.parametrize(("keys", "slowdown"), [("", 1), ("link_delay: 1ms", 1), ("slowdown: 2.7", 2.7)])
def test_an_outage_holds_for_any_program_and_tcp_waits_as_long_on_a_slowed_clock(bench, keys, slowdown):
    waits = {name: seconds / slowdown for name, seconds in waits_of_a_bystander(bench, keys).items()}
    assert 0.6 < waits["datagram"] < 0.9
    # The kernel repeats a segment after 0.2, 0.4 and 0.8 s, and a SYN after 1 s. With its own timers, 2.7
    # times slower clocks would see 1.2 s and 0.74 s. A SYN leaves only at a whole real second.
    assert waits["segment"] == pytest.approx(0.85, abs=0.15)
    assert 0.95 < waits["handshake"] < 1.35


@with_zenoh
@pytest.mark.parametrize("hosts", [1, 2])
def test_loss_drops_segments_which_tcp_repeats(bench, hosts):
    campaign = f"test: latency\nmiddleware: zenoh\nhosts: {hosts}\nloss: 5%\nsample_count: 150\nwarmup: 0s"
    run = bench.run(campaign + "\nrepetitions: 1", *LAB)
    (point,) = run.rows()
    assert (point["samples"], point["samples_lost"]) == ("150", "0")
    assert float(point["latency_max_us"]) > 100_000  # Half of the kernel's 0.2 s
    # About one segment each way for each sample.
    assert 3 <= sum(int(row["datagrams_dropped"]) for row in run.rows("participant")) < 45


def test_one_runs_faults_are_gone_in_the_next(bench):
    keys = "participants: 4\nmiddleware: cyclonedds\nlease: 1s\nannouncement_period: 0.2s\nrepetitions: 2\n"
    cases = "cases: [{scenario: none, loss: 10%, hosts: 1}, {scenario: cut}]"
    run = bench.run(f"{keys}scenarios: {{cut: [{{outage: host1}}]}}\n{cases}", *LAB)
    dropped = Counter()
    for row in run.rows("participant"):
        dropped[row["scenario"]] += int(row["datagrams_dropped"])
    assert dropped["cut"] == 0 < dropped["none"]
    # Had the cut lasted, the second run could not have made the matches that it loses.
    assert [row["matches_lost"] for row in run.rows("step")] == ["2", "2"]


def seconds_without_matches(run):
    matches = Counter()
    for row in run.rows("interval", "--where", "middleware=zenoh"):
        matches[float(row["time_s"])] += int(row["matches"])
    whole = [instant for instant, count in matches.items() if count == max(matches.values())]
    lacking = [instant for instant in matches if instant > whole[0] and instant not in whole]
    return lacking[-1] - lacking[0]


@with_zenoh
def test_a_real_labs_taps_do_what_the_local_lab_does_to_frames(bench):
    """After the lease Zenoh closes its connections, which blocks it until the peer answers, or for 10 s."""
    campaign = (
        "participants: 4\nhosts: 2\nqos: benchmark\nlease: 2s\nannouncement_period: 400ms\nrepetitions: 1\n"
        "timeout: 60s\nscenarios: {cut: [{outage: host1, for: 3s}]}\n"
        "cases: [{middleware: zenoh, discovery: server}, {middleware: cyclonedds},\n"
        "  {middleware: cyclonedds, scenario: none, loss: 20%}]"
    )
    frames = bench.start(campaign, *LAB)
    taps = Testbed(bench, 2).run(campaign)
    frames.wait()
    # Zenoh tries again after 1, 2 and 4 s, so a moment's difference can cost one such pause.
    assert seconds_without_matches(taps) == pytest.approx(seconds_without_matches(frames), abs=4.5)
    for run in [taps, frames]:
        (step,) = run.rows("step", "--where", "middleware=cyclonedds")
        assert (step["matches_lost"], step["recovered"]) == ("4", "true")
        lossy = run.rows("participant", "--where", "loss=20")
        dropped = sum(int(row["datagrams_dropped"]) for row in lossy)
        assert 0.05 < dropped / (dropped + sum(float(row["packets_received_total"]) for row in lossy)) < 0.5


def test_groups_a_scenario_and_the_probe_work_in_several_domains(bench):
    run = bench.run(
        """
        participants: 8
        domains: 2
        hosts: 2
        middleware: cyclonedds
        groups: {other: {participants: 3, middleware: fastdds}}
        lease: 1s
        announcement_period: 0.2s
        probe_interval: 10ms
        repetitions: 1
        scenarios: {all: [{join: 2}, {leave: other}, {outage: host2, for: 1.5s}]}
        """,
        *LAB,
    )
    rows = run.rows("participant")
    assert Counter((row["domain"], row["group"]) for row in rows) == {
        ("0", "main"): 5,
        ("1", "main"): 5,
        ("0", "other"): 2,
        ("1", "other"): 1,
    }
    # At the end each domain has 2 writers and 3 readers.
    assert sum(int(row["matches"]) for row in rows if row["group"] == "main") == 2 * 2 * 2 * 3
    join, leave, outage = run.rows("step")
    assert float(join["recovery_time_s"]) > 0
    # The group's two writers had 3 readers each, and its reader 2 writers.
    assert leave["matches_lost"] == "8"
    assert int(outage["matches_lost"]) > 0 and float(outage["probe_gap_s"]) > 1.4
