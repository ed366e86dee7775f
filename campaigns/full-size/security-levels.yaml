# RTI's first study at its own size. It needs a lab of 7 machines of 8 cores and 64 GB.
# Fast DDS 2.9 cannot finish secure discovery past 101 participants, so those points are skipped.
name: security-levels-full-size
hosts: 7
middleware: [fastdds, cyclonedds]
participants: {from: 50, to: 3000, step: 25}
security: [none, authentication-only, secure-discovery, secure-discovery-sign]
timeout: 30 min
stop_after: 2
