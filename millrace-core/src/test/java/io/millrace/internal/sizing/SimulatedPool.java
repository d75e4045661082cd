package io.millrace.internal.sizing;

import io.millrace.testing.BackEnd;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/**
 * A pool under {@link AdaptiveSizing} whose tasks each make one call to a {@link BackEnd}, on the back end's clock. Its
 * workers take time to start. It is sampled as often as a real pool while its size changes, and otherwise as seldom as one ever is.
 */
final class SimulatedPool {
    static final int MAX = 256;
    static final long MILLI = 1_000_000;
    private static final long NANOS_A_START = 100_000;

    /** How the workers that wait for a connection look from outside. */
    enum Look {
        /** All wait for one object, or in a method that is known to lend. */
        LINE,
        /** Each is parked on an object of its own. */
        ALONE,
        /** Like those that have a connection: the line is on the server's side. */
        HIDDEN,
        /** All are parked, whether they have a connection or not, as the clients of an asynchronous driver are. */
        ASYNCHRONOUS
    }

    private static final class Task {
        long startedAt;
    }

    private final BackEnd backEnd;
    private final Look look;
    private final int cores;
    private final AdaptiveSizing sizing;

    /** Oldest first. */
    private final List<Task> running = new ArrayList<>();

    private final ArrayDeque<Task> preparing = new ArrayDeque<>();
    private long longestEnded;
    private long lineMovedAt;
    private long quietNanos;
    private long lastArrivalAt;

    /** Tasks a second; while this is zero, the backlog never ends. */
    double arrivalRate;

    /** How long a task blocks elsewhere before it calls. */
    long preparationNanos;

    /** One task in this many goes on to call. The others end after their preparation. */
    int oneCallIn = 1;

    long heapLimit = Long.MAX_VALUE / 2;

    /** What the rest of the program keeps in the heap. */
    long heapKept;

    /** What each task leaves behind, until the heap is four fifths full and is collected. */
    long garbageATask;

    /** What a task takes when its preparation is over, and holds until it ends. */
    long bytesAfterPreparation;

    private long prepared;
    private long garbage;
    private double queued;
    int target;
    int peak;
    long peakHeap;
    long succeeded;
    long timedOut;

    SimulatedPool(BackEnd backEnd, Look look, int cores) {
        this.backEnd = backEnd;
        this.look = look;
        this.cores = cores;
        this.sizing = new AdaptiveSizing(cores);
        target = cores;
    }

    long queued() {
        return arrivalRate == 0 ? 10_000 : (long) queued;
    }

    /** Adds to the backlog of a pool whose tasks arrive at a rate. */
    void submit(int tasks) {
        queued += tasks;
    }

    /** Runs for a while, and gives the tasks a second that succeeded. */
    double run(double millis) {
        long end = backEnd.now() + (long) (millis * MILLI);
        long before = succeeded;
        while (backEnd.now() < end) {
            long tick = Math.max(Math.max(MILLI, 40_000L * running.size()), quietNanos > 50 * MILLI ? 16 * MILLI : 0);
            backEnd.advanceTo(backEnd.now() + tick);
            while (!preparing.isEmpty() && backEnd.now() - preparing.peek().startedAt >= preparationNanos) {
                Task task = preparing.remove();
                if (prepared++ % oneCallIn == 0) {
                    call(task);
                } else {
                    end(task, false);
                }
            }
            queued += arrivalRate * (backEnd.now() - lastArrivalAt) / 1e9;
            lastArrivalAt = backEnd.now();
            for (long starts = tick / NANOS_A_START; starts > 0 && startTask(); starts--) {
                peak = Math.max(peak, running.size());
            }
            int next = Math.max(cores, Math.min(MAX, sizing.decide(sample()).target()));
            quietNanos = next == target && running.size() >= target && preparing.isEmpty() ? quietNanos + tick : 0;
            target = next;
        }
        return (succeeded - before) * 1_000 / millis;
    }

    private boolean startTask() {
        if (running.size() >= target || queued() == 0) {
            return false;
        }
        queued = Math.max(0, queued - 1);
        Task task = new Task();
        task.startedAt = backEnd.now();
        running.add(task);
        if (preparationNanos > 0) {
            preparing.add(task);
        } else {
            call(task);
        }
        return true;
    }

    private void call(Task task) {
        if (backEnd.waiting() == 0) {
            lineMovedAt = backEnd.now();
        }
        backEnd.call((failed, hadToWait) -> {
            lineMovedAt = hadToWait ? backEnd.now() : lineMovedAt;
            end(task, failed);
        });
    }

    private void end(Task task, boolean failed) {
        running.remove(task);
        succeeded += failed ? 0 : 1;
        timedOut += failed ? 1 : 0;
        garbage += garbageATask;
        longestEnded = Math.max(longestEnded, backEnd.now() - task.startedAt + 1);
        startTask();
    }

    private LoadSample sample() {
        long now = backEnd.now();
        int active = running.size();
        int waiting = backEnd.waiting();
        List<Line> lines = look == Look.LINE && waiting > 0
                ? List.of(new Line(Line.Kind.LOAN, waiting, backEnd.longestWait(), now - lineMovedAt))
                : List.of();
        int alone = look == Look.ASYNCHRONOUS ? active : look == Look.ALONE ? waiting : 0;
        long medianAge = active == 0 ? 0 : now - running.get((active - 1) / 2).startedAt;
        Waits waits = new Waits(lines, 0, alone, medianAge, longestEnded, 0, 0, 0);
        longestEnded = 0;
        long live = heapKept + backEnd.bytesHeld() + bytesAfterPreparation * (active - preparing.size());
        peakHeap = Math.max(peakHeap, live);
        garbage = live + garbage > heapLimit / 5 * 4 ? 0 : garbage;
        var heap = new Usage(Usage.Resource.HEAP, live + garbage, heapLimit, active);
        return new LoadSample(
                now,
                cores,
                MAX,
                target,
                active,
                active,
                0,
                0,
                queued(),
                0,
                succeeded + timedOut,
                0,
                waits,
                List.of(heap));
    }
}
