package io.millrace.internal.engine;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.HashMap;
import java.util.Map;

/**
 * Asks Linux for a thread's state. A thread that is ready but has no CPU, or is throttled by its container, shows as
 * running, which is just what sizing needs. Files stay open while the supervisor is awake: that is several times faster.
 */
final class ProcProbe implements ThreadProbe {
    /** The line begins "id (name) state", with a name of at most 15 bytes; only numbers follow. */
    private final byte[] line = new byte[64];

    private final Map<Worker, RandomAccessFile> files = new HashMap<>();

    @Override
    public boolean isBlocked(Worker worker, Thread thread, long now) {
        String path = worker.statusPath;
        if (path == null) {
            return false;
        }
        try {
            RandomAccessFile file = files.get(worker);
            if (file == null) {
                file = new RandomAccessFile(path, "r");
                files.put(worker, file);
            }
            file.seek(0);
            for (int i = file.read(line) - 3; i > 0; i--) {
                if (line[i] == ')') {
                    return line[i + 2] == 'S' || line[i + 2] == 'D';
                }
            }
        } catch (IOException unknown) {
            // The thread has ended, or there is no descriptor to spare; the rule for stalls still holds.
        }
        return false;
    }

    @Override
    public void forgetRetired(int workers) {
        if (files.size() > workers) {
            close();
        }
    }

    @Override
    public void close() {
        for (RandomAccessFile file : files.values()) {
            try {
                file.close();
            } catch (IOException ignored) {
                // It was only read.
            }
        }
        files.clear();
    }
}
