"""The dashboard during a scenario's steps, and after a stall or an interruption."""

import signal

from browser import OWN_PORT, dashboard_of, start_monitor
from harness import Gate, wait_until

EIGHT = "participants: 8\nmiddleware: cyclonedds\nrepetitions: 1\nqos: benchmark\nlease: 1h\ntimeout: 100s\n"


def watch(bench, browser, last_step):
    """The last step outlasts the test."""
    steps = f"{{leave: 1, for: 0.1s, times: 2}}, {{wait: 0.01s}}, {last_step}"
    campaign = bench.start(f"{EIGHT}scenarios: {{s: [{steps}]}}", "--lab", "local:4", *OWN_PORT)
    browser.open(dashboard_of(campaign))
    browser.await_text("#steps-now", "step 4 of 4")
    browser.await_text("[data-tile=Started]", "6 / 6")
    return campaign


def test_only_the_living_count_and_each_step_is_named(bench, browser):
    campaign = watch(bench, browser, "{crash: host2, for: 2h}")
    assert browser.text("[data-tile=Ready]") == "Ready6 / 6"
    assert browser.text("[data-tile=Complete]").endswith(" / 6")
    assert [cell[-2:] for cell in browser.texts("#hosts td:nth-child(3)")] == ["/2", "/0", "/2", "/2"]
    assert all("host2" not in straggler for straggler in browser.texts(".straggler"))
    assert "times out at 2 h 0" in browser.text("#attempt")
    *earlier, current = browser.texts("#steps-now span")
    assert earlier == ["1–2. leave 1 for 0.1s: recovered", "3. wait 0.01s: recovered"]
    assert current.startswith("4. crash host2 for 7200s: under way (step 4 of 4), returns in ")

    drawn = """
        const chart = Chart.getChart(document.querySelector("#progress-now-frame canvas"));
        const texts = [];
        const time = (pixel) => chart.scales.x.getValueForPixel(pixel);
        chart.ctx.fillText = (text, x, y) => y === chart.chartArea.top - 1 &&
            texts.push([text, time(x), time(x + chart.ctx.measureText(text).width)]);
        chart.draw();
        delete chart.ctx.fillText;
        return texts.length > 0 && [texts, chart.config.options.plugins.bands.list];
    """
    texts, bands = wait_until(lambda: browser.driver.execute_script(drawn), "a band has room for a name")
    for text, left, right in texts:
        band = bands[int(text.split(".")[0]) - 1]
        assert band["from_s"] <= left < right <= band["to_s"]
    campaign.process.send_signal(signal.SIGINT)
    campaign.wait(130)
    assert browser.complaints() == []


def test_those_who_only_wait_for_a_lease_are_no_stragglers(bench, browser):
    campaign = watch(bench, browser, "{crash: host2}")
    browser.await_text("#stragglers", "No stragglers. With all their matches, but still to drop")
    assert browser.text("[data-tile=Matches]") == "Matches18 / 18"
    campaign.process.send_signal(signal.SIGINT)
    campaign.wait(130)


def test_a_stall_has_its_cause_beside_it_and_an_interrupted_campaign_its_total(bench, browser):
    gate = Gate(bench)
    second_run = f'[[ $INDEX != 0 ]] || mkdir "{bench.path}/first" || {{ {gate.shell}; }}'
    text = "participants: 2\nmiddleware: cyclonedds\nrepetitions: 4\nloss: 100%\ntimeout: 0.5s"
    campaign = bench.start(text, "--lab", "local:2", *OWN_PORT, *bench.wrapped("cyclonedds", second_run))
    gate.await_arrival()
    browser.open(dashboard_of(campaign))
    (run,) = campaign.rows("run")
    said = f"Cause: {run['cause']}: {run['evidence']}. Remedy: {run['remedy']}."
    assert "`" in said and browser.text("#problems .cause") == said.replace("`", "")
    assert "running" in browser.text("#progress")

    campaign.process.send_signal(signal.SIGINT)
    campaign.wait(130)
    (campaign.out / "logs/live.json").unlink()
    browser.open(start_monitor(bench, campaign.out)[1])
    assert "1 of 4 runs" in browser.text("#progress")
    assert "Unfinished campaign" in browser.text("#problems")
