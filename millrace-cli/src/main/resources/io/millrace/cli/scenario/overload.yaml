version: 1
name: overload
description: >
  For two seconds, half as much work again arrives as the cores can do. A bounded queue refuses the excess and keeps
  the rest quick; an unbounded one makes everybody wait.

classes:
  - name: request
    cpu: 2ms
    wait: 2ms
    deadline: 1s

phases:
  - steady: 200 per core
    duration: 1s
  - steady: 750 per core
    duration: 2s
  - steady: 200 per core
    duration: 2s

pool:
  max-threads: 2 per core
  queue-capacity: 25 per core
  when-full: reject
