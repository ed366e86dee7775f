# eProsima's comparison of vendors, in one process, on one host and on two: throughput. About an hour.
# `discobench export DIR --best` gives each size's best over the bursts and their intervals.
name: vendors-throughput
test: throughput
middleware: [fastdds, cyclonedds]
sample_size: [16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 64000]
burst: [100, 1000, 10000, 50000]
burst_interval: [0ms, 10ms, 50ms, 100ms]
warmup: 0.5s
duration: 2s
repetitions: 1
cases:
  - {transport: intraprocess}
  - {transport: udp4, hosts: [1, 2]}
