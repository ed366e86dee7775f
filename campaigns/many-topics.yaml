# RTI's second topology: topics in proportion to the participants, each with 2 writers and 10 readers.
name: many-topics
middleware: [fastdds, cyclonedds]
participants: [12, 24, 36]
topics_per_participant: [0.5, 1.1]
writers_per_topic: 2
readers_per_topic: 10
