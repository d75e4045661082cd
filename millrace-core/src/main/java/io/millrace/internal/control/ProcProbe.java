package io.millrace.internal.control;

import io.millrace.internal.worker.Worker;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

/**
 * Asks Linux for a thread's state. A thread that is ready but has no CPU, or is throttled by its container, shows as
 * running, which is just what sizing needs. It has one file open at a time.
 *
 * <p>The JVM's own short waits, for the collector or a class being loaded, also show as sleep, and threads do not help
 * with them. They are futex waits, so those count only once a worker has been seen in them many times.
 */
final class ProcProbe implements ThreadProbe {
    private static final int FUTEX_SAMPLES = 10;
    private static final int MAX_EVIDENCE = 50;

    /** A state line begins "id (name) state", with a name of at most 15 bytes; only numbers follow. */
    private final byte[] line = new byte[64];

    /** Rises when a worker is seen asleep, and falls when it is seen running. */
    private final Map<Worker, Integer> evidence = new HashMap<>();

    @Override
    public boolean isBlocked(Worker worker, Thread thread, long now) {
        String directory = worker.statusPath;
        if (directory == null) {
            return false;
        }
        int before = evidence.getOrDefault(worker, 0);
        try {
            if (!isAsleep(directory)) {
                evidence.put(worker, Math.max(0, before - 1));
                return false;
            }
        } catch (IOException unknown) {
            // The thread has ended, or there is no descriptor to spare; the rule for stalls still holds.
            return false;
        }
        boolean certain = before < FUTEX_SAMPLES && waitsOnNoFutex(directory);
        int after = certain ? MAX_EVIDENCE : Math.min(MAX_EVIDENCE, before + 1);
        evidence.put(worker, after);
        return after >= FUTEX_SAMPLES;
    }

    private boolean isAsleep(String directory) throws IOException {
        try (RandomAccessFile stat = new RandomAccessFile(directory + "/stat", "r")) {
            for (int i = stat.read(line) - 3; i > 0; i--) {
                if (line[i] == ')') {
                    return line[i + 2] == 'S' || line[i + 2] == 'D';
                }
            }
            return false;
        }
    }

    /** The file names the kernel function that the thread sleeps in, or holds "0" if it will not say. */
    private boolean waitsOnNoFutex(String directory) {
        try (RandomAccessFile wchan = new RandomAccessFile(directory + "/wchan", "r")) {
            String function = new String(line, 0, Math.max(0, wchan.read(line)), StandardCharsets.US_ASCII);
            return function.length() > 1 && !function.contains("futex");
        } catch (IOException notInThisKernel) {
            return false;
        }
    }

    @Override
    public void forgetRetired(int workers) {
        if (evidence.size() > workers) {
            evidence.keySet().removeIf(worker -> worker.state == Worker.RETIRED);
        }
    }

    @Override
    public void close() {
        evidence.clear();
    }
}
