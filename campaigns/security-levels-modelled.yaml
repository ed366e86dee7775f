# RTI's first study on a model of its lab, 7 hosts of 8 cores. Each series begins with its small sizes, so stop it
# when you have seen enough, and go on later with --resume.
# Fast DDS 2.9 skips secure points past 101 participants.
name: security-levels-modelled
hosts: 7
host_cores: 8
middleware: [fastdds, cyclonedds]
participants: {from: 50, to: 300, step: 25}
security: [none, authentication-only, secure-discovery, secure-discovery-sign]
repetitions: 1
timeout: 12s
stop_after: 1
