"""`discobench advise`, `forecast`, the one screen and the charts, from the command to the page."""

import json
import re
import shutil
import signal
from contextlib import closing
from operator import itemgetter
from xml.etree import ElementTree

import pytest
from browser import MARKUP, curve, unit_size
from harness import ROOT, Workspace, wait_until

# Every announcement by multicast is lost, so only a cure without multicast can complete.
DEAF = "participants: 8\nhosts: 4\nhost_cores: 1\nmulticast_loss: 100%\ntimeout: 5s\n"
ADVISE = {"command": ["advise"]}


@pytest.fixture(scope="module")
def advice(tmp_path_factory):
    """Interrupted once, and resumed."""
    with closing(Workspace(tmp_path_factory.mktemp("advice"))) as workspace:
        begun = workspace.start(DEAF, "--time=10m", "--without=Cyclone DDS", command=["advise", "--verbose"])
        begun.await_output("[3] ")
        begun.process.send_signal(signal.SIGINT)
        assert re.search(f"discobench advise --resume --out {begun.out} .*--time 10m", begun.wait(130).stdout)
        begun.before = begun.rows("run")
        begun.resumed = workspace.discobench("advise", "--resume", "--out", begun.out)
        yield begun


def test_it_recommends_a_cure_that_completes_and_cuts_nothing_though_others_stall(advice):
    cures = {row["case"]: row for row in advice.rows("cure")}
    (chosen,) = (row for row in cures.values() if row["recommended"] == "true")
    assert chosen["case"].split(" + ")[0] in {"a list of peers", "a server", "Zenoh"}
    assert float(chosen["time_s_low"]) <= float(chosen["time_s"]) <= float(chosen["time_s_high"])
    assert cures["today"]["basis"] == "incomplete"
    assert cures["Cyclone DDS"]["left_out"] == "you ruled it out"
    assert int(cures["a hub"]["own_matches_unreachable"]) > 0
    said = " ".join(advice.resumed.stdout.split())
    assert f"Recommended: {chosen['case']}. It takes " in said
    assert "the system as it is does not complete" in said


def test_its_folder_is_an_ordinary_result_that_resumed_whole(advice):
    runs = advice.rows("run")
    identity = itemgetter("run", "case", "participants", "started_unix_s")
    assert list(map(identity, runs[: len(advice.before)])) == list(map(identity, advice.before))
    assert [int(row["run"]) for row in runs] == list(range(1, len(runs) + 1))
    assert {row["case"] for row in runs} == {row["case"] for row in advice.rows("cure") if row["rank"]}
    assert all(row["runs"] == row["repetitions"] for row in advice.rows())
    point, role = re.search(
        r"config \S+ --where (point=\d+) --address (\w+)=", advice.resumed.stdout
    ).groups()
    assert (
        f"for the role `{role}`"
        in advice.workspace.discobench("config", advice.out, "--where", point, "--out=d", status=2).stderr
    )
    advice.workspace.discobench("run", "--resume", "--out", advice.out)
    assert advice.rows("run") == runs


def test_the_winner_can_be_ruled_out_afterwards_and_its_runs_stay(advice):
    (chosen,) = (row["case"] for row in advice.rows("cure") if row["recommended"] == "true")
    unwanted = chosen.split(" + ")[0]
    copy = shutil.copytree(advice.out, advice.workspace.path / "again")
    advice.workspace.discobench("advise", "--resume", "--out", copy, "--without", unwanted)
    cures = json.loads(advice.workspace.discobench("export", copy, "--per=cure", "--format=json").stdout)
    ruled_out = {row["case"] for row in cures if row["left_out"] == "you ruled it out"}
    assert ruled_out >= {chosen, unwanted, "Cyclone DDS"}
    (second,) = (row["case"] for row in cures if row["recommended"])
    assert unwanted not in second.split(" + ")
    assert chosen in advice.workspace.discobench("export", copy, "--per=run", "--columns=case").stdout


def test_its_report_opens_with_the_decision(advice, browser):
    browser.open((advice.out / "report.html").as_uri())
    assert "Recommended: " in browser.text("#opening")
    ranked = [row["case"] for row in advice.rows("cure") if row["rank"]]
    assert browser.texts("#ranking tbody td:first-child") == ranked
    assert "every topic between two hosts" in browser.text("#cures")
    assert browser.complaints() == []


def test_too_little_time_is_refused_with_the_least_that_would_do(bench):
    least = re.search(
        r"give at least (\d+s)",
        bench.refused("participants: 30\nhost_cores: 1\nidle: 30s", "--time=1ms", **ADVISE),
    )[1]
    assert (
        "a server"
        in bench.run(
            "participants: 30\nhost_cores: 1\nidle: 30s", "--time", least, "--dry-run", **ADVISE
        ).stdout
    )


def test_a_capture_is_taken_as_its_campaign(bench):
    capture = ROOT / "campaigns/one-robot.pcap.gz"
    run = bench.run(capture, "--set=robots=3", "--set=host_cores=2", "--time=15s", **ADVISE)
    assert "Which cure is best for 3 robots (modelled)?" in run.stdout
    assert (run.out / "captured.json").exists()
    assert "never overwritten" in bench.discobench("advise", capture, "--out", run.out, status=2).stderr


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    campaign = f"""
        participants: [8, 12, 16]
        hosts: 4
        host_cores: 4
        repetitions: 2
        forecast: [16, 24, 500]
        cases:
          - {{case: today}}
          - {{case: '{MARKUP}', discovery: server, lease: 50s}}
    """
    with closing(Workspace(tmp_path_factory.mktemp("sweep"))) as workspace:
        yield workspace.run(campaign, command=["run"])


def test_a_campaign_of_a_few_points_fits_one_screen_and_its_log_has_the_rest(bench):
    run = bench.run(ROOT / "campaigns/fleet.yaml", "--set=repetitions=1", command=["run"])
    lines = [line for line in (run.stderr + run.stdout).splitlines() if not re.match(r"info: \[\d", line)]
    assert len(lines) <= 30, "\n".join(lines)
    assert re.search(r"to take about \d+ s, and up to [\d.]+ .iB of memory", run.stderr)
    assert "complete in" not in run.stderr
    log = (run.out / "logs/discobench.log").read_text()
    assert log.count("complete in") == 6 and "override: " in log


def test_a_name_labels_its_case_in_place_of_its_keys(sweep):
    assert re.search(r"^point +case +participants +clock +complete +time ", sweep.stdout, re.MULTILINE)
    assert sweep.export("--pivot=case", "--format=csv").startswith(
        "participants,clock,discovery_time_s_max (case=today),"
    )
    assert {row["discovery"] for row in sweep.rows("point", "--where", f"case={MARKUP}")} == {"server"}


def forecast_of(sweep, column):
    (row,) = (
        row
        for row in sweep.rows("forecast", "--where=case=today")
        if (row["participants"], row["column"]) == ("24", column)
    )
    return [float(row[name]) for name in ("forecast_low", "forecast", "forecast_high")]


def test_a_forecast_is_exported_apart_from_what_was_measured(sweep):
    assert {row["participants"] for row in sweep.rows()} == {"8", "12", "16"}
    forecasts = sweep.rows("forecast")
    assert {row["participants"] for row in forecasts} == {"24", "500"}
    assert all(row["declined"] and not row["forecast"] for row in forecasts if row["participants"] == "500")
    low, figure, high = forecast_of(sweep, "rss_bytes_median")
    assert low < figure < high < 2 * low
    assert "these were not run" in sweep.stdout


def test_the_page_draws_a_forecast_as_one(sweep, browser):
    browser.open((sweep.out / "report.html").as_uri())
    chart = browser.chart("modelled-rss_bytes")
    drawn = {one.get("label"): one for one in chart["datasets"]}
    assert [x for x, _ in curve(drawn["today · modelled"])] == [8, 12, 16]
    low, figure, high = (one / unit_size(chart["y"]) for one in forecast_of(sweep, "rss_bytes_median"))
    assert curve(drawn["today · modelled, forecast"]) == [(24, pytest.approx(figure))]
    assert [(24, pytest.approx(low)), (24, pytest.approx(high))] in map(curve, chart["datasets"])
    assert "forecast, not run" in browser.text("#modelled-legend") and MARKUP in browser.text(
        "#modelled-legend"
    )
    assert browser.complaints() == []


def test_each_chart_is_a_picture_with_real_text_and_its_figures_in_place(sweep, browser):
    sweep.workspace.discobench("report", sweep.out, "--charts", "charts")
    folder = sweep.workspace.path / "charts"
    pictures = {file.stem: ElementTree.parse(file).getroot() for file in folder.glob("*.svg")}
    for name in ("discovery_time_s-by-participants", "classes-series1", "phases-series2", "hosts-series1"):
        assert f"{name}-modelled" in pictures
    assert not any(re.search(r"\b(nan|inf)\b", file.read_text()) for file in folder.iterdir())
    picture = pictures["network_bytes-by-participants-modelled"]
    texts = {one.text: one for one in picture.iterfind("{*}text")}
    assert {"Bytes on the network (modelled)", "Participants", f"{MARKUP} · modelled"} <= texts.keys()
    ticks = [
        (float(one.text), float(one.get("y")) - 4)
        for one in texts.values()
        if one.get("text-anchor") == "end"
    ]
    (top, top_y), (_, zero_y) = max(ticks), min(ticks)
    size = unit_size(
        {"title": next(text for text in texts if text.startswith("Bytes on the network (modelled, "))}
    )
    drawn = sorted(
        (zero_y - float(one.get("cy"))) / (zero_y - top_y) * top * size
        for one in picture.iterfind("{*}circle")
    )
    assert drawn == pytest.approx(
        sorted(float(row["network_bytes"]) for row in sweep.rows()), abs=top * size / 1000
    )
    browser.driver.get((folder / "rss_bytes-by-participants-modelled.svg").as_uri())
    script = """
        const all = document.documentElement.getBBox();
        return [all.x, all.x + all.width, document.querySelectorAll("script, img").length];
    """
    assert wait_until(lambda: browser.driver.execute_script(script), "it is drawn") == [0, 720, 0]
