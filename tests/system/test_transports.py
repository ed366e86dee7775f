"""Each transport of the latency and throughput tests, proved from the traffic."""

from pathlib import Path

import pytest
from capture import captured_run, fields
from harness import MIDDLEWARES, wait_until

SAMPLES = 200
SIZE = 1000
KEYS = f"test: latency\nsample_size: {SIZE}\nsample_count: {SAMPLES}\nwarmup: 0s\nrepetitions: 1\n"


def payload_piece():
    """Bytes that every sample has, unless `verify` is on."""
    return b"".join((offset * 0xBF58476D1CE4E5B9 % 2**64).to_bytes(8, "little") for offset in (8, 16))


@pytest.mark.parametrize("transport", ["udp4", "udp6", "tcp", "tls"])
@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_samples_cross_the_network_on_their_transport_alone(bench, middleware, transport):
    campaign = KEYS + f"middleware: {middleware}\ntransport: {transport}"
    run, capture = captured_run(bench, campaign, middleware, "--lab", "local:2")
    assert run.rows()[0]["samples"] == str(SAMPLES)
    carried = dict.fromkeys(["udp4", "udp6", "tcp"], 0)
    for ipv4, udp, tcp in fields(capture, "udp || tcp", "ip.src", "udp.length", "tcp.len"):
        carried["tcp" if tcp else "udp4" if ipv4 else "udp6"] += int(udp or tcp)
    assert carried.pop(transport.replace("tls", "tcp")) > 2 * SAMPLES * SIZE
    assert set(carried.values()) == {0}

    raw = capture.read_bytes()
    if transport == "tls":
        assert b"RTPS" not in raw
        assert payload_piece() not in raw
        assert fields(capture, "tls.handshake.type == 2", "frame.number"), "a ServerHello"
    else:
        assert raw.count(payload_piece()) >= 2 * SAMPLES


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_udp_on_one_host_takes_no_short_cut(bench, middleware):
    run = bench.run(KEYS + f"middleware: {middleware}\ntransport: udp4\nhosts: 1", "--lab", "local:1")
    (host,) = run.rows("host")
    assert int(host["udp_packets_received"]) >= 2 * SAMPLES  # The kernel's count
    assert int(host["tap_bytes_received"]) > 2 * SAMPLES * SIZE


@pytest.mark.parametrize(
    ("middleware", "transport", "processes"),
    [("fastdds", "shm", 2), ("fastdds", "intraprocess", 1), ("cyclonedds", "intraprocess", 1)],
)
def test_local_transports_keep_samples_off_the_network(bench, middleware, transport, processes):
    run = bench.start(
        "test: latency\nduration: 1s\nwarmup: 0s\nrepetitions: 1\n"
        f"middleware: {middleware}\ntransport: {transport}",
        *("--lab", "local:2"),
    )

    def shared_segments():
        try:
            maps = [Path(f"/proc/{pid}/maps").read_text() for pid in run.processes("discobench-testapp")]
        except OSError:
            return None
        files = [{word for word in text.split() if word.startswith("/dev/shm/")} for text in maps]
        return len(files) == 2 and files[0] & files[1]

    if transport == "shm":
        segments = wait_until(shared_segments, "both sides map the same memory")
        assert not any(Path(segment).exists() for segment in segments), "the lab's memory is its own"
    run.wait()
    samples = int(run.rows()[0]["samples"])
    (host,) = run.rows("host")
    assert len(run.rows("participant")) == processes
    assert int(host["udp_packets_sent"]) < samples / 10
