package io.millrace.internal.worker;

import io.millrace.Priority;
import io.millrace.internal.queue.AgeMarks;
import io.millrace.internal.queue.WorkDeque;
import io.millrace.internal.task.Job;
import io.millrace.internal.task.KeyBatch;
import io.millrace.internal.task.TaskStore;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The {@code NORMAL} tasks that wait with the workers: in their deques, and in the batches that they have taken. */
public final class LocalQueues {
    private final WorkerSet workers;

    /** How long the tasks of one worker have waited. */
    static final class Ages {
        private final AgeMarks ofDeque = new AgeMarks();
        private final AgeMarks ofBatch = new AgeMarks();
        private long popsSeen;
    }

    LocalQueues(WorkerSet workers) {
        this.workers = workers;
    }

    boolean holdTasks() {
        for (Worker worker : workers.all()) {
            if (worker.hasLocalTasks()) {
                return true;
            }
        }
        return false;
    }

    /** The slots in use, including those of cancelled jobs. */
    long countSlots() {
        long count = 0;
        for (Worker worker : workers.all()) {
            count += worker.deque.size() + worker.batch.tasks.size();
        }
        return count;
    }

    /** Also counts the tasks of a key that a worker has taken to run in a row. */
    long countTasks() {
        long[] count = {0};
        for (Worker worker : workers.all()) {
            KeyBatch keyBatch = worker.keyBatch;
            count[0] += keyBatch == null ? 0 : keyBatch.size();
        }
        find(entry -> {
            count[0] += entry instanceof Job<?> job && !job.isUnstarted() ? 0 : 1;
            return false;
        });
        return count[0];
    }

    /** For the supervisor: timestamps the tasks that are queued now. */
    public void markAges(long now) {
        for (Worker worker : workers.all()) {
            Ages ages = worker.ages;
            // After a pop, an index that was marked can hold a newer task.
            long pops = worker.picker.pushed() - worker.deque.bottomIndex();
            if (pops != ages.popsSeen) {
                ages.popsSeen = pops;
                ages.ofDeque.clear();
            }
            ages.ofDeque.mark(worker.deque.topIndex(), worker.deque.bottomIndex(), now);
            ages.ofBatch.mark(worker.batch.tasks.topIndex(), worker.batch.tasks.bottomIndex(), now);
        }
    }

    long oldestWaitNanos(long now) {
        long oldest = 0;
        for (Worker worker : workers.all()) {
            oldest = Math.max(oldest, ageOfOldest(worker.deque, worker.ages.ofDeque, now));
            oldest = Math.max(oldest, ageOfOldest(worker.batch.tasks, worker.ages.ofBatch, now));
        }
        return oldest;
    }

    private static long ageOfOldest(WorkDeque deque, AgeMarks ages, long now) {
        return deque.isEmpty() ? 0 : ages.ageOf(deque.topIndex(), now);
    }

    void forEachOlderThan(long age, long now, Consumer<Object> action) {
        Predicate<Object> visit = entry -> {
            action.accept(entry);
            return false;
        };
        for (Worker worker : workers.all()) {
            worker.deque.findBelow(worker.ages.ofDeque.indexOlderThan(age, now), visit);
            worker.batch.tasks.findBelow(worker.ages.ofBatch.indexOlderThan(age, now), visit);
        }
    }

    void forEachWaiting(long now, Predicate<TaskStore.Waiting> visitor) {
        for (Worker worker : workers.all()) {
            forEachWaiting(worker.deque, worker.ages.ofDeque, now, visitor);
            forEachWaiting(worker.batch.tasks, worker.ages.ofBatch, now, visitor);
            KeyBatch keyBatch = worker.keyBatch;
            if (keyBatch != null) {
                keyBatch.forEachWaiting(0, visitor);
            }
        }
    }

    private static void forEachWaiting(WorkDeque deque, AgeMarks ages, long now, Predicate<TaskStore.Waiting> visitor) {
        // Tasks can leave meanwhile, so an index may be too low and its age a little too high.
        long[] index = {deque.topIndex()};
        deque.find(entry -> !visitor.test(new TaskStore.Waiting(entry, Priority.NORMAL, ages.ageOf(index[0]++, now))));
    }

    @Nullable
    Object find(Predicate<Object> test) {
        for (Worker worker : workers.all()) {
            Object entry = worker.deque.find(test);
            entry = entry != null ? entry : worker.batch.tasks.find(test);
            if (entry != null) {
                return entry;
            }
        }
        return null;
    }

    void remove(Job<?> job) {
        for (Worker worker : workers.all()) {
            if (worker.deque.remove(job) || worker.batch.tasks.remove(job)) {
                return;
            }
        }
    }

    void drain(Consumer<Object> action) {
        for (Worker worker : workers.all()) {
            worker.batch.awaitTransfer();
            for (WorkDeque deque : List.of(worker.batch.tasks, worker.deque)) {
                for (Object entry = deque.steal(); entry != null; entry = deque.steal()) {
                    action.accept(entry);
                }
            }
        }
    }
}
