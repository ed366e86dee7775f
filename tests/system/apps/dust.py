"""A small Dust DDS program, which knows nothing of discobench. Usage: dust.py DOMAIN writer|reader TOPIC"""

import sys
import time
from dataclasses import dataclass

import dust_dds


@dataclass
class Note:
    data: bytes


domain, role, name = sys.argv[1:]
participant = dust_dds.DomainParticipantFactory.get_instance().create_participant(int(domain))
topic = participant.create_topic(name, Note)
if role == "writer":
    endpoint = participant.create_publisher().create_datawriter(topic)
else:
    endpoint = participant.create_subscriber().create_datareader(topic)
while True:
    time.sleep(1)
