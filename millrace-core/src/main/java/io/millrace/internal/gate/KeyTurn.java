package io.millrace.internal.gate;

import io.millrace.internal.task.Job;
import io.millrace.internal.task.KeyBatch;
import io.millrace.internal.worker.Worker;

/**
 * One worker's turn on a key: it runs the key's first job, then the {@link KeyBatch} of that job for as long as nothing
 * else needs the worker, and then passes the key on.
 */
final class KeyTurn {
    private KeyTurn() {}

    static void take(Worker worker, KeyQueue key, KeyedJob<?> first) {
        if (!first.claim(worker)) {
            return;
        }
        Job<?> outer = worker.keyedJob;
        worker.setKeyedJob(first);
        try {
            first.runClaimed(worker);
            if (worker.nesting == 0 && first.keepers == 0) {
                runBatches(worker, key, first);
            }
        } finally {
            worker.setKeyedJob(outer);
            key.leave(first, worker);
        }
    }

    private static void runBatches(Worker worker, KeyQueue key, KeyedJob<?> first) {
        // Read without the lock: a batch that is missed here is turned into a job when the key is passed on.
        while (first.keyBatch != null && worker.picker.mayStayOnKey(true)) {
            KeyBatch keyBatch = key.beginRunning(first, worker);
            if (keyBatch == null) {
                return;
            }
            boolean caughtUp = keyBatch.size() < KeyBatch.MOST;
            worker.setKeyBatch(keyBatch);
            worker.scheduler.queues.normal.waiters.roomMayHaveOpened();
            while (worker.runNextOf(keyBatch)) {
                // One task a call, so that no frame keeps a finished one alive.
            }
            worker.setKeyBatch(null);
            if (keyBatch.size() > 0 || (caughtUp && worker.search.letWorkGather())) {
                return;
            }
        }
    }
}
