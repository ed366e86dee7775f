"""`discobench watch`, live beside plain programs, and on replays."""

import os
import re
import signal
import subprocess
import time

import pcaps
import pytest
from browser import MARKUP, fetch
from capture import capturing_host, fields, table, tshark
from harness import ROOT, inside_network_of, wait_until
from pcaps import datagram, endpoint, hello, message, storm_of, troubled
from plain_network import PlainNetwork
from test_prometheus import promtool
from watching import Watching, send_from

LEASE_S, PERIOD_S = 2, 0.3


def timers(lease_s):
    section = f"<LeaseDuration>{lease_s}s</LeaseDuration><SPDPInterval>{PERIOD_S}s</SPDPInterval>"
    return f"<CycloneDDS><Domain><Discovery>{section}</Discovery></Domain></CycloneDDS>"


@pytest.fixture
def network(bench):
    made = PlainNetwork(bench)
    made.add(1)
    made.add(2)
    return made


def live(bench, network, *options, **keywords):
    return Watching(bench, "--interface=eth0", *options, host=network.hosts["host1"], **keywords)


def on_host(network, host, command):
    return subprocess.check_output([*inside_network_of(network.hosts[host]), "sh", "-ec", command], text=True)


@pytest.mark.quiet
def test_the_page_shows_a_crash_a_restart_and_a_storm_within_two_seconds(bench, network, browser):
    watch = live(bench, network)
    browser.open(watch.url)
    file = bench.write("timers.xml", timers(LEASE_S))
    network.start("host1", "cyclonedds", file, "reader")
    writer = network.start("host2", "cyclonedds", file, "writer")
    browser.await_text("[data-tile=Writers] b", "1")
    assert browser.text("[data-tile=Participants] b") == "2" and "198.18.0.2" in browser.text("#sender")

    def shown_after(event):
        began = time.monotonic()
        wait_until(lambda: event in browser.texts("#event td"), f"the page shows {event}")
        return time.monotonic() - began

    writer.kill()
    assert shown_after("expiry") < LEASE_S - PERIOD_S + 2
    browser.await_text("#problem", "fell silent without a goodbye")
    assert browser.text("[data-tile=Participants] b") == "1"
    network.start("host2", "cyclonedds", file, "writer")
    assert shown_after("restart") < 2
    send_from(network.hosts["host2"], [message(9, one) for one in [hello(9), *storm_of(9, "rt/scan")]])
    assert shown_after("storm") < 2
    browser.await_text("#problem", "'/scan'")
    browser.await_text("#timeline", "Storms are shaded")
    assert browser.complaints() == []

    watch.stop()
    saved = sorted(watch.out.iterdir())
    kinds = {(row["kind"], row["cause"]) for row in table(bench, "problem", saved[-1])}
    assert {("expired-lease", "crash"), ("storm", "restart")} <= kinds
    assert {file.stat().st_mode & 0o777 for file in saved} == {0o600}
    browser.await_text("#problems", "Not connected")


def test_it_sends_nothing_and_needs_only_the_right_to_capture(bench, network):
    host = network.hosts["host1"]
    command = [*inside_network_of(host), "setpriv", "--bounding-set=-all", bench.bin / "discobench", "watch"]
    refused = subprocess.run([*command, "--interface=eth0"], capture_output=True, text=True, cwd=bench.path)
    assert refused.returncode == 2 and "sudo setcap cap_net_raw+ep " in refused.stderr

    on_host(network, "host1", "/usr/sbin/sysctl -qw net.ipv6.conf.all.disable_ipv6=1")
    with capturing_host(host, bench.path / "own.pcap"):
        watch = live(bench, network, prefix=["setpriv", "--bounding-set=-all,+net_raw"])
        network.start("host2", "cyclonedds", bench.write("timers.xml", timers(60)))
        watch.await_metric("participants", 1)
        assert on_host(network, "host1", "ss -Hlntu").split()[::4] == ["tcp", "127.0.0.1:9470"]
        watch.stop()
    assert "198.18.0.2" in tshark(bench.path / "own.pcap", "-Y", "rtps")
    assert tshark(bench.path / "own.pcap", "-Y", "sll.pkttype == 4 && sll.hatype == 1") == ""


def test_an_interface_that_goes_down_is_waited_for(bench, network):
    watch = live(bench, network)
    send_from(network.hosts["host2"], [message(1, hello(1, lease_s=1000))])
    watch.await_metric("participants", 1)
    for newcomer, name in enumerate(["eth0", "gone0"], 2):
        on_host(network, "host1", f"ip link set eth0 down; ip link set eth0 name {name}")
        watch.await_metric("interface_up", 0)
        wait_until(lambda: "is down or gone" in "".join(watch.state()["warnings"]), "the page says so")
        on_host(network, "host1", f"ip link set {name} name eth0; ip link set eth0 up")
        watch.await_metric("interface_up", 1)
        send_from(network.hosts["host2"], [message(newcomer, hello(newcomer, lease_s=1000))])
        watch.await_metric("participants", newcomer)
    watch.stop()


def test_frames_that_the_kernel_dropped_are_counted(bench, network):
    watch = live(bench, network)
    watch.await_metric("interface_up", 1)
    watch.process.send_signal(signal.SIGSTOP)
    sent = 70_000  # More than the kernel's buffer holds
    send_from(network.hosts["host2"], [message(1, pcaps.data(0x103, 1, bytes(1200)))] * sent)
    watch.process.send_signal(signal.SIGCONT)

    def accounted():
        now = watch.metrics()
        return now["frames_dropped_total"] > 0 and now["packets_total"] + now["frames_dropped_total"] == sent

    wait_until(accounted, "each frame is read or dropped")
    watch.await_output("the kernel dropped")


def test_a_replay_finds_what_analyze_does_and_keeps_names_as_text(bench, browser):
    capture = troubled(bench.path / "troubled.pcap", MARKUP)
    watch = Watching(bench, capture, "--speed=max")
    watch.await_output("the replay is over")
    metrics = watch.metrics()
    found = {
        name.split('"')[1]: count for name, count in metrics.items() if name.startswith("problems{") and count
    }
    assert found == {row["kind"]: 1 for row in table(bench, "problem", capture)}
    (system,) = table(bench, "system", capture)
    assert (metrics["participants"], metrics["packets_total"]) == (2, 7)
    assert metrics['bytes_total{class="sedp"}'] == int(system["bytes_sent_sedp"])
    assert sum(count for name, count in metrics.items() if name.startswith("sender_bytes")) == int(
        system["bytes_sent"]
    )
    text = fetch(watch.url + "metrics")
    promtool("check", "metrics", text=text)
    names = set(re.findall(r"^(discobench_\w+)", text, re.MULTILINE))
    assert names == set(re.findall(r"`(discobench_watch_\w+)`", (ROOT / "docs/watch.md").read_text()))
    assert (
        set(re.findall(r"discobench_\w+", (ROOT / "deploy/prometheus/watch-alerts.yml").read_text())) <= names
    )

    browser.open(watch.url)
    assert MARKUP in browser.text("#participant") and MARKUP in browser.text("#problem")
    assert "Unicast between other hosts" in browser.text("#unseen") and browser.complaints() == []
    assert not watch.out.exists()
    watch.stop()


def test_past_its_limits_it_counts_the_rest_in_a_bounded_number_of_series(bench):
    frames = [(1 + n / 1e5, datagram(n, hello(n, domain=n), address=n)) for n in range(1, 20_051)]
    watch = Watching(bench, pcaps.write_pcap(bench.path / "crowd.pcap", frames), "--speed=max")
    watch.await_output("the replay is over")
    metrics = watch.metrics()
    assert (metrics["participants"], metrics["participants_past_limit"]) == (20_000, 50)
    assert metrics['sender_participants{address="other"}'] == 19_900 and len(metrics) < 260
    assert "50 participants and 0 endpoints are only counted" in watch.stderr


def crashes(path, count, secret=b""):
    """One every 30 s, each after 250 kB of announcements."""
    frames = []
    for n in range(1, count + 1):
        parts = [hello(n, lease_s=2), *(endpoint(n, place, True, "t" * 200) for place in range(1, 700))]
        parts.append(endpoint(n, 700, True, "last") + pcaps.data(0x103, 1, secret))
        frames += [(30 * n + place / 1e4, datagram(n, part)) for place, part in enumerate(parts)]
    return pcaps.write_pcap(path, [*frames, (30 * count + 20, bytes(60))])


def test_saved_files_have_no_samples_and_keep_within_their_room(bench):
    secret = b"the robot's position"
    (bench.path / "saved").mkdir()
    own = bench.write("saved/watch-notes.pcap", bytes(2_000_000))
    capture = crashes(bench.path / "crashes.pcap", 8, secret)
    said = bench.discobench("watch", capture, "--dashboard=off", "--out=saved", "--room=1.5MB").stderr
    saved = sorted(set(own.parent.iterdir()) - {own})
    assert said.count("saved saved/") == 8 > len(saved) > 1 and own.exists()
    assert sum(file.stat().st_size for file in saved) <= 1.5e6
    assert secret in capture.read_bytes() and not any(secret in file.read_bytes() for file in saved)
    assert any("192.0.2.8 fell silent" in row["problem"] for row in table(bench, "problem", saved[-1]))
    assert "last" in {row["topic"] for row in table(bench, "topic", saved[-1])}
    assert ["last"] in fields(saved[-1], "rtps", "rtps.param.topicName")


def test_a_full_disk_stops_the_saving_and_not_the_watch(bench):
    (bench.path / "small").mkdir()
    mount = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=600k none small && exec "$@"', "sh"]
    watch = Watching(
        bench, crashes(bench.path / "crashes.pcap", 3), "--speed=max", "--out=small", prefix=mount
    )
    watch.await_output("the replay is over")
    metrics = watch.metrics()
    assert [metrics[name] for name in ("saves_total", "saving_failed", 'events_total{kind="expiry"}')] == [
        1,
        1,
        3,
    ]
    assert "No space left on device" in watch.state()["warnings"][0]
    assert len(os.listdir(f"/proc/{watch.process.pid}/cwd/small")) == 1


def test_bad_input_is_named(bench, network):
    capture = troubled(bench.path / "troubled.pcap", "a")
    bench.write("notes.txt", "No capture at all, only some words.")
    for arguments, said in [
        ([], "either an interface or a capture"),
        ([capture, "--interface=eth0"], "either an interface or a capture"),
        (["eth0"], "put --interface before it"),
        (["--interface=eth7"], "this host has eth0, lo"),
        (["--interface=eth0", "--out=notes.txt/below"], "cannot save in 'notes.txt/below'"),
        (["--interface=eth0", "--room=500"], "less than 1 MB"),
        (["--interface=eth0", "--speed=2"], "for the replay"),
        ([capture, "--speed=0"], "no speed"),
        ([capture, "--dashboard=9470"], "not ADDRESS:PORT"),
        (["notes.txt"], "this is no capture"),
    ]:
        command = [*inside_network_of(network.hosts["host1"]), bench.bin / "discobench", "watch", *arguments]
        refused = subprocess.run(command, capture_output=True, text=True, cwd=bench.path, timeout=600)
        assert refused.returncode == 2 and said in refused.stderr
