"""Headless Chromium, and the monitor's server, for the tests of the pages."""

import json
import os
import re
import shutil
import subprocess
import urllib.request

from harness import wait_until
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

OWN_PORT = ["--dashboard", "127.0.0.1:0"]
MARKUP = "</script><img src=x onerror=alert(1)><!--"

_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(url):
    with _direct.open(url, timeout=120) as response:
        return response.read().decode()


def state_at(url):
    return json.loads(fetch(url + "api/state"))


def dashboard_of(campaign):
    campaign.await_output("dashboard: ")
    return wait_until(lambda: re.search(r"dashboard: (\S+)\n", campaign.stderr), "it has an address")[1]


def start_monitor(workspace, folder, options=("--listen", "127.0.0.1:0")):
    """Gives the process and its address."""
    command = [workspace.bin / "discobench-monitor", folder, *options]
    process = workspace.cleanup.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
    workspace.cleanup.callback(process.kill)
    for line in process.stderr:
        if found := re.search(r"dashboard: (\S+)", line):
            return process, found[1]
    raise AssertionError("discobench-monitor printed no address")


class Browser:
    def __init__(self, folder):
        self.downloads = folder / "downloads"
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in [
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--disable-dev-shm-usage",
            "--no-first-run",
            "--no-proxy-server",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--window-size=1280,1000",
            f"--user-data-dir={folder / 'profile'}",
            *(["--no-sandbox"] if os.geteuid() == 0 else []),
        ]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        options.ignore_local_proxy_environment_variables()
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        self.driver.execute_cdp_cmd(
            "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(self.downloads)}
        )

    def reset(self):
        self.driver.get("about:blank")
        self.go_offline(False)
        self.complaints()
        self.requests()

    def go_offline(self, offline=True):
        conditions = {"offline": offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1}
        self.driver.execute_cdp_cmd("Network.emulateNetworkConditions", conditions)

    def open(self, url):
        self.driver.get(url)
        wait_until(lambda: self.texts("h1") or self._fail_on_complaints(), "the page is drawn")

    def _fail_on_complaints(self):
        assert self.complaints() == []

    def complaints(self):
        """What the console has shown since the last call."""
        shown = [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] != "INFO"]
        # A dashboard goes on asking after its campaign, in case the next one takes the port.
        return [line for line in shown if not re.search(r"/api/state\?viewer=&.* net::ERR_", line)]

    def requests(self):
        """The addresses that pages have asked for since the last call."""
        events = (json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance"))
        sent = (e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent")
        return [url for url in sent if not url.startswith("data:")]

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((one) => one.textContent)"
        return self.driver.execute_script(script, selector)

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def await_text(self, selector, text, patience_s=120):
        wait_until(lambda: text in self.text(selector), f"{selector} shows {text!r}", patience_s)

    def click(self, selector):
        self.driver.execute_script("document.querySelector(arguments[0]).click()", selector)

    def choose(self, selector, text):
        Select(self.driver.find_element(By.CSS_SELECTOR, selector)).select_by_visible_text(text)

    def chart(self, key):
        """What Chart.js has drawn in the element with this id."""
        script = """
            const chart = Chart.getChart(document.querySelector(`[id="${arguments[0]}"] canvas`));
            const axis = ({ type, options }) => ({ type, title: options.title.text });
            const datasets = chart.data.datasets.map((one) => ({
                label: one.label, data: one.data, dash: one.borderDash, colour: one.borderColor,
                fill: one.backgroundColor, marker: one.pointStyle, axis: one.yAxisID }));
            return JSON.stringify({ x: axis(chart.scales.x), y: axis(chart.scales.y), datasets });
        """
        return json.loads(self.driver.execute_script(script, key))

    def figures(self, key="points"):
        """The unrounded figures of each row in a table of points."""
        script = """
            const rows = [...document.querySelectorAll(`#${arguments[0]} tbody tr:not(:has(.remark))`)];
            return rows.map((row) => Object.fromEntries(
                [...row.querySelectorAll("[data-column]")].map((cell) => [cell.dataset.column, cell.title])));
        """
        return self.driver.execute_script(script, key)

    def download(self, selector, name):
        file = self.downloads / name
        file.unlink(missing_ok=True)
        self.click(selector)
        return wait_until(lambda: file.exists() and file.read_bytes(), f"{name} is saved")


def curve(dataset):
    return [(point["x"], point["y"]) for point in dataset["data"]]


def unit_size(axis):
    """Of the unit in an axis's title, in the unit of the export's column."""
    unit = re.search(r"([^ (]+)\)$", axis["title"])[1]
    return {"ms": 1e-3, "s": 1, "B": 1, "KiB": 2**10, "MiB": 2**20, "Mbit/s": 1}[unit]
