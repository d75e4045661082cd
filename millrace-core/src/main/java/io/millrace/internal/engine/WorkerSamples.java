package io.millrace.internal.engine;

import java.util.Map;
import java.util.WeakHashMap;

/** The supervisor's notes on each worker, which go when the worker does. Only the supervisor uses them. */
final class WorkerSamples {
    private final Map<Worker, WorkerSample> byWorker = new WeakHashMap<>();

    WorkerSample of(Worker worker) {
        return byWorker.computeIfAbsent(worker, unseen -> new WorkerSample());
    }
}
