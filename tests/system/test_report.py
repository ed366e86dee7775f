"""report.html, opened from disk in a browser without a network."""

import csv
import filecmp
import io
import json
import shutil
import signal
import sqlite3
import statistics
import struct
from contextlib import closing

import pytest
from browser import MARKUP, curve, unit_size
from harness import Gate, Workspace

LAB = ["--lab", "local:2", "--dashboard", "off"]
CYCLONE = "middleware: cyclonedds\nrepetitions: 1\n"


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    with closing(Workspace(tmp_path_factory.mktemp("sweep"))) as workspace:
        text = f"name: '={MARKUP}'\nparticipants: [4, 8]\nsecurity: [none, authentication-only]\n{CYCLONE}"
        yield workspace.run(text, *LAB, "--set", "lease=150s")


@pytest.fixture
def folder(sweep, bench):
    """A copy of the sweep's results."""
    return shutil.copytree(sweep.out, bench.path / "copy")


@pytest.fixture
def read(browser):
    """Opens a folder's report, and at the end checks that it asked for nothing and met no error."""

    def open_report(results):
        browser.go_offline()
        browser.open((results / "report.html").as_uri())
        return browser

    yield open_report
    assert all(url.startswith("file:") and url.endswith("/report.html") for url in browser.requests())
    assert browser.complaints() == []


def amend(folder, table, change):
    """Changes the stored records, to stand for a campaign that would be slow or hard to bring about."""
    with closing(sqlite3.connect(folder / "results.db")) as database, database:
        for rowid, text in database.execute(f"SELECT rowid, record FROM {table}").fetchall():
            change(record := json.loads(text))
            database.execute(f"UPDATE {table} SET record = ? WHERE rowid = ?", (json.dumps(record), rowid))


def labelled(chart):
    return {dataset["label"]: dataset for dataset in chart["datasets"] if dataset.get("label")}


def test_the_report_has_the_figures_the_method_and_the_environment(sweep, read):
    page = read(sweep.out)
    rows = sweep.rows()
    assert page.text("h1") == f"={MARKUP}"
    assert page.texts("img") == page.texts("#problems") == []
    assert page.figures() == [{column: row[column] for column in page.figures()[0]} for row in rows]
    series = labelled(page.chart("real-bytes_sent"))
    assert list(series) == ["security none", "authentication-only"]
    assert len({dataset["colour"] for dataset in series.values()}) == 2
    assert "scheduled start" in page.text("#method")
    assert rows[0]["middleware_build_id"] in page.text("#libraries")
    assert len(page.texts("#host-table tbody tr")) == 2
    assert "--set lease=150s" in page.text("#override-table")
    for override in filter(None, rows[-1]["overrides"].split("; ")):
        assert override.replace("`", "") in page.text("#override-table")

    page.click("#real-log-y")
    assert page.chart("real-bytes_sent")["y"]["type"] == "logarithmic"
    page.click("#real-legend button")
    assert list(labelled(page.chart("real-bytes_sent"))) == ["authentication-only"]
    page.click("#real-more summary")
    page.await_text("#real-more", "CPU time")
    assert len(curve(page.chart("real-cpu_s")["datasets"][0])) == 2
    colour = "return getComputedStyle(document.body).backgroundColor"
    before = page.driver.execute_script(colour)
    page.click("#theme")
    assert page.driver.execute_script(colour) != before


def test_the_breakdowns_agree_with_the_export(sweep, read):
    page = read(sweep.out)
    assert "Handshake" not in labelled(page.chart("real-classes"))
    page.choose("#real-detail", "authentication-only")
    fills = [one["fill"] for one in page.chart("real-classes")["datasets"]]
    assert len(set(fills)) == len(fills) > 3 and all(fills)
    rows = sweep.rows("point", "--where", "security=authentication-only")
    for key, label, column in [
        ("real-classes", "Handshake", "bytes_sent_handshake_median"),
        ("real-phases", "Authenticated all peers", "authentication_time_s_median"),
    ]:
        chart = page.chart(key)
        drawn = [y * unit_size(chart["y"]) for _, y in curve(labelled(chart)[label])]
        assert drawn == pytest.approx([float(row[column]) for row in rows])

    chart = page.chart("real-hosts")
    participants = sweep.rows("participant", "--where", f"point={rows[-1]['point']}")
    boxes = list(zip(*(dataset["data"] for dataset in chart["datasets"]), strict=True))
    assert len(boxes) == 2
    for median, half, whole in boxes:
        times = [float(one["discovery_time_s"]) for one in participants if one["host"] == median["y"]]
        drawn = [whole["x"][0], half["x"][0], median["x"][0], half["x"][1], whole["x"][1]]
        expected = [min(times), *statistics.quantiles(times, method="inclusive"), max(times)]
        assert [time * unit_size(chart["x"]) for time in drawn] == pytest.approx(expected, abs=1e-8)


def test_charts_save_as_png_and_tables_as_csv(sweep, read):
    page = read(sweep.out)
    picture = page.download("#real-discovery_time_s-save", "discovery-time.png")
    assert (picture[:4], struct.unpack(">II", picture[16:24])) == (b"\x89PNG", (1920, 1200))
    assert len(picture) > 40_000  # More than a blank one
    saved = page.download("#points-save", "points.csv")
    assert saved == (sweep.out / "summary.csv").read_bytes()
    assert next(csv.DictReader(io.StringIO(saved.decode())))["name"] == f"'={MARKUP}"


def test_an_interrupted_campaign_leaves_a_report_that_says_so(bench, read):
    gate = Gate(bench)
    campaign = bench.start("participants: 2\n" + CYCLONE, *LAB, *bench.wrapped("cyclonedds", gate.shell))
    gate.await_arrival()
    campaign.process.send_signal(signal.SIGINT)
    page = read(campaign.wait(130).out)
    assert "1 run of 1 had no result" in page.text("#problems")
    assert "No run has given a result" in page.text("#results")


def test_an_incomplete_run_is_marked_and_explained(folder, bench, read):
    def stall(run):
        if run["point"] == 1:
            gap = {"host": "a", "peer_host": "b", "matches_missing": "6", "example": "writer 1, reader 2"}
            diagnosis = {"phase": "endpoints", "cause": "some-cause", "evidence": MARKUP, "remedy": "mend it"}
            run.update(status="STATUS_INCOMPLETE", reason="timeout", metrics={}, saturated=True)
            run.update(diagnosis={**diagnosis, "gaps": [gap]}, log_groups=[{"text": MARKUP, "lines": "9"}])

    amend(folder, "runs", stall)
    bench.discobench("report", folder)
    page = read(folder)
    assert page.texts("#findings dd")[:5] == ["timeout", "endpoints", "some-cause", MARKUP, "mend it"]
    assert page.texts("#findings td") == ["a", "b", "6", "writer 1, reader 2", "9", "0", MARKUP]
    assert "saturated" in page.texts("#points tbody tr")[0]
    datasets = page.chart("real-discovery_time_s")["datasets"]
    assert curve(datasets[0])[0] == (4, None)
    marks = [(one["axis"], curve(one)) for one in datasets if one.get("marker") == "crossRot" and one["data"]]
    assert marks == [("edge", [(4, 1)])]
    # Chart.js draws no point outside of its area.
    heights = """
        const chart = Chart.getChart(document.querySelector("#real-discovery_time_s canvas"));
        return [chart.chartArea.top - 1, chart.scales.edge.getPixelForValue(1), chart.scales.y.top - 6];
    """
    area_top, cross, scale_top = page.driver.execute_script(heights)
    assert area_top < cross < scale_top


@pytest.mark.parametrize(("clock", "key"), [("slowed", "slowdown"), ("modelled", "host_cores")])
def test_emulated_points_share_no_chart_or_table_with_real_ones(folder, bench, read, clock, key):
    def slow_down(campaign):
        campaign["axes"].append(key)
        for point in campaign["points"]:
            if point["settings"]["participants"] == 8:
                point["settings"][key] = 10

    amend(folder, "campaign", slow_down)
    bench.discobench("report", folder)
    page = read(folder)
    for kind, size in [("real", 4), (clock, 8)]:
        for name in ["discovery_time_s", "phases"]:
            chart = page.chart(f"{kind}-{name}")
            assert {x for dataset in chart["datasets"] for x, _ in curve(dataset)} == {size}
            assert (clock in chart["y"]["title"]) == (kind == clock)
    assert {f"({clock})" in title for title in page.texts(f"#{clock} figure h3")} == {True}
    assert len(page.figures("points")) == len(page.figures(f"{clock}-points")) == 2
    page.click("#run-list summary")
    page.await_text("#runs", "complete")
    assert sum("(modelled)" in row or "(emulated)" in row for row in page.texts("#runs tbody tr")) == 2


def test_a_published_table_lies_over_the_charts_with_its_credit(folder, bench, read):
    table = "participants,security,discovery_time_s\n4,none,1.5\n100,none,2.5\n4,other,3\n100,other,\n"
    bench.discobench("report", folder, "--reference", bench.write("t.csv", table), "--credit", MARKUP)
    page = read(folder)
    series = labelled(page.chart("real-discovery_time_s"))
    assert curve(series[f"{MARKUP}: security none"]) == [(4, 1.5), (100, 2.5)]
    assert curve(series[f"{MARKUP}: other"]) == [(4, 3)]
    assert series[f"{MARKUP}: security none"]["colour"] == series["security none"]["colour"]
    assert len({dataset["colour"] for dataset in series.values()}) == 3
    assert page.texts(".credit") == [f"Dotted: {MARKUP}"]
    page.click("#real-clip")
    assert curve(labelled(page.chart("real-discovery_time_s"))[f"{MARKUP}: security none"]) == [(4, 1.5)]


def test_every_published_series_has_its_own_colour_and_show_agrees_with_the_legend(folder, bench, read):
    table = "participants,qos,discovery_time_s\n" + "".join(f"4,q{at},{at + 1}\n" for at in range(12))
    bench.discobench("report", folder, "--reference", bench.write("t.csv", table), "--credit", "Them")
    page = read(folder)
    assert len({one["colour"] for one in labelled(page.chart("real-discovery_time_s")).values()}) == 14

    def shown():
        drawn = list(labelled(page.chart("real-discovery_time_s")))
        assert page.texts("#real-legend [aria-pressed=true]") == drawn
        return page.text("#real-only :checked"), len(drawn)

    page.click("#real-legend button")
    assert shown() == ("13 of 14 series", 13)
    page.choose("#real-only", "authentication-only")
    assert shown() == ("authentication-only", 1)
    page.click("#real-legend button")
    assert shown() == ("2 of 14 series", 2)
    page.choose("#real-only", "all series")
    assert shown() == ("all series", 14)


def test_our_own_export_is_a_reference(folder, bench, read):
    bench.discobench("report", folder, "--reference", folder / "summary.csv", "--credit", "before")
    series = labelled(read(folder).chart("real-rss_bytes"))
    assert len(series) == 4
    for name in ["security none", "authentication-only"]:
        assert curve(series[f"before: {name}"]) == curve(series[name])


def test_bad_input_leaves_the_report_as_it_was(folder, bench):
    before = (folder / "report.html").read_bytes()
    table = bench.write("t.csv", "participants,discovery_time_s\n4,1.5\n8,soon\n")
    for options, message in [
        (["--reference", table], "needs its credit"),
        (["--credit", "X"], "--reference"),
        (["--reference", table, "--credit", "X"], "t.csv:3: discovery_time_s: 'soon' is not a number"),
        (["--reference", "absent.csv", "--credit", "X"], "cannot read 'absent.csv'"),
        (["--out", folder / "results.db"], "end it in .html"),
    ]:
        assert message in bench.discobench("report", folder, *options, status=2).stderr
    assert (folder / "report.html").read_bytes() == before
    bench.discobench("report", folder / "results.db", "--out", "other.html")
    assert filecmp.cmp(bench.path / "other.html", folder / "report.html", shallow=False)


def test_servers_joiners_and_idling_get_their_charts(bench, read):
    text = "participants: 4\nrepetitions: 1\ndiscovery: server\nlate_joiners: 2\nidle: 0.5s\n"
    text += "announcement_period: 0.5s"
    campaign = bench.run(text, *LAB)
    page = read(campaign.out)
    (row,) = campaign.rows()
    for metric in ["server_rss_bytes", "joiner_discovery_time_s", "incumbent_bytes_sent"]:
        chart = page.chart(f"real-{metric}")
        ((_, drawn),) = curve(chart["datasets"][0])
        assert drawn * unit_size(chart["y"]) == pytest.approx(float(row[f"{metric}_median"]))
    notes = [
        page.text(f"#real-{name} > .note") for name in ["bytes_sent", "server_rss_bytes", "network_bytes"]
    ]
    assert [note.split(";")[0] for note in notes] == ["Per participant", "Per server", "Median of the runs"]
    assert page.chart("real-idle_cpu_percent")["y"]["title"].endswith("(%)")


def test_a_search_shows_its_answer_and_only_the_sizes_that_it_tried(bench, read):
    campaign = bench.run("search: {budget: 60s, from: 2, to: 12, step: 2}\n" + CYCLONE, *LAB)
    page = read(campaign.out)
    tried = sorted({int(row["participants"]) for row in campaign.rows("run")})
    assert len(page.figures()) == len(tried) < 6
    assert [x for x, _ in curve(page.chart("real-discovery_time_s")["datasets"][0])] == tried
    assert page.text("#answer-0 h3") in campaign.stdout
    assert "12" in page.text("#answer-0 tbody")
    assert page.texts("#problems") == []


EXCHANGE = CYCLONE + "sample_size: [32, 1024]\nduration: 0.2s\nwarmup: 0.1s\n"


def test_latency_is_drawn_against_the_sample_size(bench, read):
    campaign = bench.run("test: latency\n" + EXCHANGE, *LAB, "--set", "sample_size=[32, 64000]")
    page = read(campaign.out)
    lost = page.chart("real-samples_lost_percent")
    assert (lost["y"]["type"], curve(lost["datasets"][0])) == ("linear", [(32, 0), (64000, 0)])
    chart = page.chart("real-latency_p50_us")
    assert chart["x"] == {"type": "logarithmic", "title": "Sample size (bytes)"}
    assert chart["y"]["type"] == "logarithmic"
    unit = {"Median latency (µs)": 1, "Median latency (ms)": 1000}[chart["y"]["title"]]
    assert [(x, y * unit) for x, y in curve(chart["datasets"][0])] == [
        (int(row["sample_size_bytes"]), pytest.approx(float(row["latency_p50_us"])))
        for row in campaign.rows()
    ]


def test_throughput_is_the_best_over_bursts_or_each_of_them(bench, read):
    campaign = bench.run("test: throughput\nburst: [1, 10]\nburst_interval: 5ms\n" + EXCHANGE, *LAB)
    page = read(campaign.out)
    rows = campaign.rows()
    (best,) = labelled(page.chart("real-mbit_per_s")).values()
    assert curve(best) == [
        (size, max(float(row["mbit_per_s"]) for row in rows if row["sample_size_bytes"] == str(size)))
        for size in [32, 1024]
    ]
    page.click("#real-best")
    assert list(labelled(page.chart("real-mbit_per_s"))) == ["burst 1", "burst 10"]


def test_an_answer_saves_as_plain_numbers(sweep, read):
    page = read(sweep.out)
    assert page.texts("#answer-1 h3") == ["What crossed the network?"]
    saved = page.download("#answer-1-save", "what-crossed-the-network-.csv").decode()
    assert [row["network_bytes"] for row in csv.DictReader(io.StringIO(saved))] == [
        row["network_bytes"] for row in sweep.rows()
    ]


def test_the_theme_and_the_scale_last_over_a_reload(sweep, read):
    page = read(sweep.out)
    theme = "return document.documentElement.dataset.theme"
    before = page.driver.execute_script(theme)
    page.click("#theme")
    page.click("#real-log-y")
    page.driver.refresh()
    page.await_text("#opening", "This campaign measured discovery with 4 to 8 participants")
    assert page.driver.execute_script(theme) != before
    assert page.chart("real-discovery_time_s")["y"]["type"] == "logarithmic"


def test_a_wide_table_of_larger_systems_leaves_our_points_readable(folder, bench, read):
    table = bench.write(
        "wide.csv", "Number of participants,No Security,Authentication Only\n50,2,4\n3000,90,\n"
    )
    options = ["report", folder, "--reference", table, "--credit", "Them"]
    assert "--wide security=discovery_time_s" in bench.discobench(*options, status=2).stderr
    bench.discobench(*options, "--wide", "security=discovery_time_s")
    chart = read(folder).chart("real-discovery_time_s")
    assert chart["x"]["type"] == chart["y"]["type"] == "logarithmic"
    lines = labelled(chart)
    assert curve(lines["Them: security none"]) == [(50, 2), (3000, 90)]
    assert lines["Them: Authentication Only"]["colour"] == lines["authentication-only"]["colour"]

    amend(
        folder,
        "campaign",
        lambda record: [point["settings"].update(slowdown=2) for point in record["points"]],
    )
    bench.discobench(*options, "--wide", "security=discovery_time_s")
    assert "The published table is not drawn here" in read(folder).text("#slowed")


def test_skipped_series_and_stalls_are_named_in_full(bench, read):
    cases = (
        "cases: [{participants: 2}, {participants: 4, timeout: 1ms}, {participants: 2, discovery: static}]"
    )
    campaign = bench.run(CYCLONE + cases, *LAB, status=3)
    page = read(campaign.out)
    assert "has no static discovery" in page.text("#opening")
    assert "Skipped, so not drawn: discovery static" in page.text("#real-left-out")
    assert "The worst did not complete: participants 4" in page.text("#opening")
    assert page.texts("#points .remark")[0].startswith(f"Cause: {campaign.rows()[1]['cause']}. ")
    assert "has no static discovery" in page.text(".remark")
    out_of_view = """
        const frame = document.querySelector("#points-scroll");
        frame.querySelector("table").style.minWidth = "3000px";
        return [0, 3000].flatMap((left) => {
            frame.scrollLeft = left;
            const boxes = [...frame.querySelectorAll(".remark > *")].map((it) => it.getBoundingClientRect());
            return boxes.map((box) => box.left < 0 || box.right > frame.getBoundingClientRect().right);
        });
    """
    assert page.driver.execute_script(out_of_view) == [False] * 4
    assert "`" not in page.text("#opening, #warnings, #findings, #points, #method, #override-table")
    assert [x for x, _ in curve(page.chart("real-classes")["datasets"][0])] == ["2", "4 ✕"]
    assert [x for x, _ in curve(labelled(page.chart("real-phases"))["Incomplete runs"])] == [4]


def test_many_series_are_split_into_charts_with_a_colour_for_each(bench, read):
    axes = "participants: 2\ndiscovery: [multicast, unicast]\nqos: [benchmark, default]\n"
    axes += "security: [none, authentication-only, secure-discovery]"
    page = read(bench.run(CYCLONE + axes, *LAB).out)
    assert page.texts("#real-panels h3") == ["discovery multicast", "discovery unicast"]
    colours = [
        {name: line["colour"] for name, line in labelled(page.chart(f"real-panel-{at}")).items()}
        for at in (0, 1)
    ]
    assert colours[0] == colours[1] and len(set(colours[0].values())) == 6
    page.choose("#real-panel", "discovery unicast")
    page.choose("#real-only", "qos default · secure-discovery")
    (line,) = labelled(page.chart("real-discovery_time_s")).values()
    assert line["data"] == labelled(page.chart("real-panel-1"))["qos default · secure-discovery"]["data"]
