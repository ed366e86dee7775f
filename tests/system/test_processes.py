"""Participants that share a process, or reach each other through shared memory."""

from pathlib import Path

import pytest
from harness import MIDDLEWARES, has_started, release_of, wait_until

LAB = ["--lab", "local:2"]
SHARED = "participants: 8\nparticipants_per_process: 3\nrepetitions: 1\n"


def started(run, count):
    def found():
        pids = list(filter(has_started, run.processes("discobench-testapp")))
        return len(pids) == count and pids

    return wait_until(found, "the participants have started")


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_a_processes_figures_are_counted_once(bench, middleware):
    run = bench.run(SHARED + f"middleware: {middleware}", *LAB)
    rows = run.rows("participant")
    assert [row["matches"] for row in rows] == ["4"] * 8
    assert [row["process"] for row in rows] == ["0", "0", "0", "3", "3", "3", "6", "6"]
    for column in ["cpu_s", "rss_bytes", "bytes_sent", "bytes_sent_total"]:
        assert [row["index"] for row in rows if row[column]] == ["0", "3", "6"]
    sent = sum(int(row["packets_sent_total"] or 0) for row in rows)
    assert 0 < sent <= sum(int(host["udp_packets_sent"]) for host in run.rows("host"))
    assert run.rows()[0]["in_process_shortcut"] == "true"
    assert "in-process short cut on" in run.rows()[0]["overrides"]


def test_the_kernel_sees_as_many_processes(bench):
    run = bench.start(SHARED + "idle: 10min", *LAB)
    started(run, 3)
    assert len(run.processes("discobench-testapp")) == 3


def test_the_short_cut_spares_the_datagrams_of_endpoint_discovery(bench):
    campaign = "participants: 4\nparticipants_per_process: 4\nin_process_shortcut: [true, false]"
    run = bench.run(campaign + "\nrepetitions: 1", *LAB)
    sent = {row["in_process_shortcut"]: float(row["bytes_sent_sedp_max"]) for row in run.rows()}
    assert sent["true"] == 0 < sent["false"]
    assert "always matches" in bench.refused(
        SHARED + "middleware: cyclonedds\nin_process_shortcut: false", *LAB
    )


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_shared_processes_authenticate_and_meet_joiners(bench, middleware):
    campaign = f"""
        middleware: {middleware}
        participants: 4
        participants_per_process: 2
        {"in_process_shortcut: false" * (middleware == "fastdds")}
        security: secure-discovery
        late_joiners: 2
        repetitions: 1
    """
    rows = bench.run(campaign, *LAB).rows("participant")
    assert [(row["matches"], row["peers_authenticated"]) for row in rows] == [("3", "5")] * 6


def test_shared_memory_stays_within_a_host_and_goes_with_the_run(bench):
    before = set(Path("/dev/shm").iterdir())
    run = bench.start("participants: 4\ntransport: udp4+shm\nidle: 10min\nrepetitions: 1", *LAB)

    def segments(pid):
        lines = [line.split() for line in Path(f"/proc/{pid}/maps").read_text().splitlines()]
        return {(line[3], line[4]) for line in lines if line[5:] and "/dev/shm/fast" in line[5]}

    def by_host():
        hosts = {}
        for pid in started(run, 4):
            hosts.setdefault(Path(f"/proc/{pid}/ns/net").readlink(), []).append(segments(pid))
        return all(one & other for one, other in hosts.values()) and list(hosts.values())

    first, second = wait_until(by_host, "the participants of each host share a segment")
    assert not set.union(*first) & set.union(*second)
    assert set(Path("/dev/shm").iterdir()) == before


def test_a_run_leaves_no_segment_to_the_next(bench):
    seen = bench.path / "seen"
    look = f'[[ $INDEX == 0 ]] && echo "segments:" $(ls /dev/shm | grep fast) >>"{seen}"'
    campaign = "participants: 4\ntransport: udp4+shm\ndiscovery: [multicast, unicast, server]\nrepetitions: 1"
    run = bench.run(campaign, "--lab", "local:1", *bench.wrapped("fastdds", look))
    assert seen.read_text().splitlines() == ["segments:"] * 3
    assert all("leave out what goes through shared memory" in point["warnings"] for point in run.rows())


def test_secure_discovery_over_shared_memory_is_refused_where_it_can_stall(bench):
    campaign = "participants: 4\ntransport: udp4+shm\nsecurity: secure-discovery"
    if release_of("fastdds") < (2, 10):
        assert "can stall in secure discovery over shared memory" in bench.refused(campaign, *LAB)
    else:
        bench.run(campaign, *LAB)
