"""An outage over TCP, against the same cut made by the kernel's firewall."""

import subprocess
import time
from collections import Counter

import pytest
from harness import BIN, agent_of, by_default, inside_network_of, wait_until

LAB = ["--lab", "local:2", "--dashboard", "off"]
CAMPAIGN = """
participants: 4
hosts: 2
middleware: zenoh
qos: benchmark
discovery: server
lease: 2s
announcement_period: 400ms
repetitions: 1
timeout: 60s
"""


def seconds_without_matches(run):
    matches = Counter()
    for row in run.rows("interval"):
        matches[float(row["time_s"])] += int(row["matches"])
    whole = [instant for instant, count in matches.items() if count == max(matches.values())]
    lacking = [instant for instant in matches if instant > whole[0] and instant not in whole]
    return lacking[-1] - lacking[0]


def behind_firewall(bench, seconds):
    run = bench.start(CAMPAIGN + f"scenarios: {{cut: [{{wait: {seconds + 2}s}}]}}", *LAB)
    live = run.out / "logs/live.json"
    wait_until(lambda: live.exists() and '"label":"wait' in live.read_text(), "the step has begun")

    def on_both_hosts(command):
        hosts = [inside_network_of(agent) for agent in agents]
        for nft in [subprocess.Popen([*inside, "/usr/sbin/nft", command]) for inside in hosts]:
            assert nft.wait() == 0

    agents = [agent_of(run, host) for host in ("host1", "host2")]
    on_both_hosts("table ip wall { chain in { type filter hook input priority 0; iifname eth0 drop; }; }")
    time.sleep(seconds)
    on_both_hosts("delete table ip wall")
    return run.wait()


@pytest.mark.skipif(not (BIN / "discobench-testapp-zenoh").exists(), reason="Zenoh is not built")
@pytest.mark.parametrize("seconds", by_default([3, 8], 3))
def test_connections_that_were_closed_during_an_outage_get_their_network_back(bench, seconds):
    """After the lease Zenoh closes them, which blocks it until the peer answers, or for 10 s."""
    ours = bench.run(CAMPAIGN + f"scenarios: {{cut: [{{outage: host1, for: {seconds}s}}]}}", *LAB)
    kernel = behind_firewall(bench, seconds)
    # Zenoh tries again after 1, 2 and 4 s, so a moment's difference can cost one such pause.
    assert seconds_without_matches(ours) == pytest.approx(seconds_without_matches(kernel), abs=4.5)
