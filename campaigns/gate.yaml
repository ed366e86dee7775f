# A gate for CI: thresholds, and enough repetitions for `discobench compare`. See docs/compare.md.
name: gate
participants: [10, 20]
repetitions: 8
thresholds:
  discovery_time_s_max: 2s
  rss_bytes_max: 32 MiB
