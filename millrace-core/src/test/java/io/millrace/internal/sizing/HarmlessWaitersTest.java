package io.millrace.internal.sizing;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.internal.sizing.Line.Kind;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tasks that stand in lines, and tasks that need none, on a simulated clock with a sample each millisecond. */
class HarmlessWaitersTest {
    private static final int CORES = 2;
    private static final int MAX = 256;
    private static final long MILLI = 1_000_000;

    private static final class Thing {
        final Kind kind;
        final int permits;
        final int holdMillis;
        final ArrayDeque<Task> holders = new ArrayDeque<>();
        final ArrayDeque<Task> line = new ArrayDeque<>();
        boolean servesAllAtOnce;
        long movedAt;

        Thing(Kind kind, int permits, int holdMillis) {
            this.kind = kind;
            this.permits = permits;
            this.holdMillis = holdMillis;
        }
    }

    private static final class Task {
        final @Nullable Thing needs;
        final long queuedAt;
        long startedAt;
        long heldFrom;

        Task(@Nullable Thing needs, long queuedAt) {
            this.needs = needs;
            this.queuedAt = queuedAt;
        }
    }

    private final AdaptiveSizing sizing = new AdaptiveSizing(CORES);
    private final ArrayDeque<Task> queue = new ArrayDeque<>();
    private final List<Task> running = new ArrayList<>();
    private final List<Thing> things = new ArrayList<>();
    private long now = 100_000;
    private long heapMegabytes = 8_192;
    private int target = CORES;
    private int peak;
    private long arrived;
    private long finished;
    private long longestEnded;
    private int served;
    private int seenInTurn;
    private int passed;
    private long longestQuickWait;

    private Thing thing(Kind kind, int permits, int holdMillis) {
        things.add(new Thing(kind, permits, holdMillis));
        return things.get(things.size() - 1);
    }

    private void submit(int count, @Nullable Thing needs) {
        for (int i = 0; i < count; i++) {
            queue.add(new Task(needs, now));
            arrived++;
        }
    }

    private void run(int millis) {
        for (int i = 0; i < millis; i++) {
            now++;
            things.forEach(this::serve);
            while (running.size() < target && !queue.isEmpty()) {
                start(queue.remove());
            }
            target = Math.max(CORES, Math.min(MAX, sizing.decide(sample()).target()));
        }
    }

    private void start(Task task) {
        task.startedAt = now;
        task.heldFrom = now;
        running.add(task);
        peak = Math.max(peak, running.size());
        Thing thing = task.needs;
        if (thing == null) {
            longestQuickWait = Math.max(longestQuickWait, now - task.queuedAt);
            passed++;
            end(task);
        } else {
            (thing.holders.size() < thing.permits ? thing.holders : thing.line).add(task);
        }
    }

    private void serve(Thing thing) {
        while (!thing.holders.isEmpty() && now - thing.holders.element().heldFrom >= thing.holdMillis) {
            Task done = thing.holders.remove();
            thing.movedAt = now;
            served += done.heldFrom > done.startedAt ? 1 : 0;
            seenInTurn += done.heldFrom > done.startedAt ? 1 : 0;
            end(done);
            while (thing.servesAllAtOnce && !thing.line.isEmpty()) {
                served++;
                end(thing.line.remove());
            }
            if (!thing.line.isEmpty()) {
                thing.line.element().heldFrom = now;
                thing.holders.add(thing.line.remove());
            }
        }
    }

    private void end(Task task) {
        running.remove(task);
        finished++;
        longestEnded = Math.max(longestEnded, (now - task.startedAt) * MILLI + 1);
    }

    private long oldest(Collection<Task> tasks) {
        return now - tasks.iterator().next().startedAt;
    }

    private LoadSample sample() {
        List<Line> lines = things.stream()
                .filter(thing -> !thing.line.isEmpty())
                .map(thing -> new Line(
                        thing.kind,
                        thing.line.size(),
                        oldest(thing.line) * MILLI,
                        Math.min(oldest(thing.line), now - thing.movedAt) * MILLI))
                .toList();
        int active = running.size();
        long medianAge = active == 0 ? 0 : oldest(running.subList((active - 1) / 2, active)) * MILLI;
        var waits = new Waits(lines, 0, 0, medianAge, longestEnded, served, seenInTurn, passed);
        longestEnded = 0;
        served = 0;
        seenInTurn = 0;
        passed = 0;
        var heap = new Usage(Usage.Resource.HEAP, 1, heapMegabytes << 20, active);
        return new LoadSample(
                now * MILLI,
                CORES,
                MAX,
                target,
                active,
                active,
                0,
                0,
                queue.size(),
                arrived,
                finished,
                0,
                waits,
                List.of(heap));
    }

    private void sendQuickTasks(int count) {
        for (int i = 0; i < count; i++) {
            submit(1, null);
            run(20);
        }
    }

    private void assertQuickTasksGetPast() {
        sendQuickTasks(10);
        assertThat(queue).isEmpty();
        longestQuickWait = 0;
        sendQuickTasks(40);
        assertThat(longestQuickWait).isLessThanOrEqualTo(2);
    }

    @ParameterizedTest
    @EnumSource(names = {"LOCK", "SEMAPHORE", "SIGNAL"})
    void tasksThatArriveBehindALineWithNoTimeLimitGetPast(Kind kind) {
        submit(200, thing(kind, 4, 30));
        assertQuickTasksGetPast();
    }

    @Test
    void alsoBehindAStampedeOnASmallHeap() {
        heapMegabytes = 128;
        submit(100, thing(Kind.LOCK, 1, 2_000));
        assertQuickTasksGetPast();
    }

    @Test
    void alsoWhereBothKindsKeepArriving() {
        Thing bulkhead = thing(Kind.SEMAPHORE, 4, 20);
        for (int i = 0; i < 150; i++) {
            longestQuickWait = i == 20 ? 0 : longestQuickWait;
            submit(3, bulkhead);
            submit(1, null);
            run(10);
        }
        assertThat(longestQuickWait).isLessThanOrEqualTo(2);
    }

    @Test
    void aLineThatEveryArrivalJoinsIsShortAgain() {
        Thing bulkhead = thing(Kind.SEMAPHORE, 4, 20);
        for (int i = 0; i < 300; i++) {
            submit(3, bulkhead);
            run(10);
        }
        assertThat(peak).isLessThan(32);
        assertThat(running).hasSizeLessThanOrEqualTo(6);
    }

    @Test
    void andStaysShortThroughAPauseOfTheJvm() {
        Thing bulkhead = thing(Kind.SEMAPHORE, 4, 20);
        for (int i = 0; i < 150; i++) {
            now += i == 100 ? 1_500 : 0;
            submit(3, bulkhead);
            run(10);
        }
        assertThat(peak).isLessThan(32);
    }

    @ParameterizedTest
    @EnumSource(names = {"LOAN", "TIMED"})
    void aLineWithATimeLimitStaysShortWhateverArrives(Kind kind) {
        submit(200, thing(kind, 4, 30));
        sendQuickTasks(50);
        assertThat(peak).isLessThanOrEqualTo(8);
    }

    @Test
    void soDoesOneWhoseBacklogIsBeyondReach() {
        submit(1_000, thing(Kind.SEMAPHORE, 4, 30));
        sendQuickTasks(50);
        assertThat(peak).isLessThanOrEqualTo(8);
    }

    @Test
    void andOneAtASingleLock() {
        submit(200, thing(Kind.LOCK, 1, 10));
        run(2_100);
        assertThat(finished).isEqualTo(200);
        assertThat(peak).isLessThanOrEqualTo(20);
    }

    /** With a thread for every task it would take 0.8 s, and one lock after another 32 s. */
    @ParameterizedTest
    @ValueSource(ints = {2, 4, 5})
    void tasksThatComeLockByLockUseAllTheLocks(int tasksALock) {
        for (int i = 0; i < 40; i++) {
            submit(tasksALock, thing(Kind.LOCK, 1, 800 / tasksALock));
        }
        run(1_300);
        assertThat(finished).isEqualTo(arrived);
    }

    @Test
    void aGroupCommitGathersLargeGroups() {
        Thing log = thing(Kind.LOCK, 1, 10);
        log.servesAllAtOnce = true;
        submit(2_000, log);
        run(200);
        assertThat(finished).isEqualTo(2_000);
    }

    @Test
    void consumersDoNotKeepTheirProducersOut() {
        heapMegabytes = 128;
        submit(100, thing(Kind.CONSUMERS, 0, 0));
        submit(1, null);
        run(20);
        assertThat(finished).isOne();
    }

    @Test
    void aFreezeUnderSteadyTrafficPutsTwoInLine() {
        Thing connections = thing(Kind.TIMED, 10, 3_000);
        for (int i = 0; i < 40; i++) {
            submit(1, connections);
            run(10);
        }
        assertThat(connections.line).hasSize(2);
    }
}
