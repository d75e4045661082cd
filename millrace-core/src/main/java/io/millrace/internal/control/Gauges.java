package io.millrace.internal.control;

import io.millrace.internal.sizing.Usage;
import io.millrace.internal.sizing.Usage.Resource;
import io.millrace.internal.support.Management;
import java.util.ArrayList;
import java.util.List;

/** Reads how much heap, direct memory and file descriptors the process uses. Only the supervisor calls it. */
final class Gauges {
    private final Descriptors descriptors = new Descriptors();

    /** Reads what added workers could exhaust. For those that only compute, that is the heap. */
    List<Usage> read(Census census, int threads, long now) {
        if (census.blocked > 0) {
            return readAll(census.active, threads, now);
        }
        return census.longRunning > 0 ? List.of(readHeap(census.active)) : List.of();
    }

    private static Usage readHeap(int active) {
        Runtime runtime = Runtime.getRuntime();
        return new Usage(Resource.HEAP, runtime.totalMemory() - runtime.freeMemory(), runtime.maxMemory(), active);
    }

    private List<Usage> readAll(int active, int threads, long now) {
        List<Usage> usage = new ArrayList<>();
        usage.add(readHeap(active));
        if (Management.AVAILABLE) {
            usage.add(new Usage(Resource.DIRECT_MEMORY, DirectMemory.used(), DirectMemory.LIMIT, threads));
        }
        Usage open = descriptors.read(active, now);
        if (open != null) {
            usage.add(open);
        }
        return usage;
    }
}
