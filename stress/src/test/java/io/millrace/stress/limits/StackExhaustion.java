package io.millrace.stress.limits;

import static io.millrace.stress.limits.Checks.require;

import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskPool;
import io.millrace.TaskScope;
import io.millrace.stress.DeepCalls;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Uses a pool from {@link DeepCalls}. The pool is unharmed, whether a call overflows or not. */
final class StackExhaustion {
    private static final int MOST_CALLS = 20_000;
    private static final int SUCCESSES_IN_A_ROW = 50;

    /** Before the name of a way, for a pool of virtual threads. */
    private static final String VIRTUAL = "virtual-";

    private StackExhaustion() {}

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
        Consumer<Runnable> submission = submission(way.replace(VIRTUAL, ""), pool, keyed);
        DeepCalls calls = new DeepCalls(MOST_CALLS, SUCCESSES_IN_A_ROW, task -> returns(submission, task));
        // A class whose initialiser overflows is broken for good, in any program; so all is used once first.
        pool.pause();
        keyed.submit(() -> {}).cancel(true);
        pool.resume();
        pool.submit(() -> submission.accept(() -> {})).get(Checks.HANG_SECONDS, TimeUnit.SECONDS);
        for (int round = 0; round < 4; round++) {
            submission.accept(() -> {});
            require(pool.awaitIdle(Duration.ofSeconds(Checks.HANG_SECONDS)), "it becomes idle: " + pool.stats());
            if (byWorker) {
                pool.submit(calls::descend).get(Checks.HANG_SECONDS, TimeUnit.SECONDS);
            } else {
                calls.descend();
            }
        }
        Checks.stillWorks(pool);
        require(calls.someButNotAllOverflowed(), "some calls overflowed, and some did not");
        require(calls.noTaskRanTwice(), "no task runs twice");
        require(calls.everyAcceptedTaskRan(), "a task runs if its submission returned");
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

    private static boolean returns(Consumer<Runnable> submission, Runnable task) {
        try {
            submission.accept(task);
            return true;
        } catch (RuntimeException wrappedOverflow) {
            return false;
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
