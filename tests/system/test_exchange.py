"""Latency and throughput: what arrives, what is lost, and how it is reported."""

import csv
import os
import sqlite3
from contextlib import closing

import pytest
from harness import MIDDLEWARES, wait_until

TESTS = ["latency", "throughput"]
LAB = ("--lab", "local:2")
BOTH = "middleware: [fastdds, cyclonedds]\nrepetitions: 1\nwarmup: 10ms\n"
LEVELS = [
    "authentication-only",
    "secure-discovery",
    "secure-discovery-sign",
    "rtps-sign",
    "rtps-encrypt",
    "rtps-sign-origin-data-encrypt",
    "rtps-sign-submessage-encrypt",
    "rtps-sign-submessage-origin-data-encrypt",
    "hmac-only",
    "psk-aes128",
    "psk-aes256",
    "rtps-encrypt+psk",
]


def assert_intact(points, samples):
    assert {point["middleware"] for point in points} == set(MIDDLEWARES)
    for point in points:
        assert point["verify"] == "true"
        figures = [point[name] for name in ["samples_sent", "samples", "samples_lost", "samples_damaged"]]
        assert figures == [str(samples), str(samples), "0", "0"], point


def test_latency_has_its_own_columns_and_perftests_rows(bench):
    run = bench.run(BOTH + "test: latency\nsample_size: [1KiB, 16]\nsample_count: 200", *LAB)
    for row in run.rows("point") + run.rows("run"):
        ordered = [float(row[f"latency_{name}_us"]) for name in ["min", "p50", "p90", "p99", "max"]]
        assert ordered == sorted(ordered)
        assert 0 < ordered[0] <= float(row["latency_mean_us"]) <= ordered[-1]
        assert 2 * 200 * float(row["latency_mean_us"]) <= 1e6 * float(row["measured_s"])
        assert (row["samples"], row["hosts"], row["latency_p9999_us"], row["duration_s"]) == (
            "200",
            "2",
            "",
            "",
        )
        assert not {"participants", "lease_s", "batch_bytes", "mbit_per_s", "discovery_time_s_max"} & set(row)

    header, *rows = run.export("--format", "perftest", "--where", "middleware=fastdds").splitlines()
    assert header == (
        "Sample Size (Bytes), Ave (μs), Std (μs), Min (μs), Max (μs), 50% (μs), 90% (μs), 99% (μs), "
        "99.99% (μs), 99.9999% (μs)"
    )
    names = ["mean", "stddev", "min", "max", "p50", "p90", "p99"]
    for row, point in zip(csv.reader(rows), run.rows()[1::-1], strict=True):
        expected = [point["sample_size_bytes"], *(point[f"latency_{name}_us"] for name in names)]
        assert list(map(float, row[:8])) == pytest.approx(list(map(float, expected)), abs=0.001)
        assert [cell.strip() for cell in row[8:]] == ["", ""]
    titles = [line for line in run.export("--format", "perftest").splitlines() if line.startswith("#")]
    assert titles == ["# middleware=fastdds", "# middleware=cyclonedds"]


def test_bursts_set_the_rate_and_the_best_is_chosen(bench):
    run = bench.run(
        "test: throughput\nsample_size: 1000\nburst: [2, 200, 20]\nburst_interval: 100ms\nduration: 0.4s\n"
        "warmup: 0s\nrepetitions: 1",
        *LAB,
    )
    for point in run.rows():
        assert int(point["samples"]) % int(point["burst"]) == 0
        assert int(point["samples"]) <= 4 * int(point["burst"])
        assert float(point["samples_per_s"]) == pytest.approx(
            int(point["samples"]) / float(point["measured_s"])
        )
        assert float(point["measured_s"]) > 0.3  # A repeat of the first marker may open the window late
        assert float(point["mbit_per_s"]) == pytest.approx(float(point["samples_per_s"]) * 0.008)
        assert float(point["sender_cpu_percent"]) > 0 < float(point["receiver_cpu_percent"])
        assert point["udp_drops"] == "0"
    (best,) = run.rows("point", "--best")
    assert best["burst"] == "200"
    header, row = run.export("--best", "--format", "perftest").splitlines()
    assert (
        header
        == "Sample Size (Bytes), Total Samples, Avg Samples/s,    Avg Mbps, Lost Samples, Lost Samples (%)"
    )
    rate, mbit = float(best["samples_per_s"]), float(best["mbit_per_s"])
    assert row == f"{1000:19},{int(best['samples']):14},{rate:14.0f},{mbit:12.1f}, {0:12}, {0:16.2f}"
    assert "--per point" in bench.discobench("export", run.out, "--best", "--per", "run", status=2).stderr


@pytest.mark.parametrize(("test", "samples"), [("latency", 100), ("throughput", 3000)])
def test_reliable_delivery_loses_nothing_under_loss(bench, test, samples):
    run = bench.run(BOTH + f"test: {test}\nloss: 5%\nverify: true\nsample_count: {samples}", *LAB)
    assert_intact(run.rows(), samples)
    for middleware in MIDDLEWARES:
        rows = run.rows("participant", "--where", f"middleware={middleware}")
        assert sum(int(row["datagrams_dropped"]) for row in rows) > samples * 0.02


@pytest.mark.parametrize(("test", "percent"), [("latency", 9.75), ("throughput", 5)])
def test_best_effort_reports_what_was_dropped(bench, test, percent):
    # So few fit in a socket's buffer, and the kernel drops none.
    pace = "burst: 50\nburst_interval: 10ms" if test == "throughput" else ""
    run = bench.run(
        BOTH + f"test: {test}\nloss: 5%\nreliability: best-effort\nsample_count: 3000\n{pace}",
        *("--set", "warmup=0s", *LAB),
    )
    for point in run.rows():
        rows = run.rows("participant", "--where", f"point={point['point']}")
        dropped = sum(int(row["datagrams_dropped"]) for row in rows) + int(point["udp_drops"])
        assert int(point["samples"]) + int(point["samples_lost"]) == 3000
        assert int(point["samples_lost"]) == pytest.approx(dropped, rel=0.1)
        assert float(point["samples_lost_percent"]) == pytest.approx(percent, rel=0.4)


def test_an_exchange_that_cannot_end_has_a_reason_and_no_figures(bench):
    run = bench.run("test: latency\nloss: 100%\nsample_count: 9\ntimeout: 3s\nrepetitions: 1", *LAB, status=3)
    (point,) = run.rows()
    assert "the exchange did not end" in point["reason"]
    assert point["latency_p50_us"] == point["samples"] == ""


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_loss_applies_to_discovery_too(bench, middleware):
    run = bench.run(f"participants: 6\nloss: 10%\nrepetitions: 1\nmiddleware: {middleware}", *LAB)
    dropped = sum(int(row["datagrams_dropped"]) for row in run.rows("participant"))
    assert 0.02 < dropped / sum(int(host["udp_packets_received"]) for host in run.rows("host")) < 0.25
    assert "sample_size_bytes" not in run.rows()[0]
    assert "discovery" in bench.discobench("export", run.out, "--format", "perftest", status=2).stderr


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize("transports", ["udp4", "[tcp, tls, shm]"])
def test_samples_of_10_mib_arrive_intact(bench, test, transports):
    keys = f"test: {test}\ntransport: {transports}\nsample_size: 10MiB\nverify: true\nsample_count: 6"
    assert_intact([point for point in bench.run(BOTH + keys, *LAB).rows() if point["runs"] != "0"], 6)


@pytest.mark.parametrize(
    "test", ["throughput", pytest.param("latency", marks=[pytest.mark.full, pytest.mark.quiet])]
)
def test_100000_instances_arrive_intact(bench, test):
    run = bench.run(BOTH + f"test: {test}\ninstances: 100000\nverify: true\nsample_count: 100000", *LAB)
    assert_intact(run.rows(), 100000)
    assert [point["instances_seen"] for point in run.rows()] == ["100000", "100000"]


@pytest.mark.parametrize("test", TESTS)
def test_samples_arrive_intact_under_security(bench, test):
    keys = (
        f"test: {test}\nsecurity: {LEVELS}\ninstances: 3\nsample_size: 70001\nverify: true\nsample_count: 50"
    )
    points = bench.run(BOTH + keys, *LAB).rows()
    assert len(points) == 2 * len(LEVELS)
    assert_intact(points, 50)


def test_batches_save_datagrams_and_say_who_makes_them(bench):
    run = bench.run(
        BOTH + "test: throughput\nbatch: [0, 8192]\nverify: true\nsample_count: 5001",
        "--set",
        "warmup=0s",
        *LAB,
    )
    assert_intact(run.rows(), 5001)
    assert [point["batched_by"] for point in run.rows()] == ["", "application", "", "library"]
    for sender in [host for host in run.rows("host") if host["host"] == "host1"]:
        assert (int(sender["udp_packets_sent"]) < 2500) == (sender["batch_bytes"] == "8192")


def test_pin_cpu_gives_each_side_a_core(bench):
    run = bench.start("test: latency\npin_cpu: true\nduration: 100s\nrepetitions: 1", *LAB)
    allowed = sorted(os.sched_getaffinity(0))

    def pinned():
        try:
            sides = [os.listdir(f"/proc/{pid}/task") for pid in run.processes("discobench-testapp")]
            cores = [set().union(*(os.sched_getaffinity(int(task)) for task in side)) for side in sides]
        except OSError:
            return None
        return len(sides) == 2 and all(len(side) > 4 for side in sides) and cores

    assert sorted(map(sorted, wait_until(pinned, "both sides run"))) == [
        [core] for core in (allowed * 2)[-2:]
    ]


@pytest.mark.quiet
@pytest.mark.full
@pytest.mark.parametrize("test", TESTS)
def test_memory_does_not_grow_with_the_samples(bench, test):
    run = bench.run(BOTH + f"test: {test}\nsample_size: 1KiB\nsample_count: [20000, 200000]", *LAB)
    with closing(sqlite3.connect(run.out / "results.db")) as database:
        query = "SELECT max(rss_bytes) FROM participants JOIN runs USING (run) GROUP BY point ORDER BY point"
        sizes = [size for (size,) in database.execute(query)]
    for few, many in [sizes[:2], sizes[2:]]:
        assert many - few < 16 << 20  # A tenth of the extra samples' bytes


def test_a_key_of_another_test_adds_no_point_and_is_named(bench):
    run = bench.run(
        "test: latency\nparticipants: [4, 8]\nburst: [1, 2]\nsample_count: 9\nrepetitions: 1\nwarmup: 0s",
        *LAB,
    )
    (point,) = run.rows()
    for key in ["participants", "burst"]:
        assert f"the key {key} does not apply to the latency test" in point["warnings"]
        assert f"the key {key} does not apply" in run.stderr


@pytest.mark.parametrize(
    ("campaign", "message"),
    [
        (
            "test: latency\ninstances: 100000\nsample_size: [32, 10MiB]",
            "campaign.yaml:3: sample_size: samples of 10",
        ),
        ("test: latency\nsample_size: 15", "16 to 10485760"),
        ("test: latency\nduration: 1s\nsample_count: 5", "both duration and sample_count"),
        ("test: latency\nhosts: 3", "one sender and one receiver"),
        ("test: throughput\nduration: 30s\ntimeout: 10s", "would end every run"),
        ("test: latency\ntransport: shm\nloss: 1%", "drops packets, and the transport shm has none"),
        ("test: latency\ntransport: shm\nsecurity: psk-aes128", "protects UDP datagrams"),
        ("test: latency\ntransport: shm\nhosts: 2", "within one host"),
        ("test: latency\ntransport: intraprocess\nsecurity: rtps-encrypt", "bypass DDS Security"),
        ("participants: 4\ntransport: shm", "is for latency and throughput"),
        ("sample_size: 32", "needs `test: latency`"),
    ],
)
def test_what_cannot_be_measured_is_refused(bench, campaign, message):
    assert message in bench.refused(campaign, "--lab", "local:3")
