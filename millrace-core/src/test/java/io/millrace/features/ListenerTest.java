package io.millrace.features;

import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Overflow;
import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskInfo;
import io.millrace.TaskListener;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.testing.Pools;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** {@link PoolBuilder#listener}. */
class ListenerTest {
    @RegisterExtension
    final Pools pools = new Pools();

    private final List<String> events = new CopyOnWriteArrayList<>();

    private final TaskListener recorder = new TaskListener() {
        @Override
        public void onStart(TaskInfo task) {
            events.add("start " + task.taskName() + " " + task.priority());
        }

        @Override
        public void onEnd(TaskInfo task, Throwable failure) {
            events.add("end " + task.taskName() + (failure == null ? "" : " " + failure.getMessage()));
        }

        @Override
        public void onRefused(TaskInfo task, TaskRejectedException.Reason reason) {
            events.add("refused " + task.taskName() + " " + reason);
        }
    };

    private static final class Chore implements Runnable {
        @Override
        public void run() {}
    }

    @Test
    void itSeesATaskStartAndEndBeforeItsFutureCompletes() {
        TaskPool pool = pools.create(b -> b.listener(recorder));
        result(pool.withName("load").withPriority(Priority.HIGH).submit(() -> events.add("run")));

        assertThat(events).containsExactly("start load HIGH", "run", "end load");
    }

    @Test
    void itSeesWhatATaskThrows() {
        Submitter view = pools.create(b -> b.threads(1).listener(recorder)).withName("t");
        view.execute(() -> {
            throw new IllegalStateException("one");
        });
        failure(view.submit(() -> {
            throw new IOException("two");
        }));

        assertThat(events).containsExactly("start t NORMAL", "end t one", "start t NORMAL", "end t two");
        pools.takeFailure();
    }

    @Test
    void itSeesKeyedTasksTimersAndBatchesUnderTheirClassesNames() {
        TaskPool pool = pools.create(b -> b.listener(recorder).propagate(new ThreadLocal<>()));
        pool.withKey("k").execute(new Chore());
        pool.executeAll(List.of(new Chore()));
        pool.unowned().submit(new Chore());
        result(pool.schedule(new Chore(), Duration.ofMillis(1)));

        Pools.awaitIdle(pool);
        assertThat(events).hasSize(8).allMatch(event -> event.contains("Chore"));
    }

    @Test
    void startAndEndComeOnTheTasksThreadWithOneObject() {
        Map<Thread, TaskInfo> current = new ConcurrentHashMap<>();
        TaskPool pool = pools.create(b -> b.listener(new TaskListener() {
            @Override
            public void onStart(TaskInfo task) {
                current.put(Thread.currentThread(), task);
            }

            @Override
            public void onEnd(TaskInfo task, Throwable failure) {
                assertThat(current.get(Thread.currentThread())).isSameAs(task);
                events.add("end");
            }
        }));

        assertThat(result(pool.submit(() -> current.get(Thread.currentThread()).poolName())))
                .isEqualTo(pool.config().name());
        assertThat(events).containsExactly("end");
    }

    @Test
    void itSeesEachRefusalWithItsReason() {
        TaskPool pool =
                pools.create(b -> b.queueCapacity(0).whenFull(Overflow.reject()).listener(recorder));
        Submitter view = pool.withName("t");
        pool.pause();
        assertThat(view.tryExecute(() -> {})).isFalse();
        assertThatThrownBy(() -> view.withKey("k").submit(() -> {})).isInstanceOf(TaskRejectedException.class);
        pool.shutdown();
        assertThatThrownBy(() -> view.schedule(() -> {}, Duration.ZERO)).isInstanceOf(TaskRejectedException.class);

        assertThat(events).containsExactly("refused t QUEUE_FULL", "refused t QUEUE_FULL", "refused t SHUT_DOWN");
    }

    @Test
    void aTaskThatNeverStartsIsNotSeen() {
        TaskPool pool = pools.create(b -> b.listener(recorder));
        pool.pause();
        pool.submit(() -> {}).cancel(false);
        failure(pool.withQueueTimeout(Duration.ofMillis(1)).submit(() -> {}));
        pool.close();

        assertThat(events).isEmpty();
    }

    @Test
    void aListenerThatThrowsIsLoggedAndChangesNothing() {
        RuntimeException thrown = new IllegalStateException();
        TaskListener broken = new TaskListener() {
            @Override
            public void onStart(TaskInfo task) {
                throw thrown;
            }

            @Override
            public void onEnd(TaskInfo task, Throwable failure) {
                throw thrown;
            }

            @Override
            public void onRefused(TaskInfo task, TaskRejectedException.Reason reason) {
                throw thrown;
            }
        };
        TaskPool pool = pools.create(b -> b.listener(broken).listener(recorder));

        assertThat(result(pool.submit(() -> "ran"))).isEqualTo("ran");
        pool.shutdown();
        assertThatThrownBy(() -> pool.execute(() -> {})).isInstanceOf(TaskRejectedException.class);
        assertThat(events).hasSize(3);
        assertThat(pools.logs()).anyMatch(log -> thrown.equals(log.getThrown()));
    }
}
