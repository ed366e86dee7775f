# Tune DDS, add a discovery server, or move to Zenoh? The same fleet on each: a cold start, a robot's reboot and a
# server's restart. Each has the timers that ROS 2 gives it.
name: dds-or-zenoh
topology: mobile-robot.json
robots: 4
ros_distro: jazzy
groups:
  base: {participants: 1, hosts: 1}
timeout: 60s
scenarios:
  reboot: [{crash: robot3, for: 5s}]
  server-restart: [{crash: server, for: 5s}, {join: 1}]
cases:
  - {middleware: [fastdds, cyclonedds], scenario: reboot}
  - {middleware: fastdds, discovery: server, servers_on: base}
  - {middleware: zenoh, discovery: [multicast, router-per-host], scenario: reboot}
  - {middleware: zenoh, discovery: server, servers_on: base}
