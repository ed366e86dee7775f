"""A robot of real rclpy nodes, as a topology file describes it.

Usage: robot.py TOPOLOGY ROBOT [--gate FILE COUNT] [--meets NODES] [--no-node-services]

It is a launcher: it starts one process for each of the topology's, and waits for them. With --gate, each
process loads ROS 2 and notes the time in FILE. It makes its nodes shortly after COUNT have, so that all
start together, on whichever clock they are. With --meets, each process prints a line once it has
found so many nodes, and matched their readers of /parameter_events.
"""

import argparse
import contextlib
import importlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

PACKAGES = ("std_msgs", "geometry_msgs", "sensor_msgs", "nav_msgs", "visualization_msgs", "test_msgs")


def interface(name, kind):
    """The class of "pkg/msg/Name", or of the first package that has the bare name."""
    *package, bare = name.split("/")
    for candidate in package[:1] or PACKAGES:
        with contextlib.suppress(ImportError, AttributeError):
            found = getattr(importlib.import_module(f"{candidate}.{kind}"), bare)
            type(found).__import_type_support__()
            return found
    raise SystemExit(f"this installation has no {kind} {name}")


def nodes_by_process(topology):
    with open(topology) as file:
        stated = json.load(file)["nodes"]
    processes = {}
    for node in stated:
        for copy in range(1, node.get("number", 1) + 1):
            name = node["node_name"] + (f"_{copy}" if "number" in node else "")
            processes.setdefault(node.get("process", name), []).append({**node, "node_name": name})
    return processes


def pass_gate(file, count):
    with file.open("a") as times:
        print(time.monotonic(), file=times)
    while len(loaded := file.read_text().split()) < count:
        time.sleep(0.1)
    time.sleep(max(0, max(map(float, loaded)) + 0.3 - time.monotonic()))


def await_nodes(node, count):
    events = node._parameter_event_publisher
    while len(node.get_node_names()) < count or events.get_subscription_count() < count:
        time.sleep(0.02)
    print(f"met {len(node.get_node_names())}", flush=True)


def run_process(nodes, options):
    import rclpy
    from rcl_interfaces.msg import ParameterEvent
    from rclpy import qos
    from rclpy.action import ActionClient, ActionServer
    from rclpy.lifecycle import LifecycleNode
    from rclpy.node import Node
    from rclpy.signals import SignalHandlerOptions

    def profile(entry):
        return qos.QoSProfile(
            depth=10,
            reliability=qos.ReliabilityPolicy[entry.get("qos_reliability", "reliable").upper()],
            durability=qos.DurabilityPolicy[entry.get("qos_durability", "volatile").upper()],
        )

    def ignore(*_):
        return None

    makers = {
        "publishers": ("msg", lambda node, kind, e: node.create_publisher(kind, e["topic_name"], profile(e))),
        "subscribers": (
            "msg",
            lambda node, kind, e: node.create_subscription(kind, e["topic_name"], ignore, profile(e)),
        ),
        "clients": ("srv", lambda node, kind, e: node.create_client(kind, e["service_name"])),
        "servers": ("srv", lambda node, kind, e: node.create_service(kind, e["service_name"], ignore)),
        "action_clients": ("action", lambda node, kind, e: ActionClient(node, kind, e["action_name"])),
        "action_servers": (
            "action",
            lambda node, kind, e: ActionServer(node, kind, e["action_name"], ignore),
        ),
    }
    work = [
        [
            (make, interface(entry[f"{kind}_type"], kind), entry)
            for key, (kind, make) in makers.items()
            for entry in node.get(key, [])
        ]
        for node in nodes
    ]
    for name in ("rcl_interfaces/ParameterEvent", "rcl_interfaces/Log"):
        interface(name, "msg")
    without = ["--ros-args", "-p", "start_type_description_service:=false"]
    rclpy.init(args=without * options.no_node_services, signal_handler_options=SignalHandlerOptions.NO)
    if options.gate:
        pass_gate(Path(options.gate[0]), int(options.gate[1]))
    made = []
    for stated, entities in zip(nodes, work, strict=True):
        node = (LifecycleNode if stated.get("lifecycle") else Node)(
            stated["node_name"],
            namespace=f"/robot{options.robot}/{stated.get('node_namespace', '').strip('/')}".rstrip("/"),
            start_parameter_services=not options.no_node_services,
        )
        # An rclcpp node has this, and an rclpy node has not.
        node.create_subscription(
            ParameterEvent, "/parameter_events", ignore, qos.qos_profile_parameter_events
        )
        for number in range(stated.get("declared_parameters", 0)):
            node.declare_parameter(f"parameter_{number}", 0.0)
        made += [node, *(make(node, kind, entry) for make, kind, entry in entities)]
    with contextlib.suppress(KeyboardInterrupt):
        if options.meets:
            await_nodes(made[0], options.meets)
        threading.Event().wait()
    for node in made:
        if isinstance(node, Node):
            node.destroy_node()
    rclpy.shutdown()


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("topology")
    parser.add_argument("robot")
    parser.add_argument("--gate", nargs=2)
    parser.add_argument("--meets", type=int)
    parser.add_argument("--no-node-services", action="store_true")
    parser.add_argument("--process")
    options = parser.parse_args()
    processes = nodes_by_process(options.topology)
    if options.process:
        run_process(processes[options.process], options)
        return
    # As in `ros2 launch`, each has a session of its own, and is handed the launcher's SIGINT.
    children = [
        subprocess.Popen([sys.executable, *sys.argv, "--process", name], start_new_session=True)
        for name in processes
    ]
    signal.signal(signal.SIGINT, lambda *_: [os.kill(child.pid, signal.SIGINT) for child in children])
    for child in children:
        child.wait()


if __name__ == "__main__":
    main()
