# eProsima's comparison of vendors, in one process, on one host and on two: latency. About 10 minutes.
name: vendors-latency
test: latency
middleware: [fastdds, cyclonedds]
sample_size: [16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 64000]
history: 1
sample_count: 10000
cases:
  - {transport: intraprocess}
  - {transport: udp4, hosts: [1, 2]}
