"""A standing agent, and a gRPC client that shares no code with the manager."""

import importlib
import queue
import re
import subprocess
import sys

import grpc
from harness import BIN, ROOT, wait_until


def compile_protos(folder):
    subprocess.run(["protoc", f"-I{ROOT}", f"--python_out={folder}", *ROOT.glob("proto/*.proto")], check=True)
    sys.path.insert(0, str(folder))
    return {name: importlib.import_module(f"proto.{name}_pb2") for name in ("agent", "lab", "participant")}


def blocks_of(file):
    """The key, the certificate and the authority."""
    return re.findall(rb"-----BEGIN.*?-----END[^\n]*\n", file.read_bytes(), re.DOTALL)


class Agent:
    """One on loopback, with a client of the test's own."""

    def __init__(self, bench, protos, environment=None, options=()):
        self._bench = bench
        self.agent, self.lab = protos["agent"], protos["lab"]
        bench.write("hosts", "node01\nnode02\n")
        for folder in ("ours", "theirs"):
            bench.discobench("credentials", folder, "--lab=hosts")
        self.folder = bench.path / "agent"
        log = bench.path / "agent.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [BIN / "discobench-agent", "--listen=127.0.0.1:0", "--credentials=ours/hosts/node01.pem"]
                + ["--folder=agent", "--interface=lo", *options],
                cwd=bench.path,
                stderr=output,
                env=environment,
            )
        bench.cleanup.callback(process.wait)
        bench.cleanup.callback(process.kill)
        self.port = wait_until(lambda: re.search(r"listening on port (\d+)", log.read_text()), "it listens")[
            1
        ]
        self.version = bench.discobench("--version").stdout.split()[1]
        self.connect("ours/manager.pem")

    def connect(self, identity, *, tls=True):
        """Always trusts the agent, so that only the agent can refuse."""
        key, certificate, _ = blocks_of(self._bench.path / identity) if identity else (None, None, None)
        authority = blocks_of(self._bench.path / "ours/manager.pem")[2]
        target = f"ipv4:127.0.0.1:{self.port}"
        options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        if tls:
            options.append(("grpc.ssl_target_name_override", "node01.discobench.invalid"))
            channel = grpc.secure_channel(
                target, grpc.ssl_channel_credentials(authority, key, certificate), options
            )
        else:
            channel = grpc.insecure_channel(target, options)
        self._channel = self._bench.cleanup.enter_context(channel)

    def stream(self, method, first, token):
        """Gives the answers to one request, on a stream that stays open."""
        requests = self._requests = queue.Queue()
        requests.put(first.SerializeToString())
        self._bench.cleanup.callback(requests.put, None)
        call = self._channel.stream_stream(f"/discobench.v1.{method}")
        return call(iter(requests.get, None), metadata=[("discobench-token", token)], timeout=120)

    def reserve(self, token="a", **fields):
        request = self.lab.ReserveRequest(**{"version": self.version, "holder": "the test", **fields})
        self.reservation = self.stream("LabHost/Reserve", request, token)
        next(self.reservation)
        return self.reservation

    def call(self, method, request, token="a"):
        call = self._channel.unary_unary(f"/discobench.v1.{method}")
        return call(request.SerializeToString(), metadata=[("discobench-token", token)], timeout=120)

    def ping(self, token="a"):
        return self.lab.PingAnswer.FromString(
            self.call("LabHost/Ping", self.lab.PingRequest(), token)
        ).clock_ns

    def prepare(self, testapp, configuration=None, **plan):
        """Gives the first event that is not a heartbeat."""
        plan = {
            "programs": [{"testapp": testapp, "configuration": configuration}],
            "domains": [{"id": 0, "participants": 1}],
            "processes": [{"participants": [{"index": 0}]}],
            "phases": [{}],
            **plan,
        }
        self.run = self.stream("Agent/Run", self.agent.Command(prepare=plan), "a")
        return self.next_event()

    def next_event(self):
        return next(
            e
            for e in map(self.agent.Event.FromString, self.run)
            if e.WhichOneof("kind") not in ("progress", "load")
        )

    def send(self, **command):
        self._requests.put(self.agent.Command(**command).SerializeToString())
