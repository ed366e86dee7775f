# What one newcomer costs a settled system, and what that system costs while nothing happens.
name: newcomers
participants: [10, 20]
discovery: [multicast, server]
late_joiners: 1
idle: 5s
repetitions: 1
