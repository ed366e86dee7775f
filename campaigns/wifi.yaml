# Robots on one 5 GHz access point, with and without a discovery server.
name: wifi
participants: [10, 20, 30]
host_cores: 1
timeout: 30s
# One stream on a channel of 80 MHz, with multicast at 6 Mbit/s. `link_rate` and `multicast_rate` give others.
wifi: ac
cases:
  - {middleware: [fastdds, cyclonedds]}
  - {middleware: fastdds, discovery: server}
