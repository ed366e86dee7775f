# The ways to discover, on both middlewares. Cyclone DDS has no server and no static discovery.
name: discovery-modes
participants: [10, 20, 40, 60]
cases:
  - {middleware: fastdds, discovery: [multicast, unicast, server, static]}
  - {middleware: cyclonedds, discovery: [multicast, unicast]}
