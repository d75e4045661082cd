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

    static void take(Worker worker, KeyQueue key, KeyedJob<?> leader) {
        if (!leader.claim(worker)) {
            return;
        }
        Job<?> outer = worker.keyedJob;
        worker.setKeyedJob(leader);
        try {
            leader.runClaimed(worker);
            if (worker.nesting == 0) {
                runBatches(worker, key, leader);
            }
        } finally {
            worker.setKeyedJob(outer);
            key.leave(leader, worker);
        }
    }

    private static void runBatches(Worker worker, KeyQueue key, KeyedJob<?> leader) {
        // Read without the lock: one that is missed here is promoted under it.
        while (leader.keyBatch != null && worker.picker.mayStayOnKey(true)) {
            KeyBatch keyBatch = key.beginRunning(leader, worker);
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
