# A first sweep, sized to take about a minute on 2 cores.
name: quickstart
participants: {from: 10, to: 60, step: 10}
repetitions: 5
