"""Captures the local lab's traffic, and reads it with tshark or with `analyze`."""

import contextlib
import csv
import io
import signal
import subprocess

from harness import Gate, inside_network_of, wait_until

# An ephemeral port may be one that tshark knows for another protocol.
BY_CONTENT = ["-o", "udp.try_heuristic_first:TRUE"]


def captured_run(bench, campaign, middleware, *options, before=None):
    """Runs a campaign of one run. Gives it, and a capture of all that crossed the lab's bridge."""
    gate = Gate(bench)
    run = bench.start(campaign, *bench.wrapped(middleware, gate.shell), *options)
    gate.await_arrival()
    (supervisor,) = run.processes("discobench-lab")
    capture = bench.path / f"{run.out.name}.pcap"
    log = capture.with_suffix(".log")
    # This keeps the bridge alive, and a port of its own keeps it up, so that a marker can end the capture.
    hold = """PATH=$PATH:/usr/sbin
        ip link add spare0 up master br0 type veth peer name spare1 && ip link set spare1 up && echo && cat"""
    network = bench.cleanup.enter_context(
        subprocess.Popen(
            [*inside_network_of(supervisor), "sh", "-c", hold], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
    )
    assert network.stdout.readline()
    with capture.open("wb") as out, log.open("w") as err:
        dumpcap = subprocess.Popen(
            [*inside_network_of(supervisor), "dumpcap", "-i", "br0", "-B", "64", "-P", "-w", "-"],
            stdout=out,
            stderr=err,
        )
    bench.cleanup.callback(dumpcap.wait)
    bench.cleanup.callback(dumpcap.kill)
    wait_until(
        lambda: _mark(network.pid, b"begin") or b"begin-of-capture" in capture.read_bytes(),
        "dumpcap captures",
    )
    if before:
        before(run)
    gate.open()
    run.wait()
    wait_until(
        lambda: _mark(network.pid, b"end") or b"end-of-capture" in capture.read_bytes(), "dumpcap has all"
    )
    dumpcap.send_signal(signal.SIGINT)
    dumpcap.wait()
    return run, capture


def _mark(pid, word):
    """Puts a frame that is not IP on the bridge."""
    frame = b"\xff" * 6 + b"\x02" * 6 + b"\x88\xb5" + word + b"-of-capture"
    send = f"import socket; socket.socket(socket.AF_PACKET, socket.SOCK_RAW).sendto({frame!r}, ('br0', 0))"
    subprocess.run([*inside_network_of(pid), "/usr/bin/python3", "-I", "-c", send], check=True)


@contextlib.contextmanager
def capturing_host(pid, capture):
    """Captures on every interface of a process's host, loopback included, even once the process has gone."""
    with capture.open("wb") as out:
        command = [*inside_network_of(pid), "dumpcap", "-q", "-i", "any", "-B", "32", "-P", "-w", "-"]
        dumpcap = subprocess.Popen(command, stdout=out, stderr=subprocess.DEVNULL)

    def has(word):
        send = f"echo {word} >/dev/udp/127.0.0.1/9"
        subprocess.run([*inside_network_of(dumpcap.pid), "bash", "-c", send], check=True)
        return word.encode() in capture.read_bytes()

    try:
        wait_until(lambda: capture.stat().st_size > 0, "dumpcap starts")
        wait_until(lambda: has("begin-of-capture"), "dumpcap captures")
        yield
        wait_until(lambda: has("end-of-capture"), "dumpcap has all")
    finally:
        dumpcap.send_signal(signal.SIGINT)
        dumpcap.wait()


def table(bench, per, *captures):
    return list(csv.DictReader(io.StringIO(bench.discobench("analyze", *captures, "--per", per).stdout)))


def tshark(capture, *options):
    done = subprocess.run(
        ["tshark", "-n", *BY_CONTENT, "-r", capture, *options], capture_output=True, text=True, check=True
    )
    return done.stdout


def fields(capture, display_filter, *names):
    display_filter = f"({display_filter}) && !icmp && !icmpv6"  # An ICMP error quotes its datagram
    options = [option for name in names for option in ("-e", name)]
    return [
        line.split("\t")
        for line in tshark(capture, "-Y", display_filter, "-T", "fields", *options).splitlines()
    ]
