package io.millrace.internal.pool;

import io.millrace.internal.task.Job;
import io.millrace.internal.task.TaskStore;
import io.millrace.internal.task.UnstartedTasks;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The tasks of {@code submitAsync} whose stages are open. They hold up a drain, and a deadlock may lead through them; but
 * they have started, so none counts as queued, or is shed or handed back.
 */
final class OpenCalls implements TaskStore {
    private final Set<AsyncCall.Open> calls = ConcurrentHashMap.newKeySet();

    /** The set's own size is an estimate while calls come and go. */
    private final AtomicInteger count = new AtomicInteger();

    void add(AsyncCall.Open call) {
        count.incrementAndGet();
        calls.add(call);
    }

    void remove(AsyncCall.Open call) {
        calls.remove(call);
        count.decrementAndGet();
    }

    void abandonAll() {
        if (holdsTasks()) {
            calls.forEach(AsyncCall.Open::abandon);
        }
    }

    List<String> taskNames() {
        return calls.stream().map(call -> call.job.origin.nameOf(call.job.work)).toList();
    }

    @Override
    public boolean holdsTasks() {
        return count.get() > 0;
    }

    @Override
    public @Nullable Job<?> findJob(Predicate<Job<?>> test) {
        for (AsyncCall.Open call : calls) {
            if (test.test(call.job)) {
                return call.job;
            }
        }
        return null;
    }

    @Override
    public void forEachOpen(long now, Consumer<Waiting> visitor) {
        calls.forEach(
                call -> visitor.accept(new Waiting(call.job, call.job.origin.options.priority, now - call.since)));
    }

    @Override
    public void takeForStop(UnstartedTasks into) {}
}
