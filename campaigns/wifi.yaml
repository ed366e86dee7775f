# Robots on one 5 GHz access point, with and without a discovery server.
name: wifi
participants: [10, 20, 30]
host_cores: 1
timeout: 30s
medium: shared
# The Gluon project's wiki ("Bitrate Tests & Wireshark Measurements") shows such an access point's legacy rates:
# 6 to 54 Mbit/s. A frame between two robots crosses the air twice, which halves the best one.
link_rate: 27Mbit
# Linux sends multicast at the lowest basic rate (commit e00cfce0cb2a), which is 6 Mbit/s there.
multicast_rate: 6Mbit
# Multicast is not acknowledged. This is the loss that is commonly quoted from RFC 9119 as not unusual.
multicast_loss: 5%
# An assumption: put in half of what `ping` shows between two of your robots.
link_delay: 2ms
cases:
  - {middleware: [fastdds, cyclonedds]}
  - {middleware: fastdds, discovery: server}
