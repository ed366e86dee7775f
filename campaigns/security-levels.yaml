# What each level of DDS Security costs discovery: RTI's first study, at a size for one machine.
# full-size/security-levels.yaml has RTI's own sizes.
name: security-levels
middleware: [fastdds, cyclonedds]
participants: {from: 4, to: 16, step: 4}
security: [none, authentication-only, secure-discovery, secure-discovery-sign]
