"""Sends a word through every kind of socket, between the local lab's first two hosts.

Usage: sockets.py 1|2 WORD [chatter]
"""

import socket
import struct
import sys
import time

GROUP = ("239.255.0.1", 7777)
own, word = int(sys.argv[1]), sys.argv[2]
peer4, peer6 = f"198.18.0.{3 - own}", f"2001:2::{3 - own}"


def bound(port, kind=socket.SOCK_DGRAM):
    made = socket.socket(socket.AF_INET, kind)
    made.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    made.bind(("", port))
    return made


def said(how, times=1):
    return f"<{word} {how} from {own}>".encode() * times


def connection():
    """Always on the same two ports."""
    if own == 2:
        listener = bound(7002, socket.SOCK_STREAM)
        listener.listen()
        return listener.accept()[0]
    while (stream := bound(7001, socket.SOCK_STREAM)).connect_ex((peer4, 7002)) != 0:
        stream.close()
        time.sleep(0.02)
    return stream


shared = bound(GROUP[1])
shared.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, socket.inet_aton(GROUP[0]) + bytes(4))
while sys.argv[3:] == ["chatter"]:
    for target in (GROUP, (peer4, 7000), ("127.0.0.1", 7000), (peer4, 7400), (peer4, 7410)):
        shared.sendto(said("chatter", 100), target)
    time.sleep(0.02)

low, low6 = bound(7000), socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
low6.bind(("::", 7003))
stream = connection()
low.sendto(said("low port"), (peer4, 7000))
low.sendto(said("fragments", 300) + said("last fragment"), (peer4, 7000))
low6.sendto(said("fragments6", 300) + said("last fragment6"), (peer6, 7003))
shared.sendto(said("multicast"), GROUP)
socket.socket(socket.AF_INET, socket.SOCK_DGRAM).sendto(said("ephemeral"), (peer4, 7000))
connected = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
connected.connect((peer4, 7000))
connected.send(said("connected"))
low.sendto(said("loopback"), ("127.0.0.1", 7000))
while b"last fragment6" not in low6.recv(65536):
    pass
stream.sendall(said("tcp"))
stream.recv(100)
if own == 1:
    stream.recv(100)  # The other's end, after which a reset frees the ports at once
    stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
