# Repeats that only an overloaded machine causes go away as the participants' clocks are slowed.
name: slowdown
slowdown: [1, 3, 10, 30, 100]
repetitions: 1
cases:
  - {middleware: cyclonedds, participants: 80}
  - {middleware: fastdds, participants: 60}
