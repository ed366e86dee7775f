# RTI's second study on a lab of its size: 12 machines of 8 cores and 64 GB.
name: pre-shared-key-full-size
hosts: 12
middleware: [fastdds, cyclonedds]
participants: {from: 50, to: 3000, step: 25}
security: [none, hmac-only, psk-aes128, psk-aes256, secure-discovery-sign, secure-discovery-sign+psk]
timeout: 30 min
stop_after: 2
