# How many participants are discovered within half a second? docs/search.md explains the search.
name: how-many
middleware: [fastdds, cyclonedds]
search: {budget: 500ms, from: 5, to: 300, step: 5}
