package io.millrace.internal.pool;

import static io.millrace.stress.Model.expect;
import static io.millrace.stress.Model.explore;
import static io.millrace.stress.Model.race;

import io.millrace.Overflow;
import io.millrace.PoolBuilder;
import io.millrace.TaskFuture;
import io.millrace.internal.pool.ModelPool.Probe;
import io.millrace.internal.support.WaitLine;
import io.millrace.stress.ModelChecked;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Waits for room. Nobody polls and no wait has a time limit, so a lost wake-up shows as a hang. */
@ModelChecked
class RoomModelTest {
    private static void onePlace(PoolBuilder builder) {
        builder.threads(1).queueCapacity(1).whenFull(Overflow.block());
    }

    @Test
    void aLineLetsEveryWaiterHaveItsPlace() {
        explore(200, () -> {
            WaitLine line = new WaitLine();
            AtomicInteger places = new AtomicInteger();
            Runnable waiter = () -> take(line, places);
            Runnable consumer = () -> {
                for (int i = 0; i < 2; i++) {
                    places.incrementAndGet();
                    line.wakeFirst();
                }
            };
            race(consumer, waiter, waiter);
            expect("places left", 0, places.get());
            expect("line is empty", true, line.isEmpty());
        });
    }

    private static void take(WaitLine line, AtomicInteger places) {
        AtomicBoolean woken = new AtomicBoolean();
        WaitLine.Place place = line.join(() -> woken.set(true));
        place.askToBeWoken();
        while (places.getAndUpdate(free -> Math.max(0, free - 1)) == 0) {
            while (!woken.getAndSet(false)) {
                LockSupport.park(); // Lincheck lets every park return.
            }
            place.askToBeWoken();
        }
        place.leave();
    }

    @Test
    void submittersAreWokenAsTheQueueEmpties() {
        explore(60, () -> {
            ModelPool model = new ModelPool(RoomModelTest::onePlace);
            Runnable submit = () -> model.pool.execute(() -> {});
            model.pool.pause();
            submit.run();
            race(model.pool::resume, submit, submit);
            expect("tasks run", 3, model.finish().completed());
        });
    }

    @Test
    void aCancellationWakesASubmitter() {
        explore(60, () -> {
            ModelPool model = new ModelPool(RoomModelTest::onePlace);
            model.pool.pause();
            TaskFuture<?> queued = model.pool.submit(() -> {});
            race(() -> model.pool.execute(() -> {}), () -> queued.cancel(false));
            expect("tasks run", 1, model.finish().completed());
        });
    }

    /** The clock stands still here, so the two waits begin at the same instant. */
    @Test
    @Timeout(300)
    void twoWorkersThatWaitForEachOthersRoomGoOn() {
        explore(50, () -> {
            ModelPool first = new ModelPool(RoomModelTest::onePlace);
            ModelPool second = new ModelPool(RoomModelTest::onePlace);
            Probe firstSent = new Probe();
            Probe secondSent = new Probe();
            first.pool.pause();
            first.pool.execute(() -> feed(second, firstSent));
            second.pool.execute(() -> feed(first, secondSent));
            first.pool.resume();
            firstSent.await();
            secondSent.await();
            expect("tasks run", 6, first.finish().completed() + second.finish().completed());
        });
    }

    private static void feed(ModelPool other, Probe sent) {
        other.pool.execute(() -> {});
        other.pool.execute(() -> {});
        sent.run();
    }
}
