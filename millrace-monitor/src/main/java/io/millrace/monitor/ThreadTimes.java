package io.millrace.monitor;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import org.jspecify.annotations.Nullable;

/**
 * What a thread has spent its life on so far, in nanoseconds.
 *
 * @param ready how long it could have run but had no core; 0 where the system does not say
 */
record ThreadTimes(long cpu, long ready) {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final File SCHEDULER = new File("/proc/thread-self/schedstat");

    /** Reads the calling thread's, which takes some microseconds. Null if it has no CPU clock, as a virtual thread. */
    static @Nullable ThreadTimes now() {
        long cpu = THREADS.isCurrentThreadCpuTimeSupported() ? THREADS.getCurrentThreadCpuTime() : -1;
        return cpu < 0 ? null : new ThreadTimes(cpu, readyTime());
    }

    private static long readyTime() {
        // Not a channel, which would fail on a thread that has been interrupted.
        try (InputStream in = new FileInputStream(SCHEDULER)) {
            return Long.parseLong(new String(in.readNBytes(64), US_ASCII).split(" ", 3)[1]);
        } catch (IOException notLinux) {
            return 0;
        }
    }
}
