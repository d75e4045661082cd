package io.millrace.internal.engine;

import io.millrace.internal.sizing.Usage;
import io.millrace.internal.sizing.Usage.Resource;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** Reads how much heap, direct memory and file descriptors the process uses. Only the supervisor calls it. */
final class Gauges {
    private static final String OPEN_FILES = "Max open files";

    /** Descriptors are counted by listing them, which is put off while this many are free for each worker. */
    private static final int AMPLE_DESCRIPTORS = 64;

    private static final long RECOUNT_NANOS = 1_000_000_000;
    private static final int TIME_TO_COUNTING = 20;

    /** Zero where the system does not say. */
    private final long descriptorLimit = readDescriptorLimit();

    private long descriptors;
    private int activeAtCount;
    private long countedAt = System.nanoTime() - RECOUNT_NANOS;
    private long countNanos;

    List<Usage> read(int active, int threads, long now) {
        List<Usage> usage = new ArrayList<>();
        Runtime runtime = Runtime.getRuntime();
        usage.add(new Usage(Resource.HEAP, runtime.totalMemory() - runtime.freeMemory(), runtime.maxMemory(), active));
        if (Management.AVAILABLE) {
            usage.add(new Usage(Resource.DIRECT_MEMORY, DirectMemory.used(), DirectMemory.LIMIT, threads));
        }
        if (descriptorLimit > 0) {
            countDescriptorsIfDue(active, now);
            usage.add(new Usage(
                    Resource.FILE_DESCRIPTORS,
                    descriptors,
                    descriptorLimit,
                    areAmple(active) ? active : activeAtCount));
        }
        return usage;
    }

    private boolean areAmple(int active) {
        return descriptorLimit - descriptors > (long) AMPLE_DESCRIPTORS * active;
    }

    private void countDescriptorsIfDue(int active, long now) {
        long interval = areAmple(active) ? RECOUNT_NANOS : Math.min(RECOUNT_NANOS, TIME_TO_COUNTING * countNanos);
        if (now - countedAt >= interval) {
            long began = System.nanoTime();
            String[] open = new File("/proc/self/fd").list();
            descriptors = open == null ? descriptorLimit : open.length; // The listing needs one itself.
            activeAtCount = active;
            countedAt = now;
            countNanos = System.nanoTime() - began;
        }
    }

    private static long readDescriptorLimit() {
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
