# Discovery when each receiver loses a share of the datagrams.
name: bad-network
middleware: [fastdds, cyclonedds]
participants: 10
loss: [0%, 5%, 20%]
