# A first sweep on a model of hosts with one core each. On 7 of them, it takes a 2-core machine about a minute.
name: modelled
participants: {from: 10, to: 50, step: 10}
host_cores: 1
repetitions: 4
