# A pre-shared key against HMAC only against full security: RTI's second study, at a size for one
# machine. The wire tap applies the first two: see docs/security.md.
name: pre-shared-key
middleware: [fastdds, cyclonedds]
participants: {from: 4, to: 16, step: 4}
security: [none, hmac-only, psk-aes128, psk-aes256, secure-discovery-sign, secure-discovery-sign+psk]
