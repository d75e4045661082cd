package io.millrace.internal.task;

import io.millrace.internal.events.Tasks;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * A section of a task that can be interrupted without ending the task's future. The interrupt reaches no task that runs
 * on top of it, and nothing that the thread does afterwards. An interrupt that comes early is delivered when the
 * section begins.
 */
final class InterruptibleRun {
    // Guarded by this object.
    private TaskStack.@Nullable Frame frame;
    private boolean interrupted;

    /** Throws what the work throws, checked or not. */
    <R extends @Nullable Object> R call(Callable<R> work) {
        TaskStack stack = TaskStack.acquire();
        try {
            begin(stack.top());
            return work.call();
        } catch (Exception failure) {
            throw Tasks.rethrow(failure);
        } finally {
            if (end()) {
                Thread.interrupted();
                stack.interruptIfStopping();
            }
            stack.release();
        }
    }

    private synchronized void begin(TaskStack.Frame current) {
        frame = current;
        if (interrupted) {
            current.interrupt();
        }
    }

    private synchronized boolean end() {
        frame = null;
        return interrupted;
    }

    synchronized void interrupt() {
        if (!interrupted) {
            interrupted = true;
            if (frame != null) {
                frame.interrupt();
            }
        }
    }
}
