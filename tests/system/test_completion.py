"""What `complete` means, and the figures that end there."""

import signal
import socket
import subprocess
from xml.etree import ElementTree

import pytest
from capture import captured_run, fields
from harness import MIDDLEWARES, agent_of, has_started, inside_network_of, wait_until

LAB = ["--lab", "local:3"]


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_a_secure_participant_is_timed_until_it_has_authenticated_its_peers(bench, middleware):
    campaign = f"participants: 8\nlate_joiners: 1\nrepetitions: 1\nmiddleware: {middleware}\n"
    rows = bench.run(campaign + "security: authentication-only", *LAB).rows("participant")
    for row in rows:
        assert float(row["discovery_time_s"]) >= float(row["authentication_time_s"])
        assert int(row["bytes_sent_total"]) >= int(row["bytes_sent"]) > int(row["bytes_sent_handshake"]) > 0
        assert row["peers_authenticated"] == "8"


def test_a_manager_that_is_suspended_past_the_deadline_skips_nothing(bench):
    campaign = "participants: 2\nstagger: 1s\ntimeout: 3s\nrepetitions: 1\nlate_joiners: 1\nidle: 0.1s"
    run = bench.start(campaign + "\nmiddleware: cyclonedds\nannouncement_period: 300ms", *LAB)
    wait_until(lambda: any(map(has_started, run.processes("discobench-testapp"))), "a participant starts")
    run.process.send_signal(signal.SIGSTOP)
    with pytest.raises(subprocess.TimeoutExpired):
        run.process.wait(4.5)  # The deadline passes
    run.process.send_signal(signal.SIGCONT)
    (row,) = run.wait().rows("run")
    assert row["joiner_discovery_time_s_max"] and row["idle_cpu_percent_max"]


@pytest.mark.parametrize("middleware", MIDDLEWARES)
def test_matches_that_are_gone_at_the_end_fail_the_run(bench, middleware):
    campaign = f"""
        participants: 6
        middleware: {middleware}
        repetitions: 1
        lease: 2s
        announcement_period: 300ms
        idle: 4s
        timeout: 8s
        thresholds: {{peers_lost: 0, matches_lost: 0}}
    """
    run = bench.start(campaign, *LAB, "--junit=run.xml")
    live = run.out / "logs/live.json"
    wait_until(lambda: live.exists() and '"holding"' in live.read_text(), "discovery is over")
    rules = "type filter hook input priority 0; iif lo accept; ip saddr 198.18.0.2 accept; drop;"
    cut = "table ip wall { chain in { " + rules + " }; }"
    subprocess.run([*inside_network_of(agent_of(run, "host2")), "/usr/sbin/nft", cut], check=True)
    (row,) = run.wait(4).rows("run")
    assert (row["status"], row["cause"], row["discovery_time_s_max"]) == ("incomplete", "host-cut-off", "")
    assert "did not hold" in row["reason"] and "host2" in row["evidence"]
    participants = run.rows("participant")
    lost = [sum(int(one[column]) for one in participants) for column in ["peers_lost", "matches_lost"]]
    assert [(int(check["figure"]), check["verdict"]) for check in run.rows("threshold")] == [
        (count, "not met") for count in lost
    ]
    assert len(ElementTree.parse(bench.path / "run.xml").findall(".//failure")) == 3


def test_a_bystander_that_starts_after_the_last_completion_has_no_totals(bench):
    campaign = "participants: 3\nwriters_per_topic: 1\nreaders_per_topic: 1\nstagger: 1.5s\nrepetitions: 1"
    *pair, bystander = bench.run(campaign + "\nmiddleware: cyclonedds", *LAB).rows("participant")
    assert bystander["role"] == "bystander" and bystander["participant_discovery_time_s"]
    assert {text for column, text in bystander.items() if column.endswith("_total")} == {""}
    assert all(float(one["cpu_s_total"]) > 0 for one in pair)


def test_what_discobench_does_in_the_librarys_place_is_said(bench):
    campaign = """
        participants: 2
        repetitions: 1
        cases:
          - {security: psk-aes256}
          - {security: hmac-only, middleware: cyclonedds}
          - {discovery: unicast, late_joiners: 1}
          - {discovery: unicast}
    """
    run = bench.run(campaign, *LAB)
    notes = [
        "not Fast DDS, does the encrypting",
        "not Cyclone DDS, does the signing",
        "peer lists hold the late joiners",
    ]
    for point, note in enumerate(notes, 1):
        assert note in run.stderr and note in (run.out / "report.html").read_text()
        for per in ["point", "run"]:
            assert [row["point"] for row in run.rows(per) if note in row["overrides"]] == [str(point)]


@pytest.mark.parametrize(
    ("middleware", "name"), [("fastdds", "physical_data.host"), ("cyclonedds", "__Hostname")]
)
@pytest.mark.parametrize("qos", ["default", "own.xml", "benchmark"])
def test_only_the_benchmark_qos_drops_the_hosts_name_and_says_so(bench, middleware, name, qos):
    own = {
        "fastdds": '<profiles><participant profile_name="p" is_default_profile="true">'
        "<rtps/></participant></profiles>",
        "cyclonedds": "<CycloneDDS><Domain/></CycloneDDS>",
    }
    bench.write("own.xml", own[middleware])
    campaign = f"participants: 2\nrepetitions: 1\nmiddleware: {middleware}\nqos: {qos}"
    run, capture = captured_run(bench, campaign, middleware, "--lab=local:2")
    announced = fields(
        capture, f'frame contains "{name}" && frame contains "{socket.gethostname()}"', "ip.src"
    )
    assert bool(announced) == (qos != "benchmark")
    assert ("drops the host" in run.rows()[0]["overrides"]) == (qos == "benchmark")
