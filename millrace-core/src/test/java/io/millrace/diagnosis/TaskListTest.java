package io.millrace.diagnosis;

import static io.millrace.ListedTask.State.RUNNING;
import static io.millrace.ListedTask.State.SCHEDULED;
import static io.millrace.ListedTask.State.WAITING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.tuple;

import io.millrace.ListedTask;
import io.millrace.Priority;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Listing the tasks that have not ended, and cancelling one of them. */
class TaskListTest extends DiagnosisTestBase {
    private static ListedTask only(TaskPool pool, ListedTask.State state) {
        List<ListedTask> tasks = pool.listTasks(100).stream()
                .filter(task -> task.state() == state)
                .toList();
        assertThat(tasks).hasSize(1);
        return tasks.get(0);
    }

    @Test
    void runningTasksComeFirstThenWaitingOnesThenTimersEachInOrder() {
        TaskPool pool = pool(b -> b.threads(2));
        pool.withName("late").schedule(() -> {}, Duration.ofHours(2));
        pool.withName("soon").scheduleAtFixedRate(() -> {}, Duration.ofHours(1), Duration.ofMinutes(1));
        Gate first = pools.occupy(pool.withName("old"), 1);
        Waits.until("an age", () -> only(pool, RUNNING).age().toMillis() > 0);
        pools.occupy(pool.withName("young"), 1);
        pool.withName("low").withPriority(Priority.LOW).execute(() -> {});
        Waits.until("a wait", () -> only(pool, WAITING).age().toMillis() > 0);
        pool.withName("high").withPriority(Priority.HIGH).execute(() -> {});

        List<ListedTask> tasks = pool.listTasks(10);
        assertThat(tasks)
                .extracting(ListedTask::taskName, ListedTask::state)
                .containsExactly(
                        tuple("old", RUNNING),
                        tuple("young", RUNNING),
                        tuple("low", WAITING),
                        tuple("high", WAITING),
                        tuple("soon", SCHEDULED),
                        tuple("late", SCHEDULED));
        assertThat(tasks.get(0).threadName()).contains(first.threads().get(0).getName());
        assertThat(tasks.get(2).priority()).isEqualTo(Priority.LOW);
        assertThat(tasks.get(4).period()).contains(Duration.ofMinutes(1));
        assertThat(tasks.get(5).dueIn()).isBetween(Duration.ofHours(1), Duration.ofHours(2));
        assertThat(tasks).extracting(ListedTask::id).doesNotHaveDuplicates();
        assertThat(pool.listTasks(1))
                .extracting(ListedTask::id)
                .containsExactly(
                        tasks.get(0).id(), tasks.get(2).id(), tasks.get(4).id());
    }

    @Test
    void aRunningTaskWithoutANameIsCalledAfterItsCodeAndItsFutureIsCancelled() {
        TaskPool pool = pool(b -> {});
        Gate gate = pools.gate();
        Future<?> hung = pool.submit(gate);
        gate.awaitArrivals(1);
        ListedTask listed = only(pool, RUNNING);
        assertThat(listed.taskName()).isEqualTo(Gate.class.getName() + ".run");
        assertThat(pool.cancelTask(listed.id())).isTrue();
        assertThat(hung).isCancelled();
        Pools.awaitIdle(pool);
        assertThat(gate.interrupts()).isEqualTo(1);
        assertThat(pool.cancelTask(listed.id())).isFalse();
    }

    @Test
    void aRunningTaskWhoseFutureHasEndedIsStillInterrupted() {
        TaskPool pool = pool(b -> {});
        Gate gate = pools.gate();
        Future<?> hung = pool.submit(gate);
        gate.awaitArrivals(1);
        hung.cancel(false);
        assertThat(pool.cancelTask(only(pool, RUNNING).id())).isTrue();
        Pools.awaitIdle(pool);
        assertThat(gate.interrupts()).isEqualTo(1);
    }

    @Test
    void aRunningTaskWithoutAFutureIsInterruptedAndTheNextOnItsThreadIsNot() {
        TaskPool pool = pool(b -> b.threads(1));
        Gate hung = pools.occupy(pool, 1);
        Gate next = pools.gate();
        pool.execute(next);
        long id = only(pool, RUNNING).id();
        assertThat(pool.cancelTask(id)).isTrue();
        next.awaitArrivals(1);
        assertThat(pool.cancelTask(id)).isFalse();
        assertThat(hung.interrupts()).isEqualTo(1);
        Waits.stays(() -> assertThat(next.interrupts()).isZero());
    }

    @Test
    void aCancellationThatRacesWithTheEndOfItsTaskNeverReachesTheNext() {
        TaskPool pool = pool(b -> b.threads(1));
        AtomicInteger leaked = new AtomicInteger();
        for (int round = 0; round < 300; round++) {
            CountDownLatch started = new CountDownLatch(1);
            AtomicBoolean end = new AtomicBoolean();
            AtomicBoolean cancelled = new AtomicBoolean();
            long lag = round * 20L;
            pool.execute(() -> {
                started.countDown();
                while (!end.get()) {
                    Thread.onSpinWait();
                }
                compute(lag);
            });
            pool.execute(() -> {
                while (!cancelled.get()) {
                    Thread.onSpinWait();
                }
                leaked.addAndGet(Thread.interrupted() ? 1 : 0);
            });
            Waits.await(started);
            long id = only(pool, RUNNING).id();
            end.set(true);
            pool.cancelTask(id);
            cancelled.set(true);
            Pools.awaitIdle(pool);
        }
        assertThat(leaked).hasValue(0);
    }

    @Test
    void cancellingAHungTaskFreesItsKey() {
        TaskPool pool = pool(b -> {});
        pools.occupy(pool.withKey("order"), 1);
        Future<?> next = pool.withKey("order").withName("next").submit(() -> {});
        assertThat(only(pool, WAITING).taskName()).isEqualTo("next");
        assertThat(pool.cancelTask(only(pool, RUNNING).id())).isTrue();
        Waits.result(next);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void aWaitingTaskWithoutAFutureNeverStartsAndItsLikesDo(int position) {
        TaskPool pool = pool(b -> b.threads(1));
        Gate gate = pools.occupy(pool, 1);
        AtomicInteger runs = new AtomicInteger();
        Runnable same = runs::incrementAndGet;
        for (int i = 0; i < 3; i++) {
            pool.execute(same);
        }
        long id = pool.listTasks(10).get(1 + position).id();
        assertThat(pool.cancelTask(id)).isTrue();
        assertThat(pool.cancelTask(id)).isFalse();
        assertThat(pool.stats().queued()).isEqualTo(2);
        gate.open();
        Pools.awaitIdle(pool);
        assertThat(runs).hasValue(2);
        assertThat(pool.stats().cancelled()).isEqualTo(1);
    }

    @Test
    void whileWorkersTakeTasksEachOneEitherRunsOrIsCancelled() {
        TaskPool pool = pool(b -> b.threads(2));
        AtomicInteger runs = new AtomicInteger();
        int cancelled = 0;
        int submitted = 0;
        for (int round = 0; round < 200; round++) {
            pool.pause();
            for (int i = 0; i < 50; i++, submitted++) {
                pool.execute(runs::incrementAndGet);
            }
            List<ListedTask> tasks = pool.listTasks(50);
            pool.resume();
            for (ListedTask task : tasks) {
                cancelled += task.state() == WAITING && pool.cancelTask(task.id()) ? 1 : 0;
            }
            Pools.awaitIdle(pool);
        }
        assertThat(runs.get() + cancelled).isEqualTo(submitted);
        assertThat(pool.stats().cancelled()).isEqualTo(cancelled);
    }

    @Test
    void aWaitingTaskThatIsAFutureOfTheUsersIsCancelledToo() {
        TaskPool pool = pool(b -> b.threads(1));
        pools.occupy(pool, 1);
        FutureTask<Object> own = new FutureTask<>(() -> 1);
        pool.execute(own);
        assertThat(pool.cancelTask(only(pool, WAITING).id())).isTrue();
        assertThat(own).isCancelled();
    }

    @Test
    void aWaitingTaskWhoseFutureThePoolCannotReachIsLeftToRun() {
        TaskPool pool = pool(b -> b.threads(1));
        Gate gate = pools.occupy(pool, 1);
        CompletableFuture<Integer> plain = CompletableFuture.supplyAsync(() -> 1, pool);
        ListedTask listed = only(pool, WAITING);
        assertThat(listed.cancellable()).isFalse();
        assertThat(pool.cancelTask(listed.id())).isFalse();
        gate.open();
        assertThat(Waits.result(plain)).isEqualTo(1);
    }

    @Test
    void whatAWorkerSubmittedIsListed() {
        TaskPool pool = pool(b -> b.threads(1));
        Gate gate = pools.gate();
        CompletableFuture<Future<?>> child = new CompletableFuture<>();
        pool.execute(() -> {
            child.complete(pool.withName("child").submit(() -> {}));
            gate.run();
        });
        gate.awaitArrivals(1);
        assertThat(pool.cancelTask(only(pool, WAITING).id())).isTrue();
        assertThat(child.join()).isCancelled();
    }

    @Test
    void aTaskKeepsItsIdWhenItStarts() {
        TaskPool pool = pool(b -> b.threads(1));
        Gate first = pools.occupy(pool, 1);
        Gate second = pools.gate();
        pool.submit(second);
        long id = only(pool, WAITING).id();
        first.open();
        second.awaitArrivals(1);
        assertThat(only(pool, RUNNING).id()).isEqualTo(id);
    }

    @Test
    void cancellingARunOfAPeriodicTaskEndsItsSchedule() {
        TaskPool pool = pool(b -> {});
        Gate gate = pools.gate();
        Future<?> schedule = pool.scheduleWithFixedDelay(gate, Duration.ZERO, Duration.ofMillis(1));
        gate.awaitArrivals(1);
        ListedTask run = only(pool, RUNNING);
        assertThat(run.period()).isPresent();
        assertThat(pool.cancelTask(run.id())).isTrue();
        Pools.awaitIdle(pool);
        assertThat(schedule).isCancelled();
        assertThat(pool.listTasks(10)).isEmpty();
    }

    @Test
    void aListingKeepsNoTaskAlive() {
        TaskPool pool = pool(b -> b.threads(1));
        Gate gate = pools.occupy(pool, 1);
        WeakReference<Object> result = submitAndList(pool);
        gate.open();
        Pools.awaitIdle(pool);
        Waits.untilCollected(result);
    }

    private static WeakReference<Object> submitAndList(TaskPool pool) {
        Object result = new Object();
        pool.submit(() -> result);
        pool.execute(() -> assertThat(result).isNotNull());
        assertThat(pool.listTasks(10)).hasSize(3);
        return new WeakReference<>(result);
    }

    @Test
    void badArgumentsChangeNothing() {
        TaskPool pool = pool(b -> {});
        assertThatIllegalArgumentException()
                .isThrownBy(() -> pool.listTasks(0))
                .withMessage("limit is 0, but must be from 1 to 10000");
        assertThatIllegalArgumentException().isThrownBy(() -> pool.listTasks(10_001));
        Gate gate = pools.occupy(pool, 1);
        assertThat(pool.cancelTask(1)).isFalse();
        assertThat(gate.interrupts()).isZero();
    }
}
