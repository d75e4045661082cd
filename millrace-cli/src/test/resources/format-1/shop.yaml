version: 1
name: shop
description: Pages and mail share a pool, through a morning rush.

classes:
  - name: page
    share: 90%
    priority: high
    deadline: 500ms
    cpu: exponential 500us
    wait: lognormal 8ms 60ms
  - name: mail
    share: 10%
    priority: low
    wait: uniform 50ms 200ms

phases:
  - steady: 300        # tasks a second
    duration: 2s
  - ramp: 900          # from 300 up to 900
    duration: 3s
  - burst: 500         # 500 mails at once, on top of 900 tasks a second
    class: mail
    duration: 2s

pool:
  max-threads: 128
  queue-capacity: 1000
  when-full: reject
