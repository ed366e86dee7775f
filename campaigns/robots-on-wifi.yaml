# How many of these robots fit on our Wi-Fi, and does a discovery server help?
name: robots-on-wifi
topology: mobile-robot.json # 10 nodes in 3 processes
robots: [2, 4, 6, 8, 12, 16, 24, 32, 40]
ros_distro: jazzy
discovery: [multicast, server]
servers_on: console
# An assumption: a small computer, whose cores are a quarter as fast as this machine's.
host_cores: 4
core_speed: 0.25
wifi: ac
groups:
  # An operator's laptop on a cable. Like `ros2 topic list`, it is told of everything.
  console: {participants: 1, client: super, hosts: 1, link_rate: 1Gbit, host_cores: 2, core_speed: 1}
repetitions: 1
timeout: 30s
stop_after: 1
