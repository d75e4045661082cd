package io.millrace.monitor;

import io.millrace.TaskInfo;
import io.millrace.TaskTiming;
import io.millrace.monitor.TraceData.Kind;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The latest tasks of one pool, in a ring that any number of readers follow with their own cursors. Thread-safe. */
final class Trace {
    static final int CAPACITY = 32_768;

    /** Reading a thread's clocks takes system calls, so only about this many tasks a second have them read. */
    private static final int METERED_A_SECOND = 500;

    private static final int REFUSALS_A_SECOND = 8_192;
    private static final int UNKNOWN = -1;

    private record Entry(
            Kind kind,
            int tenant,
            int weight,
            long submitted,
            long waiting,
            long running,
            long computing,
            long blocked) {}

    /** A task that a thread is in. One that joins may run others inside itself. */
    private static final class Frame {
        final @Nullable ThreadTimes atStart;
        long cpuOfOthers;

        Frame(@Nullable ThreadTimes atStart) {
            this.atStart = atStart;
        }
    }

    /** Picks events at random, with a chance that keeps the picks to a rate. */
    private static final class Thinning {
        private final int perSecond;
        private long since;
        private int picked;
        private volatile int oneIn = 1;

        Thinning(int perSecond, long now) {
            this.perSecond = perSecond;
            since = now;
        }

        /** Returns how many events this one stands for, or 0 if it is passed over. */
        int draw(LongSupplier clock) {
            int weight = oneIn;
            if (ThreadLocalRandom.current().nextInt(weight) != 0) {
                return 0;
            }
            count(clock.getAsLong());
            return weight;
        }

        private synchronized void count(long now) {
            double seconds = Math.max(1, now - since) / 1e9;
            if (++picked >= perSecond / 2 || seconds >= 1) {
                oneIn = (int) Math.min(1 << 20, Math.ceil((double) picked * oneIn / seconds / perSecond));
                picked = 0;
                since = now;
            }
        }
    }

    private final LongSupplier clock;
    private final Thinning metering;
    private final Thinning refusals;

    @SuppressWarnings("ThreadLocalUsage") // A later trace must not find the frames of this one.
    private final ThreadLocal<Deque<Frame>> frames = ThreadLocal.withInitial(ArrayDeque::new);

    private final Entry[] ring = new Entry[CAPACITY];
    private long written;

    Trace(LongSupplier clock) {
        this.clock = clock;
        metering = new Thinning(METERED_A_SECOND, clock.getAsLong());
        refusals = new Thinning(REFUSALS_A_SECOND, clock.getAsLong());
    }

    void started() {
        Deque<Frame> stack = frames.get();
        Frame outer = stack.peek();
        boolean metered = (outer != null && outer.atStart != null) || metering.draw(clock) > 0;
        stack.push(new Frame(metered ? ThreadTimes.now() : null));
    }

    void ended(TaskTiming timing) {
        long submitted = clock.getAsLong() - timing.runNanos() - timing.waitNanos();
        long computing = UNKNOWN;
        long blocked = UNKNOWN;
        Deque<Frame> stack = frames.get();
        Frame frame = stack.poll(); // None, if the task began before the trace did.
        ThreadTimes atEnd = frame == null || frame.atStart == null ? null : ThreadTimes.now();
        if (frame != null && frame.atStart != null && atEnd != null) {
            long cpu = Math.min(timing.runNanos(), atEnd.cpu() - frame.atStart.cpu());
            computing = Math.max(0, cpu - frame.cpuOfOthers);
            blocked = Math.max(0, timing.runNanos() - computing - Math.max(0, atEnd.ready() - frame.atStart.ready()));
            if (!stack.isEmpty()) {
                stack.element().cpuOfOthers += cpu;
            }
        }
        add(new Entry(
                kindOf(timing),
                tenantOf(timing),
                timing.weight(),
                submitted,
                timing.waitNanos(),
                timing.runNanos(),
                computing,
                blocked));
    }

    void refused(TaskInfo task) {
        int weight = refusals.draw(clock);
        if (weight > 0) {
            add(new Entry(kindOf(task), tenantOf(task), weight, clock.getAsLong(), 0, UNKNOWN, UNKNOWN, UNKNOWN));
        }
    }

    private static Kind kindOf(TaskInfo task) {
        return new Kind(
                Latencies.shortened(task.taskName()),
                task.priority().name(),
                task.groupName().orElse(""));
    }

    /** Zero stands for none, and is also the hash code of a tenant numbered 0. */
    private static int tenantOf(TaskInfo task) {
        int hash = task.tenantHash().orElse(0);
        return hash == 0 && task.tenantHash().isPresent() ? Integer.MIN_VALUE : hash;
    }

    private synchronized void add(Entry entry) {
        ring[(int) (written++ % CAPACITY)] = entry;
    }

    TraceData read(long cursor) {
        List<Entry> entries = new ArrayList<>();
        long next;
        long missed;
        synchronized (this) {
            if (cursor > written) {
                throw new IllegalArgumentException("cursor is " + cursor + ", but must be -1 or one that was given out"
                        + " in the last " + Tracer.LEASE_NANOS / 1_000_000_000 + " s");
            }
            long wanted = cursor < 0 ? written : cursor;
            long first = Math.max(wanted, written - CAPACITY);
            for (long index = first; index < written; index++) {
                entries.add(ring[(int) (index % CAPACITY)]);
            }
            next = written;
            missed = first - wanted;
        }
        Map<Kind, Integer> kinds = new LinkedHashMap<>();
        entries.forEach(entry -> kinds.putIfAbsent(entry.kind, kinds.size()));
        return new TraceData(
                next,
                missed,
                clock.getAsLong(),
                List.copyOf(kinds.keySet()),
                entries.stream().map(Entry::kind).mapToInt(kinds::get).toArray(),
                entries.stream().mapToInt(Entry::tenant).toArray(),
                entries.stream().mapToInt(Entry::weight).toArray(),
                entries.stream().mapToLong(Entry::submitted).toArray(),
                entries.stream().mapToLong(Entry::waiting).toArray(),
                entries.stream().mapToLong(Entry::running).toArray(),
                entries.stream().mapToLong(Entry::computing).toArray(),
                entries.stream().mapToLong(Entry::blocked).toArray());
    }
}
