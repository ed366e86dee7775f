# RTI Perftest's study of what each security profile costs, on two hosts. About 45 minutes.
# For throughput add: --set test=throughput --set 'batch=[0, 8192]'
name: security-profiles
test: latency
security:
  - none
  - authentication-only
  - rtps-sign
  - rtps-encrypt
  - rtps-sign-origin-data-encrypt
  - rtps-sign-submessage-encrypt
  - rtps-sign-submessage-origin-data-encrypt
  - hmac-only
  - psk-aes128
  - psk-aes256
sample_size: [32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 63000]
duration: 20s
pin_cpu: true
repetitions: 1
