"""Sends to a test host's two networks in every way, and then prints what comes in, up to the word `end`.

Usage: stray.py PORT
"""

import contextlib
import socket
import struct
import sys
from socket import AF_INET, AF_INET6, IPPROTO_IP, IPPROTO_IPV6, SOCK_DGRAM, SOL_SOCKET

NOBODY = b"RTPS\2\1" + bytes(14)  # A header without a sender, so that this is not taken for the participant
port = int(sys.argv[1])
control = socket.if_nametoindex("ctl0")
to_control = (SOL_SOCKET, socket.SO_BINDTODEVICE, b"ctl0")


def send(address, *options, controls=(), connected=False, payload=NOBODY):
    sender = socket.socket(AF_INET6 if ":" in address else AF_INET, SOCK_DGRAM)
    for option in [(SOL_SOCKET, socket.SO_BROADCAST, 1), *options]:
        sender.setsockopt(*option)
    with contextlib.suppress(OSError):
        if connected:
            sender.connect((address, port))
            sender.send(payload)
        else:
            sender.sendmsg([payload[:2], payload[2:]], controls, 0, (address, port))


for address in ("198.19.0.254", "::ffff:198.19.0.254", "2001:2:0:1::fe", "198.19.0.255", "255.255.255.255"):
    send(address)
    send(address, connected=True)
send("239.255.0.1", (IPPROTO_IP, socket.IP_MULTICAST_IF, socket.inet_aton("198.19.0.1")))
send("ff02::ffff:239.255.0.1", (IPPROTO_IPV6, socket.IPV6_MULTICAST_IF, control))
# These six are for the lab, though the routes or the socket's options lead elsewhere.
send("239.255.0.1")
send("239.255.0.1", to_control)
send("239.255.0.1", (IPPROTO_IP, socket.IP_MULTICAST_IF, bytes(8) + struct.pack("i", control)))
send("239.255.0.1", controls=[(IPPROTO_IP, 8, struct.pack("i", control) + bytes(8))])  # IP_PKTINFO
send("198.18.0.2", to_control)
send("ff1e::1")
send("198.19.0.254", payload=b"not DDS")

listener = socket.socket(AF_INET6, SOCK_DGRAM)
listener.bind(("::", port))
listener.setsockopt(IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, socket.inet_aton("239.255.0.9") + bytes(4))
listener.setsockopt(
    IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, socket.inet_aton("239.255.0.1") + socket.inet_aton("198.19.0.1")
)
listener.setsockopt(
    IPPROTO_IPV6, socket.IPV6_JOIN_GROUP, socket.inet_pton(AF_INET6, "ff1e::1") + struct.pack("i", control)
)
print("port", port, flush=True)
while (words := listener.recv(1000).removeprefix(NOBODY).decode()) != "end":
    print(words, flush=True)
