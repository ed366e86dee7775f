"""A run keeps nothing that is not its own: no command, no variable, and no packet of a neighbour's."""

import os
import re
import stat
import subprocess
from pathlib import Path

import pytest
from capture import fields
from harness import BIN, ROOT, agent_of, inside_network_of, wait_until, with_zenoh

LAB = ["--lab", "local:2", "--dashboard", "off"]
ONCE = "participants: 2\nhosts: 2\nrepetitions: 1\ntimeout: 60s\n"
MARKER = "Zq7marker"
SOCKETS = ["/usr/bin/python3", "-I", str(ROOT / "tests/system/apps/sockets.py")]
KINDS = ["low port", "last fragment", "last fragment6", "multicast", "ephemeral", "connected", "tcp"]


def with_markers(program):
    """The options and the environment of an app that is given the marker in every way."""
    command = f"own=TOKEN={MARKER}-1 {program} --password '{MARKER}-2' --pin=q7z"
    options = ["--app", command, "--testapp-env", f"own:GIVEN={MARKER}-3", "--log-level=trace"]
    return options, {**os.environ, "CLOUD_KEY": f"{MARKER}-4", "ROS_SECRET": f"{MARKER}-5"}


def places_with(marker, run):
    texts = {str(file): file.read_bytes() for file in run.out.rglob("*") if file.is_file()}
    texts |= {"output": (run.stdout + run.stderr).encode(), "export": run.export("--per", "run").encode()}
    assert str(run.out / "results.db") in texts
    return [place for place, text in texts.items() if marker.encode() in text]


def test_a_capture_has_all_of_the_run_s_sockets_and_no_marker_is_anywhere(bench):
    # The neighbours use the app's very ports before it and after it, and share one with it meanwhile.
    script = bench.script(
        "launch",
        f"""
        turn() {{ touch "$1-$DISCOBENCH_INDEX"; until [[ -e $1 ]]; do sleep 0.02; done; }}
        turn before
        {" ".join(SOCKETS)} "${{DISCOBENCH_ADDRESS##*.}}" own
        turn after
        # So that only the datagrams above are large enough for IP to split them.
        export CYCLONEDDS_URI='<General><MaxMessageSize>1456B</MaxMessageSize></General>'
        exec ddsperf -i "$DISCOBENCH_DOMAIN" sub
        """,
    )
    options, environment = with_markers(script)
    run = bench.start(f"{ONCE}app: own", *options, "--capture", *LAB, env=environment)

    def neighbours(*more):
        started = []
        for host in "12":
            inside = inside_network_of(agent_of(run, f"host{host}"))
            started.append(subprocess.Popen([*inside, *SOCKETS, host, MARKER, *more]))
            bench.cleanup.callback(started[-1].wait)
            bench.cleanup.callback(started[-1].kill)
        return started

    chatter = []
    for turn in ("before", "after"):
        wait_until(lambda t=turn: len(list(bench.path.glob(f"{t}-*"))) == 2, "the apps wait")
        chatter = chatter or neighbours("chatter")
        assert [one.wait(120) for one in neighbours()] == [0, 0]
        assert [one.poll() for one in chatter] == [None, None]
        descriptors = Path(f"/proc/{agent_of(run, 'host1')}/fd").iterdir()
        (kept,) = (fd for fd in descriptors if fd.resolve().name == "capture.pcap")
        assert stat.S_IMODE(kept.stat().st_mode) == 0o600
        bench.write(turn, "")
    run.wait()

    assert places_with(MARKER, run) == []
    captures = sorted((run.out / "captures").iterdir())
    assert [stat.S_IMODE(file.stat().st_mode) for file in captures] == [0o600] * 2
    for host, capture in zip("12", captures, strict=True):
        packets = capture.read_bytes()
        wanted = [f"<own {kind} from {sender}>" for kind in KINDS for sender in "12"]
        wanted.append(f"<own loopback from {host}>")
        assert [text for text in wanted if text.encode() not in packets] == []
        assert {source for (source,) in fields(capture, "rtps", "ip.src")} == {"198.18.0.1", "198.18.0.2"}
        assert len(fields(capture, "ip.reassembled.length || ipv6.reassembled.length", "frame.number")) == 4


@with_zenoh
def test_a_capture_has_every_byte_that_a_test_application_sent_over_tcp(bench):
    # No keep-alive falls between the last count and the end of the capture.
    campaign = f"{ONCE}middleware: zenoh\ndiscovery: server\nidle: 500ms\nannouncement_period: 15s"
    run = bench.run(campaign, "--capture", *LAB)
    for host in run.rows("host"):
        (capture,) = (run.out / "captures").glob(f"*{host['host']}*")
        own = f"ip.src in {{127.0.0.1, 198.18.0.{host['host'][-1]}}}"
        sizes = fields(capture, f"{own} && tcp && !tcp.analysis.retransmission", "tcp.len")
        assert sum(int(size) for (size,) in sizes) == pytest.approx(int(host["tap_bytes_sent"]), abs=20)


def test_an_app_that_repeats_what_it_was_given_in_a_crash_gives_nothing_away(bench):
    script = bench.script(
        "crash",
        """
        env; cat /proc/$$/cmdline; echo
        printf '%995s%s\\n' x "$CLOUD_KEY"
        echo "wrong pin ${3#*=} for $2 with $TOKEN" >&2
        exit 7
        """,
    )
    options, environment = with_markers(script)
    run = bench.run(f"{ONCE}app: own", *options, "--junit=run.xml", *LAB, env=environment, status=3)
    assert [places_with(text, run) for text in (MARKER[:5], "q7z", "--password")] == [[]] * 3
    assert MARKER not in (bench.path / "run.xml").read_text()
    assert run.rows("run")[0]["reason"].endswith("wrong pin *** for *** with ${TOKEN}")
    assert "`crash` (command " in run.rows()[0]["overrides"]


def test_no_refusal_repeats_a_command_or_a_variable(bench):
    for option in [
        f"--app=own=ddsperf '{MARKER}",
        f"--app=own=ddsperf {MARKER} >log",
        f"--app=own=ddsperf {{{MARKER}}}",
        f"--app=own=ddsperf {MARKER} $NOT_SET",
        f"--app=own=TOKEN={MARKER}",
        f"--app=own=TOKEN={MARKER} no-such-program",
        f"--app=TOKEN={MARKER} ddsperf sub",
        f"--app=TOKEN={MARKER} OTHER=1 ddsperf sub",
        f"--app=ddsperf --password={MARKER}",
        f"--testapp-env=TOKEN={MARKER}",
        f"--testapp-env=nobody:TOKEN={MARKER}",
    ]:
        said = bench.refused(f"{ONCE}app: own", option, *LAB)
        assert option.partition("=")[0] in said and MARKER not in said, said


def test_a_variable_in_a_qos_file_stays_a_variable(bench):
    bench.write(
        "qos.xml",
        "<CycloneDDS><Domain><Discovery><Tag>${TAG}</Tag><LeaseDuration>${LEASE}</LeaseDuration>"
        "</Discovery></Domain></CycloneDDS>",
    )
    campaign = f"{ONCE}middleware: cyclonedds\nqos: qos.xml"
    tag = f"--testapp-env=cyclonedds:TAG=a&{MARKER}"
    run = bench.run(campaign, tag, "--testapp-env=cyclonedds:LEASE=33s", "--log-level=trace", *LAB)
    assert places_with(MARKER, run) == [] and places_with("${TAG}", run) != []
    assert run.rows()[0]["lease_s"] == "33"
    said = bench.refused(campaign, tag, f"--testapp-env=cyclonedds:LEASE={MARKER}-2", *LAB)
    assert "${LEASE}" in said and MARKER not in said


def test_compare_names_the_variables_that_differ(bench):
    def run_with(**variables):
        app = ["--app", "perf=ddsperf -i {domain} sub"]
        environment = {**os.environ, "ROS_DISTRO": "jazzy", **variables}
        return bench.run(f"{ONCE}app: perf\nquiet_time: 500ms", *app, *LAB, env=environment).out

    base = run_with(RMW_IMPLEMENTATION="one", EDITOR="vi")
    new = run_with(RMW_IMPLEMENTATION="other", FASTDDS_BUILTIN_TRANSPORTS="UDPv4", EDITOR="ed")
    done = subprocess.run([BIN / "discobench", "compare", base, new], capture_output=True, text=True)
    named = re.findall(r"the variable (\w+) differs", done.stdout + done.stderr)
    assert named == ["FASTDDS_BUILTIN_TRANSPORTS", "RMW_IMPLEMENTATION"]


def test_a_campaign_is_not_resumed_with_another_variable(bench):
    campaign = f"{ONCE}middleware: cyclonedds"
    first = bench.run(campaign, f"--testapp-env=cyclonedds:TOKEN={MARKER}-1", *LAB)

    def resume(value, status):
        options = ["--out", first.out, "--resume", f"--testapp-env=cyclonedds:TOKEN={value}", *LAB]
        return bench.discobench("run", "campaign.yaml", *options, status=status).stderr

    said = resume(f"{MARKER}-2", status=2)
    assert "TOKEN" in said and MARKER not in said
    resume(f"{MARKER}-1", status=0)
