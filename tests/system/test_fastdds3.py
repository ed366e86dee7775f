"""A few campaigns on Fast DDS 3, whose test application is built apart from the others."""

from harness import FAST_DDS_3, with_fast_dds_3

pytestmark = with_fast_dds_3

ONCE = "middleware: three\nrepetitions: 1\ntimeout: 60s\n"


def run_on_three(bench, campaign):
    run = bench.run(ONCE + campaign, "--lab", "local:2", "--testapp", f"three={FAST_DDS_3}")
    assert all(point["middleware_version"].startswith("3.") for point in run.rows())
    return run


def test_discovery_by_multicast_by_a_server_and_with_security(bench):
    # Shared memory goes beside UDP, as this release mixes their kinds of locator up.
    cases = "{transport: udp4+shm, qos: default}, {discovery: server}, {security: secure-discovery}"
    run = run_on_three(bench, f"participants: 4\nhosts: 2\ncases: [{cases}]")
    plain, served, secured = run.rows()
    assert [point["discovery"] for point in (plain, served, secured)] == ["multicast", "server", "multicast"]
    assert float(served["server_bytes_sent_max"]) > 0 < float(secured["bytes_sent_protected_max"])
    clients = [row for row in run.rows("participant") if row["role"] != "server"]
    assert [row["matches"] for row in clients] == ["2"] * 12
    assert [row["peers_authenticated"] for row in clients if row["point"] == "3"] == ["3"] * 4


def test_a_crash_is_noticed_after_the_lease_and_a_newcomer_is_matched(bench):
    timers = "lease: 3s\nannouncement_period: 400ms\n"
    run = run_on_three(bench, f"participants: 4\n{timers}scenarios: {{s: [{{crash: host2}}, {{join: 1}}]}}")
    crash, join = run.rows("step")
    assert (crash["recovered"], crash["matches_stale"], join["recovered"]) == ("true", "0", "true")
    assert 2 < float(crash["detection_time_s"]) < 4 and float(crash["matches_lost"]) > 0
    assert float(join["recovery_time_s"]) > 0


def test_the_samples_of_a_latency_test_arrive_intact(bench):
    (point,) = run_on_three(bench, "test: latency\nverify: true\nsample_count: 200\nwarmup: 0s").rows()
    assert [point[name] for name in ("samples", "samples_lost", "samples_damaged")] == ["200", "0", "0"]
    assert float(point["latency_p50_us"]) > 0
