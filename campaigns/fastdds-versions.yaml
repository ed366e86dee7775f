# Debian 12's Fast DDS against Debian 13's. docs/middleware.md shows how to build and name `fastdds3`.
name: fastdds-versions
middleware: [fastdds, fastdds3]
repetitions: 8
cases:
  - {participants: [10, 20, 40]}
  - {participants: 10, security: secure-discovery-sign}
