# Fast DDS from Debian 12, 13 and experimental. docs/published.md shows how to build and name the last two.
name: fastdds-releases
middleware: [fastdds, fastdds-trixie, fastdds-experimental]
repetitions: 8
cases:
  - {participants: [10, 20, 40]}
  - {participants: 10, security: secure-discovery-sign}
