"""The live dashboard, in Chromium and over HTTP."""

import contextlib
import csv
import http.client
import os
import signal
import socket
import subprocess
from urllib.parse import urlsplit

import pytest
from browser import MARKUP, OWN_PORT, curve, dashboard_of, fetch, start_monitor, state_at, unit_size
from harness import Gate, agent_of, wait_until

LAB = ["--lab", "local:2"]
ONE_RUN = "participants: 4\nrepetitions: 1\nmiddleware: cyclonedds\n"


def held_at(bench, index):
    """A gate, and the options that keep the participant with this index behind it."""
    gate = Gate(bench)
    return gate, bench.wrapped("cyclonedds", f"if [[ $INDEX == {index} ]]; then {gate.shell}; fi")


def held_campaign(bench, *options):
    gate, wrapped = held_at(bench, 3)
    campaign = bench.start(ONE_RUN, *LAB, *wrapped, *options)
    gate.await_arrival()
    return campaign, gate


def test_the_numbers_move_and_end_as_those_of_the_csv(bench, browser):
    gate, wrapped = held_at(bench, 5)
    text = "participants: [2, 4, 6]\nrepetitions: 2\nmiddleware: cyclonedds\n"
    campaign = bench.start(text, *LAB, *OWN_PORT, *wrapped)
    url = dashboard_of(campaign)
    browser.open(url)
    browser.await_text("[data-tile=Ready]", "5 / 6")
    assert "running" in browser.text("#progress")
    assert "6 of 6" not in browser.text("#progress")
    wait_until(lambda: browser.text("#hosts").count("%") == 2, "both hosts show their CPU")

    before = curve(browser.chart("participants-now-frame")["datasets"][2])
    browser.open(url)
    after = curve(browser.chart("participants-now-frame")["datasets"][2])
    assert after[: len(before) - 2] == before[:-2]  # The newest entries are still moving
    assert (after[0][1], after[-1][1]) == (0, 5)

    browser.driver.execute_script("window.neverReloaded = true")
    gate.open()
    campaign.wait()
    browser.await_text("#progress", "finished")
    assert browser.driver.execute_script("return window.neverReloaded")
    assert "6 of 6 runs" in browser.text("#progress")
    assert browser.text("#report-line code") == str(campaign.out / "report.html")
    last = campaign.rows("run")[-1]
    size = int(last["participants"])
    assert f"{size} / {size}" in browser.text("[data-tile=Complete]")
    assert f"{size * size // 2} / {size * size // 2}" in browser.text("[data-tile=Matches]")

    rows = list(csv.DictReader((campaign.out / "summary.csv").read_text().splitlines()))
    shown = browser.figures()
    assert [len(figures) for figures in shown] == [12] * 3
    assert shown == [{column: row[column] for column in shown[0]} for row in rows]
    for metric in ["discovery_time_s", "bytes_sent", "bytes_received", "rss_bytes"]:
        chart = browser.chart(f"real-{metric}")
        for dataset, statistic in zip(chart["datasets"], ["median", "min", "max"], strict=False):
            assert bool(dataset["dash"]) == (statistic != "median")
            assert [(x, y * unit_size(chart["y"])) for x, y in curve(dataset)] == [
                (int(row["participants"]), pytest.approx(float(row[f"{metric}_{statistic}"]))) for row in rows
            ]
    assert len(browser.chart("real-hosts")["datasets"][0]["data"]) == 2
    assert all(request.startswith(url) for request in browser.requests())
    assert browser.complaints() == []


def test_a_killed_agent_shows_within_5_seconds(bench, browser):
    bench.own_programs()
    campaign, gate = held_campaign(bench, *OWN_PORT)
    url = dashboard_of(campaign)
    browser.open(url)
    browser.await_text("[data-tile=Ready]", "3 / 4")
    assert browser.text("#problems") == ""
    host = state_at(url)["live"]["hosts"][1]["name"]

    (bench.bin / "discobench-agent").unlink()
    bench.script("bin/discobench-agent", gate.shell)  # So that it does not come back
    os.kill(agent_of(campaign, host), signal.SIGKILL)
    browser.await_text("#problems", f"Host not connected{host}: ", patience_s=5)
    campaign.await_output("bringing back")
    campaign.process.send_signal(signal.SIGINT)
    campaign.wait(130)
    browser.await_text("#problems", "Campaign stopped")
    assert [("lost" in row) for row in browser.texts("#hosts tbody tr")] == [False, True]
    assert browser.driver.title.startswith("⚠")
    assert browser.complaints() == []


def test_a_monitor_of_the_folder_shows_a_late_heartbeat_and_a_crash(bench, browser):
    gate = Gate(bench)
    crash = f"if [[ $INDEX == 3 ]]; then {gate.shell}; echo '{MARKUP}' >&2; exit 7; fi"
    campaign = bench.start(
        f"name: '{MARKUP}'\n{ONE_RUN}", *LAB, "--dashboard", "off", *bench.wrapped("cyclonedds", crash)
    )
    gate.await_arrival()
    monitor, url = start_monitor(bench, campaign.out)
    browser.open(url)
    browser.await_text("[data-tile=Ready]", "3 / 4")
    host = state_at(url)["live"]["hosts"][0]["name"]

    agent = agent_of(campaign, host)
    os.kill(agent, signal.SIGSTOP)
    try:
        browser.await_text("#problems", f"Late heartbeat{host}")
    finally:
        os.kill(agent, signal.SIGCONT)
    wait_until(lambda: "late" not in browser.text("#hosts"), "the host is back")
    assert "Late heartbeat" in browser.text("#problems")

    gate.open()
    campaign.wait(1)
    browser.await_text("#progress", "stopped")
    assert "Participant crashed" in browser.text("#problems")
    assert MARKUP in browser.text("#problems")
    assert browser.text("h1") == MARKUP
    assert browser.texts("img") == []
    assert "dashboard:" not in campaign.stderr
    assert browser.complaints() == []

    monitor.terminate()
    assert monitor.wait() == 0
    browser.await_text("#problems", "Dashboard not connected")


def test_a_stalled_run_shows_its_stragglers_and_then_its_timeout(bench, browser):
    campaign = bench.start(ONE_RUN + "loss: 100%\ntimeout: 4s\n", *LAB, "--dashboard", "off").wait(3)
    _, url = start_monitor(bench, campaign.out)
    browser.open(url)
    assert sorted(text[:2] for text in browser.texts(".straggler")) == ["#0", "#1", "#2", "#3"]
    assert "0 / 8" in browser.text("[data-tile=Matches]")
    assert "Timeout" in browser.text("#problems")

    (campaign.out / "logs/live.json").unlink()
    browser.await_text("#progress", "stored1 of 1 run")
    assert "Timeout" in browser.text("#problems")
    assert browser.complaints() == []


def test_a_campaign_that_only_stalls_says_why_first_and_keeps_a_selection(bench, browser):
    stalled = bench.run(f"{ONE_RUN}loss: 100%\ntimeout: 2s", *LAB, "--set", "participants=14", status=3)
    browser.open(start_monitor(bench, stalled.out)[1])
    assert browser.texts("#progress .bad") == ["finished, with failures"]
    assert browser.texts("#opening p")[0].startswith("1 of 1 run did not complete. The cause: loss.")
    assert len(browser.texts(".straggler")) == 6 and "and 8 more" in browser.text("#stragglers")

    selected = "return getSelection().toString()"
    browser.driver.execute_script("getSelection().selectAllChildren(document.querySelector('.alert span'))")
    before, asked = browser.driver.execute_script(selected), browser.requests()[:0]
    wait_until(lambda: asked.extend(browser.requests()) or len(asked) > 2, "the page is drawn again")
    assert before and browser.driver.execute_script(selected) == before


def test_an_open_page_follows_the_next_campaign_and_counts_no_server(bench, browser):
    first, gate = held_campaign(bench, *OWN_PORT)
    url = dashboard_of(first)
    browser.open(url)
    gate.open()
    first.wait()
    browser.await_text("#progress", "finished")
    assert len(browser.chart("real-hosts")["datasets"][0]["data"]) == 2

    text = "name: next\nparticipants: 3\nrepetitions: 1\ndiscovery: server"
    second = bench.run(text, "--lab", "local:3", "--dashboard", "off")
    start_monitor(bench, second.out, ("--listen", urlsplit(url).netloc))
    browser.await_text("h1", "next")
    assert "3 / 3" in browser.text("[data-tile=Complete]") and "1/2" not in browser.text("#hosts")
    wait_until(
        lambda: len(browser.chart("real-hosts")["datasets"][0]["data"]) == 3, "its own hosts are drawn"
    )


def test_a_suspended_manager_is_noticed_and_the_way_on_is_given(bench, browser):
    campaign, _ = held_campaign(bench, *OWN_PORT)
    browser.open(dashboard_of(campaign))
    campaign.process.send_signal(signal.SIGSTOP)
    browser.await_text("#problems", f"discobench run --resume --out {campaign.out}", patience_s=25)
    campaign.process.send_signal(signal.SIGCONT)
    wait_until(lambda: "not connected" not in browser.text("#progress"), "it is back")


def test_all_lost_hosts_are_named_and_so_is_their_return(bench, browser):
    gate, wrapped = held_at(bench, 3)
    campaign = bench.start(ONE_RUN, "--lab", "local:3", *wrapped, *OWN_PORT)
    gate.await_arrival()
    browser.open(dashboard_of(campaign))
    agents = [agent_of(campaign, host) for host in ("host2", "host3")]
    for sent in (signal.SIGSTOP, signal.SIGKILL):
        for agent in agents:
            os.kill(agent, sent)
    browser.await_text("#problems.pinned", "Lost, and back againhost2, host3: ")
    gate.open()
    campaign.wait()
    browser.await_text("#problems .warn", "Invalid, and run again")
    assert browser.texts("#problems .bad") == []


def ask(url, method="GET", path="/api/state", host=None):
    address = urlsplit(url)
    with contextlib.closing(http.client.HTTPConnection(address.hostname, address.port, timeout=120)) as link:
        link.request(method, path, headers={"Host": host or address.netloc})
        response = link.getresponse()
        return response.status, response.read()


def test_the_server_is_read_only_and_answers_only_to_its_own_names(bench):
    campaign, gate = held_campaign(bench, *OWN_PORT)
    url = dashboard_of(campaign)
    assert ask(url, host="localhost:1234")[0] == 200
    for path in ["/", "/api/state", "/metrics"]:
        status, body = ask(url, path=path, host="elsewhere.example")
        assert (status, b"participants" in body) == (403, False)
    assert [ask(url, method)[0] for method in ["HEAD", "POST", "PUT", "DELETE"]] == [200, 405, 405, 405]
    assert [ask(url, path=path)[0] for path in ["/results.db", "/logs/live.json"]] == [404, 404]
    assert ask(url, path="/api/distribution?run=nonsense") == (200, b"[]")
    gate.open()
    campaign.wait()


def test_stalled_browsers_hold_nothing_up(bench):
    campaign, gate = held_campaign(bench, *OWN_PORT)
    url = dashboard_of(campaign)
    fetch(url + "api/state?viewer=never-comes-back")
    silent, unread, trickling = (bench.cleanup.enter_context(socket.socket()) for _ in range(3))
    for client in silent, unread, trickling:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        client.connect(("127.0.0.1", urlsplit(url).port))
    unread.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
    trickling.sendall(b"GET / HTTP/1.1\r\nX-Slow: ")
    assert state_at(url)["live"]["state"] == "STATE_RUNNING"
    gate.open()

    def ended():
        with contextlib.suppress(OSError):
            trickling.send(b"x")
        return campaign.process.poll() is not None

    wait_until(ended, "the campaign ends")
    assert [row["runs_complete"] for row in campaign.wait().rows()] == ["1"]


def test_a_busy_default_port_gives_the_next_free_one(bench):
    campaign, gate = held_campaign(bench)
    first = urlsplit(dashboard_of(campaign))
    second = urlsplit(start_monitor(bench, campaign.out, options=())[1])
    assert first.hostname == second.hostname == "127.0.0.1"
    assert 9470 <= first.port < 9570
    assert 9470 <= second.port < 9570
    assert first.port != second.port
    listeners = subprocess.check_output(["ss", "-Hltn", f"sport = {first.port}"], text=True).splitlines()
    assert [line.split()[3] for line in listeners] == [first.netloc]
    gate.open()
    campaign.wait()


def test_an_address_that_cannot_be_had_is_refused_before_anything_starts(bench):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        port = taken.getsockname()[1]
        message = bench.refused(ONE_RUN, "--dashboard", f"127.0.0.1:{port}")
    assert f"--dashboard: cannot listen on port {port}" in message
    assert "'9470' is not ADDRESS:PORT" in bench.refused(ONE_RUN, "--dashboard", "9470")
    done = subprocess.run([bench.bin / "discobench-monitor", bench.path], capture_output=True, text=True)
    assert (done.returncode, "there are no results" in done.stderr) == (2, True)


def test_real_and_slowed_charts_ask_for_each_distribution_once(bench, browser):
    run = bench.run("participants: 3\nmiddleware: cyclonedds\nslowdown: [1, 2]\nrepetitions: 2", *LAB)
    browser.open(start_monitor(bench, run.out)[1])
    for charts in ["real", "slowed"]:
        wait_until(
            lambda at=charts: browser.chart(f"{at}-hosts")["datasets"][0]["data"], "its hosts are drawn"
        )
    asked = []
    wait_until(
        lambda: asked.extend(browser.requests()) or sum("api/state" in url for url in asked) >= 3, "it polls"
    )
    assert sum("api/distribution" in url for url in asked) == 2
