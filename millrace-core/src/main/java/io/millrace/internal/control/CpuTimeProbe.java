package io.millrace.internal.control;

import io.millrace.internal.support.Management;
import io.millrace.internal.support.Threads;
import io.millrace.internal.worker.Worker;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.HashMap;
import java.util.Map;

/**
 * The probe for systems other than Linux: a thread is blocked if it is in native code and has been gaining almost no
 * CPU time. Busy native code gains some even on a crowded machine.
 */
final class CpuTimeProbe implements ThreadProbe {
    /** Windows counts CPU time in steps of about 16 ms. */
    private static final long WINDOW_NANOS = 35_000_000;

    private static final int IDLE_SHARE = 20;

    private final Map<Worker, Window> windows = new HashMap<>();

    /** A new worker is presumed to be like the last one judged, so that growth need not wait a window at each step. */
    private boolean lastVerdict;

    private static final class Window {
        long startedAt;
        long cpuAtStart;
        boolean idle;
    }

    @Override
    @SuppressWarnings("deprecation") // threadId() needs JDK 19.
    public boolean isBlocked(Worker worker, Thread thread, long now) {
        if (!Management.AVAILABLE) {
            return false;
        }
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        if (Threads.isVirtual(thread) || !threads.isThreadCpuTimeSupported()) {
            return false;
        }
        long cpu = threads.getThreadCpuTime(thread.getId());
        ThreadInfo info = threads.getThreadInfo(thread.getId());
        if (cpu < 0 || info == null) {
            return false;
        }
        Window window = windows.get(worker);
        boolean isNew = window == null;
        if (window == null) {
            window = new Window();
            window.idle = lastVerdict;
            windows.put(worker, window);
        }
        if (isNew || now - window.startedAt >= WINDOW_NANOS) {
            if (!isNew) {
                window.idle = (cpu - window.cpuAtStart) * IDLE_SHARE < now - window.startedAt;
                lastVerdict = window.idle;
            }
            window.startedAt = now;
            window.cpuAtStart = cpu;
        }
        return window.idle && info.isInNative();
    }

    @Override
    public void forgetRetired(int workers) {
        if (windows.size() > workers) {
            windows.keySet().removeIf(worker -> worker.state == Worker.RETIRED);
        }
    }

    @Override
    public void close() {
        windows.clear();
        lastVerdict = false;
    }
}
