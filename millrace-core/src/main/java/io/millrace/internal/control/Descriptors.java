package io.millrace.internal.control;

import io.millrace.internal.sizing.Usage;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/** The file descriptors of the process, on Linux. They are counted by listing them, so all pools share a count. */
final class Descriptors {
    private static final String OPEN_FILES = "Max open files";

    /** While this many are free for each worker, an old count will do. */
    private static final int AMPLE = 64;

    private static final long RECOUNT_NANOS = 1_000_000_000;
    private static final int TIME_TO_COUNTING = 20;

    /** Zero where the system does not say. */
    private static final long LIMIT = readLimit();

    private record Count(long open, long takenAt, long tookNanos) {
        boolean isStale(boolean ample, long now) {
            return now - takenAt >= RECOUNT_NANOS || (!ample && now - takenAt >= TIME_TO_COUNTING * tookNanos);
        }
    }

    private static volatile @Nullable Count latest;

    private long usedCountTakenAt;
    private int activeAtCount;

    /** Null where nothing is known. */
    @Nullable
    Usage read(int active, long now) {
        if (LIMIT == 0) {
            return null;
        }
        Count count = latest;
        boolean ample = count != null && LIMIT - count.open() > (long) AMPLE * active;
        if (count == null || count.isStale(ample, now)) {
            count = count(now);
            latest = count;
        }
        if (ample || count.takenAt() != usedCountTakenAt) {
            usedCountTakenAt = count.takenAt();
            activeAtCount = active;
        }
        return new Usage(Usage.Resource.FILE_DESCRIPTORS, count.open(), LIMIT, activeAtCount);
    }

    private static Count count(long now) {
        long began = System.nanoTime();
        String[] open = new File("/proc/self/fd").list(); // Null if there is not even one left for this.
        return new Count(open == null ? LIMIT : open.length, now, System.nanoTime() - began);
    }

    private static long readLimit() {
        try (InputStream in = new FileInputStream("/proc/self/limits")) {
            String limits = new String(in.readAllBytes(), StandardCharsets.US_ASCII);
            int at = limits.indexOf(OPEN_FILES);
            String soft = limits.substring(at + OPEN_FILES.length()).stripLeading();
            return at < 0 ? 0 : Long.parseLong(soft.substring(0, soft.indexOf(' ')));
        } catch (IOException | RuntimeException notLinuxOrUnlimited) {
            return 0;
        }
    }
}
