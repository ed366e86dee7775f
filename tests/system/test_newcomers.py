"""Late joiners, idling, staggered starts, loss and slowed clocks."""

import re

import pytest
from harness import MIDDLEWARES


@pytest.mark.parametrize(
    ("middleware", "mode"), [("fastdds", "multicast"), ("fastdds", "server"), ("cyclonedds", "unicast")]
)
def test_late_joiners_are_timed_apart_and_cost_the_others_something(bench, middleware, mode):
    run = bench.run(
        f"participants: 6\nlate_joiners: 3\nrepetitions: 1\nmiddleware: {middleware}\ndiscovery: {mode}"
    )
    participants = run.rows("participant")
    joiners = [p for p in participants if p["role"] == "joiner"]
    incumbents = [p for p in participants if p["role"] in ["writer", "reader"]]
    assert [(p["writers"], p["readers"], p["matches"]) for p in joiners] == [
        ("0", "1", "4"),
        ("1", "0", "5"),
        ("0", "1", "4"),
    ]
    assert [(p["matches"], p["matches_expected"]) for p in incumbents] == [("5", "5")] * 3 + [("4", "4")] * 3
    (row,) = run.rows("run")
    assert row["participants_complete"] == "6"
    assert float(row["joiner_discovery_time_s_max"]) == max(float(p["discovery_time_s"]) for p in joiners)
    assert float(row["discovery_time_s_max"]) == max(float(p["discovery_time_s"]) for p in incumbents)
    for metric in ["bytes_sent", "bytes_received", "cpu_s"]:
        assert float(row[f"incumbent_{metric}_min"]) > 0
    # The windows do not overlap, so together they cannot exceed what was ever sent.
    counted = sum(float(p["bytes_sent_total"]) + float(p["incumbent_bytes_sent"] or 0) for p in participants)
    assert counted <= sum(int(host["tap_bytes_sent"]) for host in run.rows("host"))
    assert "joiner" in run.stdout


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_idle_traffic_follows_the_announcement_period(bench, middleware):
    campaign = f"participants: 2\nrepetitions: 1\nidle: 2s\nmiddleware: {middleware}\n"
    campaign += "announcement_period: [0.1s, 60s]"
    often, seldom = bench.run(campaign, "--lab", "local:2").rows()
    assert float(often["idle_packets_sent_per_s_min"]) > 2 + float(seldom["idle_packets_sent_per_s_max"])
    assert float(often["idle_bytes_received_per_s_min"]) > 0 and float(often["idle_cpu_percent_max"]) > 0
    assert often["idle_rss_growth_bytes_max"] != "" and often["incumbent_cpu_s_max"] == ""


def test_each_staggered_participant_is_timed_from_its_own_start(bench):
    # The timeout counts from the last start, so the first participants may wait for longer than that.
    run = bench.run("participants: 4\nrepetitions: 1\nstagger: 1.5s\ntimeout: 4s", "--lab", "local:2")
    times = [float(p["discovery_time_s"]) for p in run.rows("participant")]
    assert times[0] > 4.5 and times[1] > 3 and times[3] < 4


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_loss_drops_its_share_and_discovery_still_completes(bench, middleware):
    run = bench.run(
        f"participants: 8\nrepetitions: 1\nloss: [0, 20%]\nmiddleware: {middleware}\n"
        "announcement_period: 0.3s"
    )
    for loss in [0, 20]:
        dropped = sum(int(p["datagrams_dropped"]) for p in run.rows("participant", "--where", f"loss={loss}"))
        arrived = sum(int(h["udp_packets_received"]) for h in run.rows("host", "--where", f"loss={loss}"))
        assert 100 * dropped / arrived == pytest.approx(loss, rel=0.5)


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_slowed_clocks_stretch_the_librarys_timers_and_are_labelled(bench, middleware):
    campaign = f"participants: 2\nrepetitions: 1\nmiddleware: {middleware}\nannouncement_period: 0.1s\n"
    run = bench.run(campaign + "idle: 1s\nstagger: 0.2s\nslowdown: 3", "--lab", "local:2")
    (row,) = run.rows("run")
    assert (row["emulated"], row["clock"]) == ("true", "slowed") and "emulated" in row["warnings"]
    assert re.search(r"^1 +2 +slowed +1/1 ", run.stdout, re.MULTILINE)
    assert float(row["wall_time_s"]) > 3 * 1.2 and float(row["discovery_time_s_max"]) > 0.2
    # An announcement goes to the group, and perhaps to the peer, ten times in each second of the slow clock.
    # On the real clock there would be three times as many.
    assert 3 < float(row["idle_packets_sent_per_s_max"]) < 26
