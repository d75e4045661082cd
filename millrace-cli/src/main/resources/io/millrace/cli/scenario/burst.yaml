version: 1
name: burst
description: >
  A quiet service gets a crowd of requests in one instant. See how fast each pool clears it, and with how many threads.

classes:
  - name: request
    cpu: 200us
    wait: exponential 20ms

phases:
  - steady: 100 per core
    duration: 1s
  - burst: 1000 per core
    duration: 3s
