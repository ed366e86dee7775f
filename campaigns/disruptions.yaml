# What do a reboot, a Wi-Fi dropout, a server's restart and churn cost a running fleet, with each library's own timers?
name: disruptions
topology: mobile-robot.json
robots: 3
ros_distro: jazzy
probe_interval: 10ms
timeout: 60s
scenarios:
  reboot: [{crash: robot3, for: 30s}]
  roaming: [{outage: robot2, for: 1s}, {outage: robot2, for: 30s}]
  server-restart: [{crash: server, for: 10s}, {join: 1}]
  churn: [{leave: 10%, for: 500ms, times: 20}]
cases:
  - {middleware: [fastdds, cyclonedds], scenario: [reboot, roaming, churn]}
  - {middleware: fastdds, discovery: server, servers_on: base, groups: {base: {participants: 1, hosts: 1}}}
