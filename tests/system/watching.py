"""Runs `discobench watch`, on this machine's loopback or on a host of a plain network."""

import json
import re
import signal
import socket
import subprocess

from browser import fetch
from harness import Campaign, inside_network_of, wait_until

# It runs in the host's network, and accepts on a socket of this machine's loopback.
RELAY = """
import socket, sys
listener = socket.socket(fileno=int(sys.argv[1]))
while True:
    with listener.accept()[0] as outer:
        outer.settimeout(0.2)  # A browser opens connections that it never uses
        try:
            request = outer.recv(65536)
            with socket.create_connection(("127.0.0.1", 9470)) as inner:
                inner.sendall(request)
                outer.settimeout(None)
                outer.sendall(inner.makefile("rb").read() if request else b"")
        except OSError:
            pass
"""
SEND = """
import socket, sys
out = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
for line in sys.stdin:
    out.sendto(bytes.fromhex(line), ("239.255.0.1", 7400))
"""


def send_from(host, messages):
    text = "".join(message.hex() + "\n" for message in messages)
    subprocess.run(
        [*inside_network_of(host), "/usr/bin/python3", "-I", "-c", SEND], input=text, text=True, check=True
    )


class Watching(Campaign):
    def __init__(self, bench, *arguments, host=None, prefix=()):
        command = [
            *(inside_network_of(host) if host else []),
            *prefix,
            bench.bin / "discobench",
            "watch",
            *arguments,
        ]
        super().__init__(bench, command + ([] if host else ["--dashboard=127.0.0.1:0"]), bench.path / "watch")
        bench.cleanup.callback(self.process.wait)
        bench.cleanup.callback(self.process.kill)
        self.await_output("dashboard: ")
        self.url = wait_until(lambda: re.search(r"dashboard: (\S+)\n", self.stderr), "it has an address")[1]
        if host:
            with socket.create_server(("127.0.0.1", 0)) as listener:
                command = [
                    *inside_network_of(host),
                    "/usr/bin/python3",
                    "-I",
                    "-c",
                    RELAY,
                    str(listener.fileno()),
                ]
                relay = subprocess.Popen(command, pass_fds=[listener.fileno()])
                self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
            bench.cleanup.callback(relay.wait)
            bench.cleanup.callback(relay.kill)

    def metrics(self):
        """By their names and labels, without the prefix."""
        lines = re.findall(r"^discobench_watch_(\S+) (\S+)$", fetch(self.url + "metrics"), re.MULTILINE)
        return {name: float(value) for name, value in lines}

    def await_metric(self, name, value):
        wait_until(lambda: self.metrics().get(name) == value, f"{name} is {value}")

    def state(self):
        return json.loads(fetch(self.url + "api/state"))

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        self.wait(0)
