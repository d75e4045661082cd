package io.millrace.internal.worker;

import static io.millrace.stress.Model.expect;
import static io.millrace.stress.Model.explore;
import static io.millrace.stress.Model.race;
import static io.millrace.stress.Model.require;

import io.millrace.Resize;
import io.millrace.TaskPool;
import io.millrace.internal.events.PoolContext;
import io.millrace.internal.queue.WorkDeque;
import io.millrace.internal.support.RunState;
import io.millrace.stress.Model;
import io.millrace.stress.ModelChecked;
import java.lang.reflect.Proxy;
import org.junit.jupiter.api.Test;

/** One worker's outbox, with a deque of two. The scenario's threads play the owner, a thief and the supervisor. */
@ModelChecked
class OutboxModelTest {
    private static final class Owner {
        final Scheduler scheduler = Model.unobserved(() -> new Scheduler(
                new PoolContext(TaskPool.builder("model").threads(0, 2).toConfig(), uncalled(RunState.Progress.class)),
                uncalled(Wakeups.class),
                () -> uncalled(GroupedWork.class)));
        final Worker worker = Model.unobserved(() -> new Worker(scheduler, Resize.Reason.DEMAND));
        final WorkDeque deque = WorkDeque.create(2);
        final LevelQueue level = scheduler.queues.normal;
        final Outbox outbox = new Outbox(scheduler.queues.outboxes, level, worker.outbox.owner, deque);
        int taken;

        /** As {@code Admission} does. */
        void submit(int task) {
            if (!outbox.diverts(task, worker.picker) && deque.push(task)) {
                outbox.pushed();
            } else {
                level.force(outbox, task);
            }
        }

        void take(int tries) {
            for (int i = 0; i < tries; i++) {
                Object task = outbox.poll();
                if (task != null) {
                    expect("the next task", (Object) taken++, task);
                }
            }
        }
    }

    /** Stands for the layers above, which an outbox must not call. */
    private static <T> T uncalled(Class<T> type) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, args) -> {
            throw new AssertionError("Called " + method);
        }));
    }

    @Test
    void tasksLeaveOldestFirstAcrossTheDequeAndTheLane() {
        explore(150, () -> {
            Owner owner = new Owner();
            owner.submit(0);
            race(() -> owner.take(4), () -> {
                for (int task = 1; task < 6; task++) {
                    owner.submit(task);
                }
            });
            owner.take(6);
            expect("tasks taken", 6, owner.taken);
            require(owner.level.isEmpty(), "every place was given back");
        });
    }

    @Test
    void anOutboxThatIsAppendedToStaysListed() {
        assertStaysListed(false);
    }

    @Test
    void anOutboxThatIsPushedToStaysListed() {
        assertStaysListed(true);
    }

    private static void assertStaysListed(boolean pushed) {
        explore(100, () -> {
            Owner owner = new Owner();
            owner.submit(0);
            owner.take(1);
            Runnable add = pushed ? () -> owner.submit(1) : () -> owner.level.force(owner.outbox, 1);
            race(add, () -> owner.scheduler.queues.outboxes.prune(outbox -> true));
            expect("outboxes listed", 1, owner.scheduler.queues.outboxes.listed().length);
            expect("the task found", (Object) 1, owner.level.poll());
        });
    }
}
