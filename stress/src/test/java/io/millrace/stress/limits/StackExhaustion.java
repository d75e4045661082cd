package io.millrace.stress.limits;

import static io.millrace.stress.limits.Checks.require;

import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskPool;
import io.millrace.TaskScope;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.Consumer;

/**
 * Uses a pool with every amount of stack left, from none upwards. A call that overflows may or may not have submitted
 * its task; one that returns has, and the pool is unharmed either way.
 */
final class StackExhaustion {
    private static final int MOST_CALLS = 20_000;

    /** Before the name of a way, for a pool of virtual threads. */
    private static final String VIRTUAL = "virtual-";

    private final Consumer<Runnable> submission;
    private final AtomicIntegerArray runs = new AtomicIntegerArray(MOST_CALLS);
    private final Runnable[] tasks = new Runnable[MOST_CALLS];
    private final boolean[] returned = new boolean[MOST_CALLS];
    private int calls;
    private int overflows;

    private StackExhaustion(Consumer<Runnable> submission) {
        this.submission = submission;
        Arrays.setAll(tasks, index -> () -> runs.incrementAndGet(index));
    }

    public static void main(String[] ways) throws Exception {
        for (String way : ways) {
            System.out.println(way);
            if (way.equals("tasks")) {
                inTasks();
            } else {
                inSubmission(way, false);
                // JDK 25 has been seen to hang, short of a safepoint, when a virtual thread overflows its stack again
                // and again.
                if (!way.startsWith(VIRTUAL)) {
                    inSubmission(way, true);
                }
            }
        }
    }

    private static void inSubmission(String way, boolean byWorker) throws Exception {
        boolean virtual = way.startsWith(VIRTUAL);
        TaskPool pool =
                (virtual ? Checks.pool().virtualThreads() : Checks.pool().threads(2)).build();
        Submitter keyed = pool.withKey("key");
        StackExhaustion test = new StackExhaustion(submission(way.replace(VIRTUAL, ""), pool, keyed));
        // A class whose initialiser overflows is broken for good, in any program; so all is used once first.
        pool.pause();
        keyed.submit(() -> {}).cancel(true);
        pool.resume();
        pool.submit(() -> test.submission.accept(() -> {})).get(Checks.HANG_SECONDS, TimeUnit.SECONDS);
        for (int round = 0; round < 4; round++) {
            test.submission.accept(() -> {});
            require(pool.awaitIdle(Duration.ofSeconds(Checks.HANG_SECONDS)), "it becomes idle: " + pool.stats());
            if (byWorker) {
                pool.submit(test::descend).get(Checks.HANG_SECONDS, TimeUnit.SECONDS);
            } else {
                test.descend();
            }
        }
        Checks.stillWorks(pool);
        test.audit();
    }

    private static Consumer<Runnable> submission(String way, TaskPool pool, Submitter keyed) {
        return switch (way) {
            case "execute" -> pool::execute;
            case "submit" -> pool::submit;
            case "batch" -> task -> pool.executeAll(List.of(task));
            case "keyed" -> keyed::execute;
            case "schedule" -> task -> pool.schedule(task, 1, TimeUnit.MICROSECONDS);
            case "cancel" ->
                task -> {
                    keyed.submit(() -> {}).cancel(true);
                    pool.execute(task);
                };
            case "fork" -> task -> pool.fork(task).join();
            case "urgent" -> pool.withPriority(Priority.HIGH)::execute;
            case "timeout" -> pool.withQueueTimeout(Duration.ofHours(1))::submit;
            case "group" -> pool.group("limited", g -> g.limit(1))::execute;
            case "tenant" -> pool.withTenant("tenant")::execute;
            case "scope" ->
                task -> {
                    try (TaskScope scope = pool.openScope()) {
                        scope.submit(task).join();
                    }
                };
            default -> throw new IllegalArgumentException(way);
        };
    }

    /** Returns how many calls in a row have not overflowed. */
    @SuppressWarnings("InfiniteRecursion")
    private int descend() {
        int successes = 0;
        try {
            successes = descend();
        } catch (StackOverflowError bottom) {
            // From here, each frame on the way back tries a call.
        }
        if (successes >= 50 || calls == MOST_CALLS) {
            return successes;
        }
        int call = calls++;
        try {
            submission.accept(tasks[call]);
            returned[call] = true;
            return successes + 1;
        } catch (StackOverflowError | RuntimeException overflow) {
            overflows++;
            return 0;
        }
    }

    private void audit() {
        require(overflows > 0 && overflows < calls, "some calls overflowed, and some did not");
        for (int call = 0; call < calls; call++) {
            require(runs.get(call) <= 1, "no task runs twice");
            require(runs.get(call) == 1 || !returned[call], "a task runs if its submission returned");
        }
    }

    private static void inTasks() throws Exception {
        TaskPool pool = Checks.pool().threads(1).build();
        pool.execute(() -> recurse(0));
        overflows(pool.withKey("key").submit(() -> recurse(0)));
        overflows(pool.fork(() -> forkForEver(pool)));
        Checks.stillWorks(pool);
    }

    private static void overflows(Future<?> future) throws Exception {
        Throwable cause = null;
        try {
            future.get(Checks.HANG_SECONDS, TimeUnit.SECONDS);
        } catch (ExecutionException failure) {
            for (cause = failure; cause.getCause() != null; ) {
                cause = cause.getCause();
            }
        }
        require(cause instanceof StackOverflowError, "the future fails with the overflow, but it was " + cause);
    }

    private static int recurse(int depth) {
        return depth < 0 ? 0 : 1 + recurse(depth + 1);
    }

    @SuppressWarnings("InfiniteRecursion")
    private static int forkForEver(TaskPool pool) {
        return 1 + pool.fork(() -> forkForEver(pool)).join();
    }
}
