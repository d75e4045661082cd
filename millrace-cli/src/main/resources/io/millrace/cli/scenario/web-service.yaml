version: 1
name: web-service
description: >
  Quick lookups, checkouts that must not wait and slow reports share one pool, while traffic doubles.

classes:
  - name: lookup
    share: 80%
    cpu: exponential 300us
    wait: lognormal 4ms 20ms
  - name: checkout
    share: 15%
    priority: high
    cpu: 1ms
    wait: lognormal 15ms 60ms
  - name: report
    share: 5%
    priority: low
    cpu: uniform 2ms 6ms
    wait: uniform 50ms 150ms

phases:
  - steady: 250 per core
    duration: 2s
  - ramp: 500 per core
    duration: 2s
  - steady: 500 per core
    duration: 2s
