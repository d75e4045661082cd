Version: v1
name: every key
description: Each key of format 1, as people type them.
arrivals: even
seed: 42
warmup: 500 ms
drain: 1.5 seconds
classes:
  - {name: lookup, share: 3, cpu: "exp:300us", wait: "lognormal(4ms, 20ms)"}
  - {name: Report, share: 0.5, Priority: LOW, deadline: 2s, cpu: uniform 2ms 6ms, code: com.example.Report}
phases:
  - {duration: 100ms}
  - {ramp: 2.5k, from: 100/s, duration: 1s}
  - {burst: 1_000, class: report, duration: 250ms}
  - {burst: 10, steady: 0, duration: 1s}
pool:
  threads: 4
  maxThreads: 16
  fixed_threads: 32
  queue-capacity: 10k
  when-full: Caller Runs
  sizing: watermarks:1:10
  keep-alive: 1m
  aging: 50ms
