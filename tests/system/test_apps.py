"""Unmodified programs as participants, and completion by the wire."""

import fcntl
import json
import re
import subprocess

import pytest
from capture import fields
from harness import BIN, MIDDLEWARES, ROOT, descendants, is_running, wait_until
from testbed import Testbed

LAB = ["--lab", "local:3", "--dashboard", "off"]
ONCE = "repetitions: 1\ntimeout: 60s\n"
PERF = "perf=ddsperf -i {domain} sub"
LEASE_S = 2
TIMERS = "<Discovery><LeaseDuration>2s</LeaseDuration><SPDPInterval>300ms</SPDPInterval></Discovery>"
SHORT_LEASE = f"perf=CYCLONEDDS_URI='{TIMERS}' ddsperf -i {{domain}} sub"


@pytest.fixture(scope="session")
def dust():
    """The option that runs a small program on Dust DDS, from its makers' wheel."""
    tools, wanted = BIN.parent / "test-tools", ROOT / "scripts/packages/test.pip"
    with wanted.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (tools / "bin/pip").exists():
            subprocess.run(["/usr/bin/python3", "-m", "venv", tools], check=True)
        subprocess.run([tools / "bin/pip", "install", "--quiet", "--requirement", wanted], check=True)
    return f"dust={tools}/bin/python {ROOT}/tests/system/apps/dust.py {{domain}} {{role}} {{topic}}"


def numbers(rows, column):
    return [float(row[column]) for row in rows]


def built(bench, name, source, *flags):
    subprocess.run(["gcc", bench.write(f"{name}.c", source), "-o", bench.path / name, *flags], check=True)
    return f"{name}=./{name}"


def test_ddsperf_is_counted_as_tshark_and_the_kernel_count_it(bench):
    run = bench.run(f"participants: 3\napp: perf\n{ONCE}", "--app", PERF, "--capture", *LAB)
    (point,) = run.rows()
    assert [point[key] for key in ("middleware", "app", "completion")] == ["perf", "perf", "wire"]
    assert "completion is read from the wire" in point["warnings"]
    for row, host in zip(run.rows("participant"), run.rows("host"), strict=True):
        (capture,) = (run.out / "captures").glob(f"*{host['host']}*")
        own = f"ip.src == 198.18.0.{host['host'][-1]}"
        guids = fields(capture, f"{own} && rtps.param.endpoint_guid", "rtps.param.endpoint_guid")
        assert int(row["writers"]) + int(row["readers"]) == len(
            {guid for (some,) in guids for guid in some.split(",")}
        )
        assert host["tap_packets_sent"] == host["udp_packets_sent"]
        assert float(row["enable_time_s"]) < float(row["discovery_time_s"])
        assert float(row["cpu_s"]) > 0 and float(row["rss_bytes"]) > 2**20


def test_dust_dds_runs_alone_and_beside_both_test_applications(bench, dust):
    run = bench.run(f"participants: 4\napp: dust\nlate_joiners: 1\n{ONCE}", "--app", dust, *LAB)
    rows = run.rows("participant")
    assert [(row["role"], row["matches"]) for row in rows] == [("writer", "3")] * 2 + [
        ("reader", "2")
    ] * 2 + [("joiner", "2")]
    assert all(numbers(rows[:4], "incumbent_bytes_received"))

    groups = (
        "groups: {theirs: {participants: 2, app: dust}, other: {participants: 2, middleware: cyclonedds}}"
    )
    mixed = bench.run(f"participants: 2\nlease: 30s\n{groups}\n{ONCE}", "--app", dust, *LAB)
    assert "`lease` does not reach the app dust" in mixed.stderr
    assert "`participant_ids` is auto for all" in mixed.rows()[0]["overrides"]
    # Dust's type has another name than the test applications'.
    assert {(row["group"], row["matches"], row["peers_found"]) for row in mixed.rows("participant")} == {
        ("main", "2", "5"),
        ("other", "2", "5"),
        ("theirs", "1", "5"),
    }


def test_the_wire_finds_the_library_s_matches_and_nearly_its_time(bench):
    robot = f"topology: {ROOT}/campaigns/mobile-robot.json\ncomposition: process\n"
    run = bench.run(
        f"{robot}middleware: {json.dumps(MIDDLEWARES)}\ncompletion: [library, wire]\n{ONCE}", *LAB
    )
    rows = run.rows("participant")
    by_wire, by_library = ([row for row in rows if row["completion"] == kind] for kind in ("wire", "library"))
    for column in ("matches", "writers", "readers"):
        assert numbers(by_wire, column) == numbers(by_library, column)
    for row in by_wire:
        assert float(row["library_discovery_time_s"]) > 0 and row["announcements_unacknowledged"] == "0"
    assert {row["library_discovery_time_s"] for row in by_library} == {""}


def test_a_program_is_told_its_place_and_its_children_end_with_it(bench):
    script = bench.script(
        "launch",
        """
        echo "$1 $2 $DISCOBENCH_ROLE $DISCOBENCH_ADDRESS $DISCOBENCH_PEERS" >told-$DISCOBENCH_INDEX
        echo "$ROS_DOMAIN_ID $MINE" >>told-$DISCOBENCH_INDEX
        (setsid sleep 600 & echo $! >stray-$DISCOBENCH_INDEX)
        ddsperf -i $DISCOBENCH_DOMAIN sub
        """,
    )
    app = ["--app", f"own={script} 'a b' {{index}}/{{participants}}", "--testapp-env", "own:MINE=yes"]
    run = bench.run(f"participants: 2\nhosts: 2\nmiddleware: own\n{ONCE}", *app, *LAB)
    assert (bench.path / "told-1").read_text() == "a b 1/2 reader 198.18.0.2 198.18.0.1,198.18.0.2\n0 yes\n"
    assert not any(is_running(int(file.read_text())) for file in bench.path.glob("stray-*"))
    assert min(numbers(run.rows("participant"), "rss_bytes")) > 5 * 2**20  # ddsperf's, and not the shell's

    for file in bench.path.glob("stray-*"):
        file.unlink()
    killed = bench.start(f"participants: 2\napp: own\nidle: 10min\n{ONCE}", *app, *LAB)
    wait_until(lambda: len(killed.processes("ddsperf")) == 2, "the programs run")
    everything = descendants(killed.process.pid)
    killed.process.kill()
    wait_until(lambda: not any(map(is_running, everything)), "all have ended")


def test_a_scenario_s_figures_follow_the_announced_lease(bench):
    steps = "{leave: host1, for: 1s}, {outage: host2, for: 500ms}, {outage: host2, for: 3s}"
    steps += ", {join: 1}, {crash: host3}"
    run = bench.run(
        f"participants: 3\napp: perf\nscenarios: {{all: [{steps}]}}\n{ONCE}", "--app", SHORT_LEASE, *LAB
    )
    leave, short, long, join, crash = run.rows("step")
    assert float(leave["detection_time_s"]) < 1 and float(leave["recovery_time_s"]) > 0
    assert [short[column] for column in ("matches_lost", "recovery_time_s", "detection_time_s")] == [
        "0",
        "0",
        "",
    ]
    assert float(long["matches_lost"]) > 0 and float(long["recovery_time_s"]) > 0 < float(
        join["recovery_time_s"]
    )
    for silence in (long, crash):
        assert LEASE_S - 1 < float(silence["detection_time_s"]) < LEASE_S + 0.5
    assert crash["matches_stale"] == "0"


def test_test_applications_carry_the_probe_beside_a_program(bench):
    campaign = f"participants: 2\napp: perf\nprobe_interval: 10ms\nidle: 1s\n{ONCE}"
    assert "an app cannot carry it" in bench.refused(campaign, "--app", PERF, *LAB)
    ends = "groups: {ends: {participants: 2, middleware: cyclonedds}}"
    (row,) = bench.run(campaign + ends, "--app", PERF, *LAB).rows("run")
    assert float(row["probe_latency_p50_us"]) > 0


def test_links_and_loss_reach_a_program(bench):
    run = bench.run(
        f"participants: 3\napp: perf\nlink_delay: 100ms\nloss: 20%\n{ONCE}",
        "--app",
        SHORT_LEASE.replace("2s", "60s"),
        *LAB,
    )
    rows = run.rows("participant")
    assert min(numbers(rows, "discovery_time_s")) > 0.2 and sum(numbers(rows, "datagrams_dropped")) > 0


ANNOUNCER = r"""
#include <arpa/inet.h>
#include <dds/dds.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
int main(void) {
  for (int made = 0; made < PARTICIPANTS; ++made) dds_create_participant(0, NULL, NULL);
  for (;;) WAIT;
}
"""


def test_slowed_clocks_reach_a_program_or_it_is_refused(bench):
    # Each program announces itself at a period of its own clock, so its rate on that clock stays the same.
    campaign = f"participants: 2\nslowdown: [1, 3]\nidle: 1.5s\nquiet_time: 500ms\n{ONCE}"
    usual, slowed = numbers(
        bench.run(f"{campaign}app: perf", "--app", SHORT_LEASE, *LAB).rows(), "idle_packets_sent_per_s_median"
    )
    assert slowed == pytest.approx(usual, rel=0.6)
    raw = built(
        bench,
        "raw",
        ANNOUNCER,
        "-DPARTICIPANTS=1",
        "-DWAIT=syscall(SYS_nanosleep, &(struct timespec){1}, 0)",
        "-lddsc",
    )
    refused = bench.run(f"participants: 2\napp: raw\nslowdown: 2\n{ONCE}", "--app", raw, *LAB, status=2)
    assert "no clock but the real one" in refused.stderr and refused.rows()[0]["discovery_time_s_max"] == ""


@pytest.mark.full
def test_dust_announces_itself_by_its_slowed_clock(bench, dust):
    campaign = f"participants: 2\napp: dust\nslowdown: [1, 3]\nidle: 20s\n{ONCE}"
    usual, slowed = numbers(bench.run(campaign, "--app", dust, *LAB).rows(), "idle_packets_sent_per_s_median")
    assert slowed == pytest.approx(usual, rel=0.3)


def test_a_modelled_host_confines_a_program_s_children(bench):
    campaign = f"participants: 2\nhosts: 2\napp: own\nhost_cores: 2\n{ONCE}"
    run = bench.run(campaign, "--app", "own=sh -c 'ddsperf sub; true'", *LAB)
    assert run.rows()[0]["clock"] == "modelled" and all(numbers(run.rows("host"), "modelled_cpu_percent"))


def test_a_program_that_cannot_be_measured_is_named(bench):
    campaign = "participants: 2\nrepetitions: 1\ntimeout: 2s\napp: own"
    unlicensed = bench.script("unlicensed", "echo no licence for $DISCOBENCH_ROLE >&2; exit 7")
    ended = bench.run(campaign, "--app", f"own={unlicensed}", *LAB, status=3)
    assert re.search("exited with status 7.*; its last lines: no licence for", ended.rows("run")[0]["reason"])
    assert (
        bench.run(campaign, "--app", "own=sleep 600", *LAB, status=3).rows("run")[0]["cause"]
        == "silent-program"
    )
    twins = built(bench, "own", ANNOUNCER, "-DPARTICIPANTS=2", "-DWAIT=pause()", "-lddsc")
    assert (
        "more than one participant"
        in bench.run(campaign.replace("2s", "60s"), "--app", twins, *LAB, status=2).stderr
    )
    both = "own=sh -c 'ddsperf sub & ddsperf sub & sleep 600'"
    assert (
        "several processes" in bench.run(campaign.replace("2s", "60s"), "--app", both, *LAB, status=2).stderr
    )
    group = "<Discovery><SPDPMulticastAddress>239.255.1.{index}</SPDPMulticastAddress></Discovery>"
    own_groups = f"own=CYCLONEDDS_URI='{group}' ddsperf sub"
    apart = bench.run(campaign, "--app", own_groups, *LAB, status=3)
    assert "multicast and peers agree" in apart.stdout
    plain = f"own={BIN.parent}/tests/plain/plain-fastdds"
    assert (
        "through shared memory"
        in bench.run(f"{ONCE}participants: 2\napp: own\nhosts: 1", "--app", plain, *LAB, status=2).stderr
    )


def test_bad_commands_and_keys_are_refused_before_anything_starts(bench):
    bench.write("windows", b"#!/bin/sh\r\nddsperf sub\r\n").chmod(0o755)
    static = built(bench, "own", "int main(void) { return 0; }", "-static")
    for keys, option, said in [
        ("app: own", "own=no-such-program", "cannot run 'no-such-program'"),
        ("app: own", static, "linked statically"),
        (
            "app: own",
            "own=ddsperf {domian}",
            "no placeholder, outside of quotes\n hint: did you mean 'domain'?",
        ),
        ("app: own", "own=ddsperf 'sub", "not closed"),
        ("app: own", "own=ddsperf sub >log", "needs a shell"),
        ("app: own", "own=ddsperf -i $DISCOBENCH_DOMAIN", "use a placeholder"),
        ("app: own", "own=./windows", "has Windows line endings"),
        ("app: own", "ddsperf sub", "is not NAME=COMMAND"),
        ("app: fastdds", "fastdds=ddsperf sub", "is taken"),
        ("app: pref", PERF, "did you mean 'perf'?"),
        ("app: /bin/true", PERF, "no program called '/bin/true'"),
        ("", PERF, "add `--set app=perf`"),
        ("app: perf\ncompletion: library", PERF, "tells nobody of its matches"),
        ("app: perf\nsecurity: secure-discovery", PERF, "with DDS Security"),
        ("app: perf\nsecurity: psk-aes128", PERF, "needs room in each datagram"),
    ]:
        assert said in bench.refused(f"participants: 2\n{keys}", "--app", option, "--lab", "local:1"), keys


def test_over_ssh_the_command_travels_and_a_standing_agent_keeps_its_own(bench):
    campaign = f"participants: 2\napp: perf\n{ONCE}"
    interface = '<General><Interfaces><NetworkInterface name="{interface}"/></Interfaces></General>'
    on_dds = f"perf=CYCLONEDDS_URI='{interface}' ddsperf -i {{domain}} sub"
    bed = Testbed(bench, 2)
    assert bed.run(campaign, "--app", on_dds, "--copy-programs").rows()[0]["runs_complete"] == "1"
    assert not any(host.processes("ddsperf") for host in bed.hosts)

    credentials = bed.issue_credentials()
    for host in bed.hosts:
        host.start_agent(credentials, "--app", on_dds)
    assert bed.run(campaign).rows()[0]["runs_complete"] == "1"
    assert "only the programs that it was started with" in bed.run(campaign, "--app", PERF, status=2).stderr
