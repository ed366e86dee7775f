# A thousand participants in one domain on a small machine, on slowed clocks. The times are emulated.
name: thousand
participants: 1000
discovery: server
topics_per_participant: 0.5
slowdown: 100
repetitions: 1
timeout: 10 min
