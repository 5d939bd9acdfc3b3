# For `promtool test rules`. Each test lists every alert that fires.
rule_files: [../../prometheus/alerts.yml]

tests:
  - name: a healthy daemon that has no parameters for SnapDeals
    interval: 1m
    input_series:
      - {series: 'up{job="pysupraseal"}', values: 1+0x60}
      - {series: 'pysupraseal_ready{proof_kind="winning_post"}', values: 1+0x60}
      - {series: 'pysupraseal_ready{proof_kind="snap_update"}', values: 0+0x60}
      - {series: 'pysupraseal_state{proof_kind="winning_post", state="ready"}', values: 1+0x60}
      - {series: 'pysupraseal_state{proof_kind="winning_post", state="bad_file"}', values: 0+0x60}
      - {series: 'pysupraseal_state{proof_kind="snap_update", state="missing"}', values: 1+0x60}
      - {series: 'pysupraseal_state{proof_kind="porep_c2", state="recording"}', values: 0+0x40 1+0x19}
      - {series: 'pysupraseal_device_up{device="cuda:0"}', values: 1+0x60}
      - {series: cuzk_uptime_seconds, values: 0+60x40 0+60x19}
      - {series: 'cuzk_proofs_failed{proof_kind="window_post"}', values: 3+0x60}
      - {series: 'pysupraseal_job_seconds_count{proof_kind="winning_post"}', values: 0+1x60}
      - {series: 'pysupraseal_job_seconds_bucket{proof_kind="winning_post", le="5.0"}', values: 0+1x60}
      - {series: 'pysupraseal_oldest_job_seconds{proof_kind="porep_c2"}', values: 900+0x60}
      - {series: pysupraseal_host_memory_available_bytes, values: 9000000000+0x60}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 1h, exp_samples: []}

  - name: everything goes wrong
    interval: 1m
    input_series:
      - {series: 'up{job="pysupraseal"}', values: 0+0x60}
      - {series: 'pysupraseal_ready{proof_kind="window_post"}', values: 1+0x30 0+0x29}
      - {series: 'pysupraseal_state{proof_kind="window_post", state="missing"}', values: 0+0x30 1+0x29}
      - {series: 'pysupraseal_state{proof_kind="snap_update", state="bad_file"}', values: 1+0x60}
      - {series: 'pysupraseal_state{proof_kind="porep_c2", state="recording"}', values: 1+0x60}
      - {series: 'pysupraseal_device_up{device="cuda:0"}', values: 0+0x60}
      - {series: cuzk_uptime_seconds, values: 0+60x54 9 70 9 70 9 70}
      - {series: 'cuzk_proofs_failed{proof_kind="window_post"}', values: 0+0x55 1+0x4}
      - {series: 'cuzk_proofs_failed{proof_kind="porep_c2"}', values: 0+0x55 1+0x4}
      - {series: 'pysupraseal_job_seconds_count{proof_kind="winning_post"}', values: 0+0x55 1+0x4}
      - {series: 'pysupraseal_job_seconds_bucket{proof_kind="winning_post", le="5.0"}', values: 0+0x60}
      - {series: 'pysupraseal_oldest_job_seconds{proof_kind="winning_post"}', values: 11+0x60}
      - {series: 'pysupraseal_oldest_job_seconds{proof_kind="window_post"}', values: 601+0x60}
      - {series: 'pysupraseal_oldest_job_seconds{proof_kind="porep_c2"}', values: 1501+0x60}
      - {series: 'pysupraseal_jobs_refused_total{proof_kind="porep_c2"}', values: 0+1x60}
      - {series: pysupraseal_retries_total, values: 0+0x55 1+0x4}
      - {series: pysupraseal_host_memory_available_bytes, values: 1000000000+0x60}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="PysuprasealDown"}', value: 1}
          - {labels: '{alertname="PysuprasealNothingReady"}', value: 1}
          - {labels: '{alertname="PysuprasealKindNotReady"}', value: 2}
          - {labels: '{alertname="PysuprasealSlowToGetReady"}', value: 1}
          - {labels: '{alertname="PysuprasealDeviceOut"}', value: 1}
          - {labels: '{alertname="PysuprasealRestarting"}', value: 1}
          - {labels: '{alertname="PysuprasealPostFailed"}', value: 1}
          - {labels: '{alertname="PysuprasealSealingFailed"}', value: 1}
          - {labels: '{alertname="PysuprasealWinningPostSlow"}', value: 1}
          - {labels: '{alertname="PysuprasealJobOverdue"}', value: 3}
          - {labels: '{alertname="PysuprasealJobsRefused"}', value: 1}
          - {labels: '{alertname="PysuprasealRetries"}', value: 1}
          - {labels: '{alertname="PysuprasealHostMemoryLow"}', value: 1}
