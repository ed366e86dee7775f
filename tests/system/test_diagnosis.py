"""Real stalls, and what discobench says of each."""

import os
import signal
import subprocess

import pytest
from capture import fields
from harness import MIDDLEWARES, WITHOUT_SERVERS_RACE, Gate, has_started, inside_network_of, wait_until

MULTICAST = "ip daddr 224.0.0.0/4 drop"


def diagnosis(run):
    (row,) = run.rows("run")
    assert row["status"] == "incomplete" and row["evidence"] and row["remedy"]
    assert row["evidence"] in run.stdout and row["remedy"] in run.stdout
    assert run.rows()[0]["cause"] == row["cause"]
    assert row["cause"] in (run.out / "report.html").read_text()
    return row


def behind_firewalls(bench, campaign, middleware, rules, participants=6):
    """Runs on three hosts, where `rules` gives some of them a rule for what arrives from the others."""
    gate = Gate(bench)
    run = bench.start(
        f"participants: {participants}\nrepetitions: 1\ntimeout: 4s\nmiddleware: {middleware}\n{campaign}",
        *["--lab", "local:3", *bench.wrapped(middleware, gate.shell)],
    )
    gate.await_arrival()
    for agent in run.processes("discobench-agent"):
        with open(f"/proc/{agent}/cmdline") as arguments:
            host = next(word for word in arguments.read().split("\0") if word.startswith("--name="))[7:]
        if host in rules:
            own = f"ip saddr 198.18.0.{host[4:]} accept; iif lo accept"
            chain = f"type filter hook input priority 0; {own}; {rules[host]};"
            table = f"table ip wall {{ chain arriving {{ {chain} }}; }}"
            subprocess.run([*inside_network_of(agent), "/usr/sbin/nft", table], check=True)
    gate.open()
    return run.wait(3)


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_multicast_that_does_not_pass(bench, middleware):
    row = diagnosis(behind_firewalls(bench, "", middleware, {f"host{n}": MULTICAST for n in "123"}))
    assert (row["phase"], row["cause"]) == ("participants", "multicast-blocked")
    # Each host has a writer and a reader, which found only each other.
    assert row["matches_missing"] == "12"
    assert sorted(gap.split(" (")[0] for gap in row["gaps"].split("; ")) == [
        f"host{one} with host{other}: 2" for one in "123" for other in "123" if one != other
    ]


@pytest.mark.parametrize(("middleware", "mode"), [("fastdds", "multicast"), ("cyclonedds", "unicast")])
def test_a_host_that_is_cut_off(bench, middleware, mode):
    rules = {"host1": "ip saddr 198.18.0.2 drop", "host2": "drop", "host3": "ip saddr 198.18.0.2 drop"}
    row = diagnosis(behind_firewalls(bench, f"discovery: {mode}", middleware, rules))
    assert (row["phase"], row["cause"], row["matches_missing"]) == ("participants", "host-cut-off", "8")
    assert row["evidence"] == "host2 heard no other host, and none heard it"
    assert all("host2" in gap for gap in row["gaps"].split("; "))


def test_incompatible_qos(bench):
    bench.write(
        "my.xml",
        """
        <profiles>
          <data_writer profile_name="w" is_default_profile="true">
            <qos><durability><kind>VOLATILE</kind></durability></qos></data_writer>
          <data_reader profile_name="r" is_default_profile="true">
            <qos><durability><kind>TRANSIENT_LOCAL</kind></durability></qos></data_reader>
        </profiles>
        """,
    )
    row = diagnosis(bench.run("participants: 4\nrepetitions: 1\ntimeout: 3s\nqos: my.xml", status=3))
    assert (row["phase"], row["cause"], row["matches_missing"]) == ("endpoints", "incompatible-qos", "8")
    assert "on discobench_topic_0 lacks participant" in row["gaps"]


def test_socket_buffers_that_overflow(bench):
    run = bench.run("participants: 40\nrepetitions: 1\ntimeout: 1s\nreceive_buffer: 4096", status=3)
    row = diagnosis(run)
    assert row["cause"] == "buffer-overflow" and f"dropped {row['udp_drops']} datagrams" in row["evidence"]


@pytest.mark.quiet
def test_a_saturated_cpu(bench):
    # Small domains send so few datagrams that none is dropped, and handshakes need much CPU.
    campaign = "participants: 60\ndomains: 10\nsecurity: authentication-only\nrepetitions: 1\ntimeout: 0.9s"
    run = bench.run(campaign, prefix=["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))], status=3)
    row = diagnosis(run)
    assert (row["cause"], row["saturated"]) == ("saturated-cpu", "true") and "slowdown" in row["remedy"]


def test_loss(bench):
    row = diagnosis(bench.run("participants: 4\nrepetitions: 1\ntimeout: 2s\nloss: 99%", status=3))
    assert row["cause"] == "loss"


@pytest.mark.parametrize("keys", ["middleware: cyclonedds", "discovery: server\n" + WITHOUT_SERVERS_RACE])
def test_loss_that_hides_a_whole_host_is_still_loss(bench, keys):
    run = bench.start(f"participants: 3\nrepetitions: 4\ntimeout: 1s\nloss: 49%\n{keys}", "--lab=local:3")
    assert run.process.wait() in (0, 3)
    assert {row["cause"] for row in run.rows("run")} - {""} == {"loss"}


def test_a_slowed_run_that_is_still_progressing_has_not_stalled(bench):
    # No client repeats itself in so short a time, so some must start once the server listens.
    campaign = "participants: 12\ndiscovery: server\nrepetitions: 1\ntimeout: 2s\nslowdown: 40\nstagger: 3ms"
    run = bench.run(campaign, status=3)
    row = diagnosis(run)
    assert row["cause"] == "still-progressing" and "50.0 ms of emulated time" in row["evidence"]
    assert "still progressing" in row["reason"] and "Why did it stall" not in run.stdout


def test_what_a_finished_host_gained_long_ago_is_no_progress(bench):
    # The server has host3 to itself, which awaits nothing, and finds its clients at the start.
    run = behind_firewalls(bench, "discovery: server", "fastdds", {"host2": "drop"}, participants=2)
    assert "progressing" not in diagnosis(run)["reason"] and "Why did it stall" in run.stdout


def test_a_dead_server_is_called_the_server(bench):
    run = bench.start("participants: 2\ndiscovery: server\nrepetitions: 1\nstagger: 1 min", "--lab=local:2")

    def server():
        started = filter(has_started, run.processes("discobench-testapp"))
        return next((pid for pid in started if os.readlink(f"/proc/{pid}/cwd").endswith("/2")), None)

    os.kill(wait_until(server, "the server starts"), signal.SIGKILL)
    row = diagnosis(run.wait(3))
    assert row["cause"] == "crash"
    assert all(
        row[text].startswith("the discovery server on host2 was killed") for text in ["reason", "evidence"]
    )


def test_a_crash_and_the_lines_that_participants_share(bench):
    # Each participant's own helper ends it as soon as it has threads, which is once it has started.
    shell = """
        echo "port 74$INDEX of 198.18.0.$INDEX is odd" >&2
        if [[ $INDEX == 1 ]]; then
          (until (($(ls /proc/$$/task | wc -l) > 3)); do :; done; echo "last words" >&2; kill -ABRT $$) 3>&- &
        fi
    """
    campaign = "participants: 6\nrepetitions: 1\nidle: 1h"
    run = bench.run(campaign, "--lab", "local:2", *bench.wrapped("fastdds", shell), status=3)
    row = diagnosis(run)
    assert (row["cause"], row["discovery_time_s_max"]) == ("crash", "")
    assert "participant 1 on host2 was killed by signal 6" in row["reason"] and "last words" in row["reason"]
    assert "participant 1: last words" in (run.out / "logs/host2.log").read_text()
    assert row["library_log"].startswith("6 lines from 6 participants: port # of # is odd")


def test_a_healthy_run_gets_no_diagnosis_and_can_be_captured(bench):
    run = bench.run("participants: 4\nrepetitions: 1", "--lab", "local:2", "--capture")
    (row,) = run.rows("run")
    assert [row[column] for column in ["phase", "cause", "evidence", "remedy", "gaps"]] == [""] * 5
    assert "captured" in row["warnings"]
    for number in "12":
        capture = run.out / f"captures/run1-attempt1-host{number}.pcap"
        assert {"198.18.0.1", "198.18.0.2"} <= {source for (source,) in fields(capture, "rtps", "ip.src")}
