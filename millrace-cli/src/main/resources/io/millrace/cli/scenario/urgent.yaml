version: 1
name: urgent
description: >
  A batch job fills the queue with two seconds of computation, while small urgent requests keep arriving.

classes:
  - name: urgent
    share: 100%
    priority: high
    cpu: 100us
  - name: batch
    share: 0%
    priority: low
    cpu: 2ms

phases:
  - steady: 100 per core
    duration: 1s
  - burst: 1000 per core
    class: batch
    duration: 3s
