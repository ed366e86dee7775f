"""Two programs that know nothing of discobench. One answers, and the other prints its long waits."""

import collections
import contextlib
import socket
import sys
import threading
import time

PORT = 6000


def echo_datagrams(server):
    while True:
        server.sendto(*server.recvfrom(64))


def echo_stream(connection):
    with connection, contextlib.suppress(OSError):
        while data := connection.recv(64):
            connection.sendall(data)


def answer(address):
    datagrams = socket.socket(type=socket.SOCK_DGRAM)
    datagrams.bind((address, PORT))
    threading.Thread(target=echo_datagrams, args=[datagrams]).start()
    listener = socket.create_server((address, PORT))
    print("ready", flush=True)
    while True:
        threading.Thread(target=echo_stream, args=[listener.accept()[0]]).start()


def keep_timing(name, action):
    with contextlib.suppress(OSError):
        while True:
            began = time.monotonic()
            action()
            if (waited := time.monotonic() - began) > 0.15:
                sys.stdout.write(f"{name} {waited}\n")
                sys.stdout.flush()
            time.sleep(0.02)


def ask(address):
    datagrams = socket.socket(type=socket.SOCK_DGRAM)
    datagrams.settimeout(0.02)
    # The latest, since a connection keeps the timers that it began with.
    streams = collections.deque([socket.create_connection((address, PORT))], maxlen=1)

    def by_datagram():
        while True:
            datagrams.sendto(b"?", (address, PORT))
            with contextlib.suppress(TimeoutError):
                return datagrams.recv(64)

    def by_segment():
        stream = streams[0]
        stream.sendall(b"?")
        stream.recv(64)

    actions = {
        "datagram": by_datagram,
        "segment": by_segment,
        "handshake": lambda: streams.append(socket.create_connection((address, PORT))),
    }
    print("ready", flush=True)
    for name, action in actions.items():
        threading.Thread(target=keep_timing, args=[name, action]).start()


{"answer": answer, "ask": ask}[sys.argv[1]](sys.argv[2])
