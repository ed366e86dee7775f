# RTI Perftest's first study: keyed and unkeyed, reliable and best effort, on two hosts. About 25 minutes.
# For throughput add: --set test=throughput --set 'batch=[0, 8192]'
# Samples of 63,000 bytes in 100,000 instances may need 6 GiB on each host.
name: keys-and-reliability
test: latency
instances: [0, 100000]
reliability: [reliable, best-effort]
sample_size: [32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 63000]
duration: 20s
pin_cpu: true
repetitions: 1
cases:
  - {}
  - {instances: 0, reliability: reliable, sample_size: [100000, 500000, 1048576, 1548576, 4194304, 10485760]}
