"""/metrics and the files in deploy/, against Debian's Prometheus."""

import json
import re
import shutil
import subprocess
import sys
from urllib.parse import urlencode, urlsplit

import pytest
from browser import OWN_PORT, dashboard_of, fetch, start_monitor
from harness import ROOT, Gate, inside_network_of, wait_until

DEPLOY = ROOT / "deploy"
NAME = 'a "quoted" \\ name'


def promtool(*arguments, text=None):
    done = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def listening_port(pid):
    lines = subprocess.check_output(["ss", "-Hltnp"], text=True).splitlines()
    return next((line.split()[3].rpartition(":")[2] for line in lines if f"pid={pid}," in line), None)


class Prometheus:
    """With the shipped configuration and rules, on a port of its own, scraping one target."""

    def __init__(self, workspace, target):
        folder = shutil.copytree(DEPLOY / "prometheus", workspace.path / "prometheus")
        configuration = folder / "prometheus.yml"
        text, replaced = re.subn(r"127\.0\.0\.1:9470", target, configuration.read_text())
        assert replaced == 1
        configuration.write_text(text)
        options = [f"--config.file={configuration}", f"--storage.tsdb.path={folder / 'data'}"]
        process = subprocess.Popen(["prometheus", *options, "--web.listen-address=127.0.0.1:0"])
        workspace.cleanup.callback(process.wait)
        workspace.cleanup.callback(process.kill)
        self.url = f"http://127.0.0.1:{wait_until(lambda: listening_port(process.pid), 'Prometheus listens')}"
        wait_until(self._is_ready, "Prometheus is ready")

    def _is_ready(self):
        try:
            return fetch(self.url + "/-/ready")
        except OSError:
            return False

    def ask(self, path, **parameters):
        return json.loads(fetch(f"{self.url}/api/v1/{path}?{urlencode(parameters)}"))["data"]

    def query(self, expression):
        return self.ask("query", query=expression)["result"]

    def await_data(self, expression):
        return wait_until(lambda: self.query(expression), f"{expression} gives data")


def second_run_held(bench, *options):
    gate = Gate(bench)
    hold = f"if [[ $INDEX == 3 ]] && ! mkdir '{bench.path}/first'; then {gate.shell}; fi"
    text = f"name: '{NAME}'\nparticipants: 4\nrepetitions: 2\nmiddleware: cyclonedds\n"
    return bench.start(text, *options, *bench.wrapped("cyclonedds", hold)), gate


def undocumented(names):
    documented = (ROOT / "docs/prometheus.md").read_text()
    return [name for name in names if name.startswith("discobench_") and f"`{name}`" not in documented]


def test_prometheus_scrapes_a_live_campaign_and_answers_every_query_of_grafana(bench):
    campaign, gate = second_run_held(bench, "--lab", "local:2", *OWN_PORT)
    url = dashboard_of(campaign)
    target = urlsplit(url).netloc
    prometheus = Prometheus(bench, target)
    gate.await_arrival()
    prometheus.await_data("discobench_run_participants_ready == 3 and discobench_campaign_runs_done == 1")
    promtool("check", "metrics", text=fetch(url + "metrics"))

    grafana = json.loads((DEPLOY / "grafana/dashboard.json").read_text())
    variables = {}

    def filled(expression):
        return re.sub(r"\$(\w+)", lambda name: variables[name[1]], expression)

    for variable in grafana["templating"]["list"][1:]:
        selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        variables[variable["name"]] = prometheus.await_data(filled(selector))[0]["metric"][label]
    assert variables == {"instance": target, "clock": "real"}
    queries = [target["expr"] for panel in grafana["panels"] for target in panel["targets"]]
    assert len(queries) >= 15
    for query in queries:
        prometheus.await_data(filled(query))

    rules = [
        rule
        for group in prometheus.ask("rules")["groups"]
        if group["name"] == "discobench"
        for rule in group["rules"]
    ]
    assert len(rules) >= 5
    for selector in {one for rule in rules for one in re.findall(r"discobench_\w+(?:{.*?})?", rule["query"])}:
        prometheus.await_data(selector)

    assert prometheus.query("discobench_campaign_info")[0]["metric"]["name"] == NAME
    (time,) = prometheus.query('discobench_point_discovery_time_seconds{statistic="max"}')
    assert float(time["value"][1]) == pytest.approx(
        float(campaign.rows()[0]["discovery_time_s_max"]), abs=1e-8
    )
    assert not {"participant", "index"} & set(prometheus.ask("labels"))
    gate.open()
    campaign.wait()

    after = fetch(start_monitor(bench, campaign.out)[1] + "metrics")
    assert 'discobench_campaign_state{state="finished"} 1' in after
    assert "discobench_host_cpu_busy_ratio" not in after
    assert undocumented(prometheus.ask("label/__name__/values")) == []


ALERTS = {
    "alerts.yml": {
        "DiscobenchHostDown": ('discobench_host_up{host="a"}', "1x9 0x9"),
        "DiscobenchCampaignStopped": ('discobench_campaign_state{state="silent"}', "0x9 1x9"),
        "DiscobenchRunsFailing": ('discobench_problems_total{kind="crash"}', "0x9 1x9"),
        "DiscobenchDeadlineMissed": ('discobench_problems_total{kind="late_start"}', "0x9 1x9"),
        "DiscobenchHostSaturated": ('discobench_host_cpu_busy_ratio{host="a"}', "0.5x9 1x9"),
        "DiscobenchHostMemoryLow": ('discobench_host_memory_used_bytes{host="a"}', "50x9 95x9"),
        "DiscobenchUdpDrops": ('discobench_host_udp_drops_total{host="a"}', "0x9 7x9"),
    },
    "watch-alerts.yml": {
        "DiscobenchWatchStorm": ('discobench_watch_events_total{kind="storm"}', "0x9 1x9"),
        "DiscobenchWatchProblem": ('discobench_watch_problems{kind="one-way"}', "0x9 1x9"),
        "DiscobenchWatchRestarts": ('discobench_watch_events_total{kind="restart"}', "0x9 1+1x9"),
        "DiscobenchWatchBlind": ("discobench_watch_interface_up", "1x9 0x9"),
        "DiscobenchWatchDown": ('up{job="discobench-watch"}', "1x9 0x9"),
        "DiscobenchWatchDropsFrames": ("discobench_watch_frames_dropped_total", "0x9 7x9"),
        "DiscobenchWatchPastLimit": ("discobench_watch_endpoints_past_limit", "0x9 7x9"),
        "DiscobenchWatchCannotSave": ("discobench_watch_saving_failed", "0x9 1x9"),
    },
}


@pytest.mark.parametrize("file", ALERTS)
def test_promtool_accepts_the_configuration_and_the_alerts_fire(bench, file):
    promtool("check", "config", "--lint-fatal", DEPLOY / "prometheus/prometheus.yml")
    size = {"series": 'discobench_host_memory_size_bytes{host="a"}', "values": "100x19"}
    firing = 'count by (alertname) (ALERTS{alertstate="firing"})'
    tests = [
        {
            "interval": "10s",
            "input_series": [{"series": series, "values": values}, size],
            "promql_expr_test": [
                {"expr": firing, "eval_time": "80s", "exp_samples": []},
                {
                    "expr": firing,
                    "eval_time": "3m",
                    "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": 1}],
                },
            ],
        }
        for alert, (series, values) in ALERTS[file].items()
    ]
    rules = DEPLOY / "prometheus" / file
    assert re.findall(r"alert: (\w+)", rules.read_text()) == list(ALERTS[file])
    cases = {"rule_files": [str(rules)], "evaluation_interval": "10s", "tests": tests}
    promtool("test", "rules", bench.write("cases.yml", json.dumps(cases)))


def test_an_agent_serves_its_own_metrics_when_asked_to(bench):
    agent = bench.own_programs() / "discobench-agent"
    real = agent.rename(agent.with_name("discobench-agent-real"))
    bench.script("bin/discobench-agent", f'exec "{real}" "$@" --metrics 127.0.0.1:9465\n')
    campaign, gate = second_run_held(bench, "--lab", "local:1", "--dashboard", "off")
    gate.await_arrival()
    (pid,) = campaign.processes("discobench-agent")
    client = "import http.client as h; c = h.HTTPConnection('127.0.0.1', 9465); c.request('GET', '/metrics');"
    scrape = [
        *inside_network_of(pid),
        sys.executable,
        "-c",
        client + "print(c.getresponse().read().decode())",
    ]

    def readings():
        text = subprocess.check_output(scrape, text=True)
        values = dict(re.findall(r'^discobench_agent_(\w+){host="[^"]+"} (\S+)$', text, re.MULTILINE))
        return values["participants_ready"] == "3" and (text, values)

    text, values = wait_until(readings, "three participants are ready")
    promtool("check", "metrics", text=text)
    expected = {
        "running": "1",
        "runs_total": "1",
        "participants": "4",
        "matches_expected": "8",
        "matches": "0",
    }
    assert {name: values[name] for name in expected} == expected
    assert float(values["memory_used_bytes"]) > 0
    assert undocumented(f"discobench_agent_{name}" for name in values) == []
    gate.open()
    campaign.wait()
