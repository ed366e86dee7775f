# Sizes that 2 cores can run for real without being saturated.
name: small
participants: {from: 2, to: 10, step: 2}
repetitions: 10
