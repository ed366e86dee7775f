# The case with which eProsima's Fast DDS manual shows its Discovery Server: 1 talker and 51 listeners, for 15 s.
name: talker-listeners
topology: talker-listeners.json
ros_distro: jazzy
discovery: [multicast, server]
hosts: 1
host_cores: 8
idle: 10s # With discovery and the pause after it, about 15 s
