groups:
  - name: discobench-watch
    rules:
      - alert: DiscobenchWatchStorm
        expr: increase(discobench_watch_events_total{kind="storm"}[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} saw a discovery storm in the last 5 minutes"

      - alert: DiscobenchWatchProblem
        expr: discobench_watch_problems{kind!="storm"} > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has found a problem: {{ $labels.kind }}"

      - alert: DiscobenchWatchRestarts
        expr: increase(discobench_watch_events_total{kind="restart"}[10m]) >= 5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} saw programs restart 5 times or more in 10 minutes"

      - alert: DiscobenchWatchBlind
        expr: discobench_watch_interface_up == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The interface that {{ $labels.instance }} watches is down"

      - alert: DiscobenchWatchDown
        expr: up{job="discobench-watch"} == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The watch at {{ $labels.instance }} does not answer"

      - alert: DiscobenchWatchDropsFrames
        expr: increase(discobench_watch_frames_dropped_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The kernel dropped frames before {{ $labels.instance }} could read them"

      - alert: DiscobenchWatchPastLimit
        expr: discobench_watch_participants_past_limit > 0 or discobench_watch_endpoints_past_limit > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} only counts some participants or endpoints"

      - alert: DiscobenchWatchCannotSave
        expr: discobench_watch_saving_failed == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} could not save its last capture"
