package io.millrace.internal.control;

import io.millrace.internal.sizing.Usage;
import io.millrace.internal.sizing.Usage.Resource;
import io.millrace.internal.support.Management;
import java.util.ArrayList;
import java.util.List;

/** Reads how much heap, direct memory and file descriptors the process uses. Only the supervisor calls it. */
final class Gauges {
    private final Descriptors descriptors = new Descriptors();

    List<Usage> read(int active, int threads, long now) {
        List<Usage> usage = new ArrayList<>();
        Runtime runtime = Runtime.getRuntime();
        usage.add(new Usage(Resource.HEAP, runtime.totalMemory() - runtime.freeMemory(), runtime.maxMemory(), active));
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
