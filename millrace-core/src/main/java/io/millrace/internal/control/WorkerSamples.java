package io.millrace.internal.control;

import io.millrace.internal.worker.Worker;
import java.util.Map;
import java.util.WeakHashMap;

/** The supervisor's notes on each worker, which go when the worker does. Only the supervisor uses them. */
public final class WorkerSamples {
    private final Map<Worker, WorkerSample> byWorker = new WeakHashMap<>();

    WorkerSample of(Worker worker) {
        WorkerSample sample = byWorker.get(worker);
        if (sample == null) {
            sample = new WorkerSample();
            byWorker.put(worker, sample);
        }
        return sample;
    }
}
