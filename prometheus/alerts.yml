# Alerts for `pysupraseal serve`. Scrape daemon.status_listen as the job "pysupraseal", and list this
# file under rule_files. docs/operating.md says what to do about each.
groups:
  - name: pysupraseal
    rules:
      - alert: PysuprasealDown
        expr: up{job="pysupraseal"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer"

      - alert: PysuprasealNothingReady
        expr: max without (proof_kind) (pysupraseal_ready) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} can make no kind of proof"

      # A kind whose parameters were never there is not wanted on that machine.
      - alert: PysuprasealKindNotReady
        expr: >
          pysupraseal_state{state!~"ready|missing|recording|loading|draining"} == 1
          or (pysupraseal_state{state="missing"} == 1
              and ignoring (state) max_over_time(pysupraseal_ready[1d]) == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot prove {{ $labels.proof_kind }}: {{ $labels.state }}"

      - alert: PysuprasealSlowToGetReady
        expr: pysupraseal_state{state=~"recording|loading|draining"} == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.proof_kind }} on {{ $labels.instance }} is still {{ $labels.state }}"

      - alert: PysuprasealDeviceOut
        expr: pysupraseal_device_up == 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has taken {{ $labels.device }} out of service"

      - alert: PysuprasealRestarting
        expr: resets(cuzk_uptime_seconds[30m]) > 2
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} keeps restarting"

      - alert: PysuprasealPostFailed
        expr: increase(cuzk_proofs_failed{proof_kind=~"window_post|winning_post"}[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "A {{ $labels.proof_kind }} failed on {{ $labels.instance }}"

      - alert: PysuprasealSealingFailed
        expr: increase(cuzk_proofs_failed{proof_kind!~"window_post|winning_post"}[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A {{ $labels.proof_kind }} failed on {{ $labels.instance }}"

      # A block is due within its epoch of 30 seconds.
      - alert: PysuprasealWinningPostSlow
        expr: >
          increase(pysupraseal_job_seconds_count{proof_kind="winning_post"}[10m])
          > ignoring (le)
          increase(pysupraseal_job_seconds_bucket{proof_kind="winning_post", le=~"5|5.0"}[10m])
        labels: {severity: critical}
        annotations:
          summary: "A WinningPoSt took over 5 seconds on {{ $labels.instance }}"

      # A deadline is open for 30 minutes, which is also how long Curio waits by default.
      - alert: PysuprasealJobOverdue
        expr: >
          pysupraseal_oldest_job_seconds{proof_kind="winning_post"} > 10
          or pysupraseal_oldest_job_seconds{proof_kind="window_post"} > 600
          or pysupraseal_oldest_job_seconds > 1500
        labels: {severity: critical}
        annotations:
          summary: "A {{ $labels.proof_kind }} on {{ $labels.instance }} is overdue"

      - alert: PysuprasealJobsRefused
        expr: increase(pysupraseal_jobs_refused_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The queue of {{ $labels.proof_kind }} on {{ $labels.instance }} was full"

      - alert: PysuprasealRetries
        expr: increase(pysupraseal_retries_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} had to prove a partition again"

      - alert: PysuprasealHostMemoryLow
        expr: pysupraseal_host_memory_available_bytes < 2 * 1024 ^ 3
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has under 2 GiB of memory available"
