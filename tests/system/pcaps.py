"""Writes captures: those of the lab in other forms, and RTPS by hand."""

import struct
import sys
from pathlib import Path

ETHERNET, RAW, COOKED, COOKED2 = 1, 101, 113, 276
SPDP, PUBLICATIONS, SUBSCRIPTIONS = 0x000100C2, 0x000003C2, 0x000004C2


def frames_of(path):
    """The instant and the bytes of each, from a pcap file of Ethernet."""
    data = path.read_bytes()
    scale = 1e9 if data[:4] == b"\x4d\x3c\xb2\xa1" else 1e6
    frames, at = [], 24
    while at < len(data):
        seconds, part, size, _ = struct.unpack_from("<4I", data, at)
        frames.append((seconds + part / scale, data[at + 16 : at + 16 + size]))
        at += 16 + size
    return frames


def write_pcap(path, frames, link=ETHERNET):
    with path.open("wb") as file:
        file.write(struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 262144, link))
        for at, frame in frames:
            file.write(struct.pack("<4I", *divmod(round(at * 1e6), 10**6), len(frame), len(frame)) + frame)
    return path


def tagged(frame):
    return frame[:12] + b"\x88\xa8\x00\x07\x81\x00\x00\x2a" + frame[12:]


def cooked(frame):
    return struct.pack(">HHH", 0, 1, 6) + frame[6:12] + b"\0\0" + frame[12:]


def cooked2(frame, interface):
    return frame[12:14] + struct.pack(">HIHBB", 0, interface, 1, 0, 6) + frame[6:12] + b"\0\0" + frame[14:]


def prefix(number):
    return b"\x01\x01" + number.to_bytes(10, "big")


def parameters(*pairs):
    padded = [(key, value + b"\0" * (-len(value) % 4)) for key, value in pairs]
    body = b"".join(struct.pack("<HH", key, len(value)) + value for key, value in padded)
    return b"\0\3\0\0" + body + b"\1\0\0\0"


def string(text):
    return struct.pack("<I", len(text.encode()) + 1) + text.encode() + b"\0"


def data(writer, number, payload):
    body = struct.pack("<HH", 0, 16) + struct.pack(">II", 0, writer) + struct.pack("<II", 0, number) + payload
    return struct.pack("<BBH", 0x15, 5, len(body)) + body


def to(number):
    return struct.pack("<BBH", 0x0E, 1, 12) + prefix(number)


def hello(number, lease_s=100, domain=0, name=""):
    return data(
        SPDP,
        1,
        parameters(
            (0x50, prefix(number) + b"\0\0\1\xc1"),
            (0x16, b"\1\1"),
            (0x02, struct.pack("<II", lease_s, 0)),
            (0x0F, struct.pack("<I", domain)),
            (0x62, string(name)),
        ),
    )


def endpoint(number, place, writer, topic, type_name="T", *more):
    guid = prefix(number) + struct.pack(">I", place << 8 | (3 if writer else 4))
    payload = parameters((0x5A, guid), (0x05, string(topic)), (0x07, string(type_name)), *more)
    return data(PUBLICATIONS if writer else SUBSCRIPTIONS, place, payload)


def goodbye():
    body = struct.pack("<HH", 0, 16) + struct.pack(">II", 0, SPDP) + struct.pack("<II", 0, 2)
    body += parameters((0x71, b"\0\0\0\3"))[4:]
    return struct.pack("<BBH", 0x15, 3, len(body)) + body


def message(sender, *submessages):
    return b"RTPS\2\3\1\1" + prefix(sender) + b"".join(submessages)


def datagram(sender, *submessages, ip_id=0, address=None):
    """An Ethernet frame to the multicast group, from 192.0.2.<sender> or from 198.18.0.0 plus `address`."""
    payload = message(sender, *submessages)
    udp = struct.pack(">4H", 7410, 7400, 8 + len(payload), 0) + payload
    source = bytes([192, 0, 2, sender]) if address is None else bytes([198, 18, *divmod(address, 256)])
    ip = (
        struct.pack(">BBHHHBBH", 0x45, 0, 20 + len(udp), ip_id, 0, 1, 17, 0)
        + source
        + bytes([239, 255, 0, 1])
    )
    return b"\2" * 12 + b"\x08\x00" + ip + udp


def write_pcapng(path, frames, links):
    """Each frame comes with the number of its interface, whose kind is in `links`."""

    def block(kind, body):
        body += b"\0" * (-len(body) % 4)
        return struct.pack("<II", kind, len(body) + 12) + body + struct.pack("<I", len(body) + 12)

    blocks = [block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1))]
    nanoseconds = struct.pack("<HHB3xI", 9, 1, 9, 0)
    blocks += [block(1, struct.pack("<HHI", link, 0, 0) + nanoseconds) for link in links]
    for at, interface, frame in frames:
        time = divmod(round(at * 1e6) * 1000, 2**32)
        blocks.append(block(6, struct.pack("<5I", interface, *time, len(frame), len(frame)) + frame))
    path.write_bytes(b"".join(blocks))
    return path


def storm_of(sender, topic, repeats=1500):
    return [endpoint(sender, 1, True, topic)] * repeats


def troubled(path, name):
    best_effort, reliable = ((0x1A, struct.pack("<III", kind, 0, 0)) for kind in (1, 2))
    return write_pcap(
        path,
        [
            (100.0, datagram(1, hello(1, name=name))),
            (100.1, datagram(2, hello(2, lease_s=2))),
            (100.2, datagram(3, hello(3, domain=7))),
            (
                100.3,
                datagram(
                    1, to(2), endpoint(1, 1, True, name, "T", best_effort), endpoint(1, 2, True, "b", "Old")
                ),
            ),
            (
                100.4,
                datagram(
                    2, to(1), endpoint(2, 1, False, name, "T", reliable), endpoint(2, 2, False, "b", "New")
                ),
            ),
            (100.5, datagram(1, to(2), endpoint(1, 2, True, "b", "Old"))),
            (105.0, datagram(1, hello(1))),
        ],
    )


def crowded(path, count, topics=True):
    """Writers and readers in turn, each with a longer deadline: a topic for each two, or one for all."""
    frames = [(1, datagram(n, hello(n))) for n in (1, 2)]
    for place in range(count):
        who, number = 1 + place % 2, 1 + place // 2
        deadline = (0x23, struct.pack("<II", 1 + place, 0))
        topic = f"rt/topic_{number * topics}"
        frames.append(
            (1, datagram(who, endpoint(who, number, who == 1, topic, "a::msg::dds_::B_", deadline)))
        )
    return write_pcap(path, frames)


def write_seeds(reader, folder):
    seed = troubled(folder / "troubled", "rq/node/get_parametersRequest")
    forms = [
        (at, place % 2, cooked(frame) if place % 2 else frame)
        for place, (at, frame) in enumerate(frames_of(seed))
    ]
    write_pcapng(folder / "mixed", forms, [ETHERNET, COOKED])
    if reader == "rtps":
        for place, (_, frame) in enumerate(frames_of(seed)):
            (folder / f"datagram{place}").write_bytes(frame[42:])


if __name__ == "__main__":
    if sys.argv[1] == "deadlines":  # For bench/captures.py
        crowded(Path(sys.argv[2]), int(sys.argv[3]), topics=False)
    else:  # For scripts/fuzz
        write_seeds(sys.argv[1], Path(sys.argv[2]))
