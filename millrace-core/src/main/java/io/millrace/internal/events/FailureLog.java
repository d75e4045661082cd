package io.millrace.internal.events;

import io.millrace.internal.support.LiveSettings;
import io.millrace.internal.support.Log;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Logs the first of many like failures in full, and counts the rest. Failures are alike if the same types of exception
 * were thrown from the same places, whatever the task's name or the message. Any thread may call any method.
 */
final class FailureLog {
    /** How long repeats are counted before the count is logged. */
    static final long COUNT_NANOS = TimeUnit.SECONDS.toNanos(10);

    /** After so long without a like failure, the next is logged in full again. */
    static final long FORGET_NANOS = TimeUnit.SECONDS.toNanos(60);

    /** Failures of further sorts are counted together. */
    static final int MAX_SORTS = 256;

    /** When no count can be deferred, as at exit, this many repeats get a line each; after that, each thousand does. */
    private static final int LAST_LINES = 100;

    private static final int LAST_BATCH = 1_000;
    private static final int MAX_CAUSES = 8;
    private static final int MAX_FRAMES = 32;
    private static final Sort OTHERS = new Sort("", 0);

    private final String poolName;
    private final BooleanSupplier countLater;
    private final LongSupplier clock;

    // Guarded by this object. In order of use, so the first is the one to forget.
    private final Map<Sort, Repeats> recent = new LinkedHashMap<>(16, 0.75f, true);
    private boolean counting;
    private long countDueAt;

    private record Sort(String description, long places) {}

    private record Count(Level level, long failures, String latest, boolean alike) {}

    private static final class Repeats {
        long seenAt;
        long unwritten;
        int lastLines;
        Level level = Level.ERROR;
        String latest = "";
    }

    /** {@code countLater} arranges for {@link #writeCounts} to be called when due, or returns false if it cannot. */
    FailureLog(String poolName, BooleanSupplier countLater) {
        this(poolName, countLater, System::nanoTime);
    }

    FailureLog(String poolName, BooleanSupplier countLater, LongSupplier clock) {
        this.poolName = poolName;
        this.countLater = countLater;
        this.clock = clock;
    }

    /** Makes a call into one of the user's listeners, and logs what it throws. */
    <T> void tell(String role, T argument, Consumer<? super T> call) {
        try {
            call.accept(argument);
        } catch (Throwable failure) {
            write(Level.WARNING, role, " threw", failure);
        }
    }

    /** The message is the subject and then the predicate. Only the predicate is compared to decide what is alike. */
    void write(Level level, String subject, String predicate, Throwable cause) {
        String message = subject + predicate;
        String summary = message + ": " + FailureCopy.summary(cause);
        Repeats repeats = countIfRepeat(sortOf(predicate, cause), level, summary);
        if (repeats == null) {
            Log.write(level, poolName, message, cause);
        } else if (!countLater.getAsBoolean()) {
            if (takeOwnLine(repeats)) {
                Log.write(level, poolName, summary, null);
            } else if (isBatchFull(repeats)) {
                writeCounts();
            }
        }
    }

    private synchronized @Nullable Repeats countIfRepeat(Sort sort, Level level, String summary) {
        long now = clock.getAsLong();
        forgetOld(now);
        Repeats repeats = recent.get(sort);
        if (repeats == null && recent.size() < MAX_SORTS) {
            recent.computeIfAbsent(sort, first -> new Repeats()).seenAt = now;
            return null;
        }
        if (repeats == null) {
            repeats = recent.computeIfAbsent(OTHERS, first -> new Repeats());
        }
        repeats.seenAt = now;
        repeats.unwritten++;
        repeats.level = level;
        repeats.latest = summary;
        if (!counting) {
            counting = true;
            countDueAt = now + COUNT_NANOS;
        }
        return repeats;
    }

    private void forgetOld(long now) {
        for (var oldest = recent.values().iterator(); oldest.hasNext(); oldest.remove()) {
            Repeats repeats = oldest.next();
            if (now - repeats.seenAt < FORGET_NANOS || repeats.unwritten > 0) {
                return;
            }
        }
    }

    /** Takes one failure back out of the count, unless that has been written meanwhile. */
    private synchronized boolean takeOwnLine(Repeats repeats) {
        if (repeats.lastLines == LAST_LINES || repeats.unwritten == 0) {
            return false;
        }
        repeats.lastLines++;
        repeats.unwritten--;
        return true;
    }

    private synchronized boolean isBatchFull(Repeats repeats) {
        return repeats.unwritten >= LAST_BATCH;
    }

    /** How long until {@link #writeCounts} is due; {@link LiveSettings#FOREVER} if there is nothing to write. */
    synchronized long nanosUntilCounts() {
        return counting ? countDueAt - clock.getAsLong() : LiveSettings.FOREVER;
    }

    void writeCounts() {
        for (Count count : takeCounts()) {
            String sort = count.alike() ? "like one logged before" : "of too many sorts to log each";
            String message = count.failures() + " more failure(s) " + sort + "; the latest: " + count.latest();
            Log.write(count.level(), poolName, message, null);
        }
    }

    private synchronized List<Count> takeCounts() {
        List<Count> counts = new ArrayList<>();
        for (Map.Entry<Sort, Repeats> entry : recent.entrySet()) {
            Repeats repeats = entry.getValue();
            if (repeats.unwritten > 0) {
                boolean alike = !entry.getKey().equals(OTHERS);
                counts.add(new Count(repeats.level, repeats.unwritten, repeats.latest, alike));
                repeats.unwritten = 0;
            }
        }
        counting = false;
        return counts;
    }

    private static Sort sortOf(String predicate, Throwable failure) {
        StringBuilder description = new StringBuilder(predicate);
        long places = 0;
        try {
            Throwable cause = failure;
            for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++, cause = cause.getCause()) {
                description.append(' ').append(FailureCopy.typeOf(cause));
                places = 31 * places + hashOfPlace(cause.getStackTrace());
            }
        } catch (RuntimeException brokenException) {
            // What is known so far will do.
        }
        return new Sort(description.toString(), places);
    }

    /** The pool's own frames are left out, since they differ with the way that a task came to its worker. */
    private static long hashOfPlace(StackTraceElement[] trace) {
        long hash = 0;
        for (int i = 0, used = 0; i < trace.length && used < MAX_FRAMES; i++) {
            if (!trace[i].getClassName().startsWith("io.millrace.internal.")) {
                hash = 1_000_003 * hash + trace[i].hashCode();
                used++;
            }
        }
        return hash;
    }
}
