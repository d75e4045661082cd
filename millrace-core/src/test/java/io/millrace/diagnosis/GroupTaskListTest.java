package io.millrace.diagnosis;

import static io.millrace.ListedTask.State.RUNNING;
import static io.millrace.ListedTask.State.SCHEDULED;
import static io.millrace.ListedTask.State.WAITING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.millrace.ListedTask;
import io.millrace.Retry;
import io.millrace.Submitter;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Listing and cancelling the tasks of groups and tenants, on workers and on virtual threads. */
class GroupTaskListTest extends DiagnosisTestBase {
    private final TaskPool pool = pool(b -> {});

    private TaskGroup group(boolean virtual, int limit) {
        assumeTrue(!virtual || Runtime.version().feature() >= 21);
        return pool.group("db", g -> (virtual ? g.virtualThreads() : g).limit(limit));
    }

    private List<ListedTask> listed(ListedTask.State state) {
        return pool.listTasks(100).stream()
                .filter(task -> task.state() == state)
                .toList();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyTaskIsListedWithItsGroupAndCanBeCancelled(boolean virtual) {
        TaskGroup db = group(virtual, 1);
        Gate gate = pools.gate();
        Future<?> running = db.withName("running").withKey(1).submit(gate);
        gate.awaitArrivals(1);
        List<Future<?>> futures = List.of(
                running,
                db.withName("behind its key").withKey(1).submit(() -> {}),
                db.withName("queued").submit(() -> {}),
                db.withName("a tenant's").withTenant("acme").submit(() -> {}),
                db.withName("timer").schedule(() -> {}, Duration.ofHours(1)));
        db.pause();

        List<ListedTask> tasks = pool.listTasks(10);
        assertThat(tasks)
                .extracting(ListedTask::taskName, ListedTask::state)
                .containsExactlyInAnyOrder(
                        tuple("running", RUNNING),
                        tuple("behind its key", WAITING),
                        tuple("queued", WAITING),
                        tuple("a tenant's", WAITING),
                        tuple("timer", SCHEDULED));
        assertThat(tasks).extracting(ListedTask::groupName).containsOnly(Optional.of("db"));
        assertThat(tasks).allMatch(task -> pool.cancelTask(task.id()));
        assertThat(futures).allMatch(Future::isCancelled);
        Pools.awaitIdle(pool);
        assertThat(gate.interrupts()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRunningTaskWithoutAFutureIsInterruptedAndTheGroupsNextIsNot(boolean virtual) {
        TaskGroup db = group(virtual, 1);
        Gate hung = pools.occupy(db, 1);
        Gate next = pools.gate();
        db.execute(next);
        ListedTask task = listed(RUNNING).get(0);
        assertThat(task.taskName()).isEqualTo(Gate.class.getName() + ".run");
        assertThat(task.groupName()).contains("db");
        assertThat(pool.cancelTask(task.id())).isTrue();
        next.awaitArrivals(1);
        Waits.until("its id is spent", () -> !pool.cancelTask(task.id()));
        assertThat(hung.interrupts()).isEqualTo(1);
        Waits.stays(() -> assertThat(next.interrupts()).isZero());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRunningTaskWhoseFutureHasEndedIsStillInterrupted(boolean virtual) {
        Gate gate = pools.gate();
        Future<?> hung = group(virtual, 1).submit(gate);
        gate.awaitArrivals(1);
        hung.cancel(false);
        assertThat(pool.cancelTask(listed(RUNNING).get(0).id())).isTrue();
        Pools.awaitIdle(pool);
        assertThat(gate.interrupts()).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void anIdCancelsOneOfSeveralSubmissionsOfTheSameTask(boolean virtual, boolean withTenant) {
        TaskGroup db = group(virtual, 1);
        Submitter to = withTenant ? db.withTenant("acme") : db;
        AtomicInteger runs = new AtomicInteger();
        Runnable task = runs::incrementAndGet;
        db.pause();
        for (int i = 0; i < 3; i++) {
            to.execute(task);
        }
        List<ListedTask> waiting = listed(WAITING);
        assertThat(waiting).hasSize(3).allMatch(each -> each.groupName().equals(Optional.of("db")));
        assertThat(pool.cancelTask(waiting.get(0).id())).isTrue();
        assertThat(pool.cancelTask(waiting.get(0).id())).isFalse();
        db.resume();
        Pools.awaitIdle(pool);
        assertThat(runs).hasValue(2);
        assertThat(db.stats().cancelled()).isEqualTo(1);
        assertThat(db.stats().accepted()).isEqualTo(3);
    }

    @Test
    void theTaskOfAPlainFutureIsNotCancelledSinceThatWouldStayOpen() {
        TaskGroup db = group(false, 1);
        db.pause();
        CompletableFuture<Void> plain = CompletableFuture.runAsync(() -> {}, db.withTenant("acme"));
        ListedTask task = listed(WAITING).get(0);
        assertThat(task.cancellable()).isFalse();
        assertThat(pool.cancelTask(task.id())).isFalse();
        db.resume();
        assertThat(plain).succeedsWithin(Waits.PATIENCE);
    }

    @Test
    void aTenantsTaskInNoGroupIsListedWithNone() {
        Gate gate = pools.occupy(pool.withTenant("acme"), 1);
        ListedTask task = listed(RUNNING).get(0);
        assertThat(task.groupName()).isEmpty();
        assertThat(pool.cancelTask(task.id())).isTrue();
        Pools.awaitIdle(pool);
        assertThat(gate.interrupts()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRetryThatWaitsIsListedWithItsGroup(boolean virtual) {
        Future<?> retried = group(virtual, 1)
                .withName("charge")
                .withRetry(Retry.upTo(3).backoff(Duration.ofHours(1), Duration.ofHours(1)))
                .submit(() -> {
                    throw new IllegalStateException("declined");
                });
        Waits.until("the back-off", () -> !listed(SCHEDULED).isEmpty());
        ListedTask task = listed(SCHEDULED).get(0);
        assertThat(task.taskName()).isEqualTo("charge");
        assertThat(task.groupName()).contains("db");
        assertThat(pool.cancelTask(task.id())).isTrue();
        assertThat(retried).isCancelled();
    }

    @Test
    void ofManyVirtualTasksTheOldestAreListed() {
        TaskGroup db = group(true, 2_000);
        pools.occupy(db.withName("old"), 2);
        pools.occupy(db.withName("young"), 1_000);
        assertThat(pool.listTasks(2)).extracting(ListedTask::taskName).containsExactly("old", "old");
        assertThat(pool.listTasks(2_000)).hasSize(1_002);
    }
}
