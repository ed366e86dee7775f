# Hundreds of participants in one domain on a small machine, on slowed clocks. The times are emulated.
name: hundreds
repetitions: 1
timeout: 10 min
cases:
  - {middleware: cyclonedds, participants: 200, slowdown: 30}
  - {middleware: fastdds, participants: 200, slowdown: 100}
  - {middleware: fastdds, participants: 500, slowdown: 50, discovery: server, topics_per_participant: 0.5}
