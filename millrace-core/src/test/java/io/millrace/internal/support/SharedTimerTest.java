package io.millrace.internal.support;

import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static io.millrace.testing.Waits.untilCollected;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.PoolBuilder;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test has a thread group, and so shared timers, of its own. */
class SharedTimerTest {
    @RegisterExtension
    final Pools pools = new Pools();

    private final ThreadGroup group = new ThreadGroup("shared");

    private static <T> T in(ThreadGroup group, Callable<T> body) {
        FutureTask<T> task = new FutureTask<>(body);
        new Thread(group, task).start();
        return result(task);
    }

    private static SharedTimer.Entry entry(ThreadGroup group, boolean daemon, Runnable action) {
        Threads threads = in(group, () -> {
            try (TaskPool pool = TaskPool.builder("entry").build()) {
                return new Threads(pool.config());
            }
        });
        return new SharedTimer.Entry(threads, daemon) {
            @Override
            protected void fire() {
                action.run();
            }
        };
    }

    private static void set(SharedTimer.Entry entry) {
        assertThat(entry.set()).isTrue();
    }

    /** Until the gate opens, nothing is due, however slow the test. */
    private Gate stopTheClock() {
        Gate gate = pools.gate();
        set(entry(group, true, gate));
        set(entry(group, false, gate));
        return gate.awaitArrivals(2);
    }

    private static List<String> helpersOf(TaskPool pool) {
        return Pools.threadsOf(pool).stream()
                .map(thread -> thread.getName().substring(pool.config().name().length()))
                .filter(role -> !role.startsWith("-worker"))
                .toList();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void itsThreadHasOnlyTheGroupOfItsPoolsAndEndsWithItsLastEntry(boolean daemon) {
        ThreadGroup other = new ThreadGroup("other");
        set(entry(other, daemon, () -> {}));
        set(entry(group, !daemon, () -> {}));
        Gate gate = pools.gate();
        set(entry(group, daemon, gate));

        Thread thread = gate.awaitArrivals(1).threads().iterator().next();
        assertThat(thread.isDaemon()).isEqualTo(daemon);
        assertThat(thread.getThreadGroup()).isSameAs(group);
        assertThat(thread.getContextClassLoader()).isNull();

        gate.open();
        until("it ends", () -> !thread.isAlive());
    }

    @Test
    void entriesFireOnceEachInOrderUnlessClosed() {
        Gate clock = stopTheClock();
        List<Integer> fired = new CopyOnWriteArrayList<>();
        SharedTimer.Entry[] entries = new SharedTimer.Entry[6];
        for (int i = 0; i < entries.length; i++) {
            int index = i;
            entries[i] = entry(group, true, () -> fired.add(index));
        }
        for (int index : new int[] {0, 1, 2, 3, 4, 1}) {
            set(entries[index]);
        }
        for (int index : new int[] {0, 2, 4}) {
            entries[index].close();
        }
        set(entries[0]);
        set(entries[5]);

        clock.open();

        until("the last has fired", () -> fired.contains(5));
        assertThat(fired).containsExactly(1, 3, 5);
    }

    @Test
    void anEntryThatRunsOutOfMemoryFiresAgainAndOneThatThrowsStopsNoOther() {
        AtomicInteger attempts = new AtomicInteger();
        CompletableFuture<Integer> done = new CompletableFuture<>();
        set(entry(group, true, () -> {
            throw new SecurityException("no threads");
        }));
        set(entry(group, true, () -> {
            if (attempts.incrementAndGet() == 1) {
                throw new OutOfMemoryError();
            }
            done.complete(attempts.get());
        }));

        assertThat(result(done)).isEqualTo(2);
        assertThat(pools.logs()).anyMatch(log -> log.getThrown() instanceof SecurityException);
    }

    @Test
    @EnabledForJreRange(minVersion = 21)
    void aPoolOfVirtualThreadsHasNoPlatformThreadAtFirst() {
        Gate clock = stopTheClock();
        TaskPool pool = in(group, () -> pools.create(PoolBuilder::virtualThreads));
        pools.occupy(pool, 1);
        assertThat(helpersOf(pool)).doesNotContain("-watchdog", "-timer");

        clock.open();

        until("the watchdog starts", () -> helpersOf(pool).contains("-watchdog"));
    }

    @Test
    @EnabledForJreRange(minVersion = 21)
    void aClosedPoolOfVirtualThreadsLeavesAtOnce() {
        stopTheClock();
        untilCollected(in(group, () -> {
            try (TaskPool pool =
                    TaskPool.builder(Pools.uniqueName()).virtualThreads().build()) {
                result(pool.submit(() -> {}));
                return new WeakReference<>(pool);
            }
        }));
    }
}
