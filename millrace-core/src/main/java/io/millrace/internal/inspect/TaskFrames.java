package io.millrace.internal.inspect;

import io.millrace.internal.events.CapturedContext;
import io.millrace.internal.evidence.ThreadSnapshot;
import io.millrace.internal.support.ManagedThreads;
import io.millrace.internal.worker.Worker;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Takes workers' stacks, and cuts them down to the frames of their tasks. */
final class TaskFrames {
    private TaskFrames() {}

    /** Stops the JVM once for all of them, or once for each that {@link ManagedThreads} does not know. */
    @SuppressWarnings("deprecation") // threadId() needs JDK 19.
    static Map<Thread, List<StackTraceElement>> of(List<Thread> workers) {
        Map<Long, List<StackTraceElement>> known = workers.isEmpty()
                ? Map.of()
                : ManagedThreads.stacks(workers.stream().map(Thread::getId).toList());
        Map<Thread, List<StackTraceElement>> frames = new HashMap<>();
        for (Thread worker : workers) {
            List<StackTraceElement> whole = known.get(worker.getId());
            frames.put(worker, cut(whole != null ? whole : List.of(worker.getStackTrace())));
        }
        return frames;
    }

    /** The whole stack, if no task shows in it. */
    static List<StackTraceElement> cut(List<StackTraceElement> stack) {
        int end = stack.size();
        while (end > 0 && !stack.get(end - 1).getClassName().equals(Worker.class.getName())) {
            end--;
        }
        if (end == 0) { // A virtual thread has the JDK's frames at its root, and then the pool's.
            end = stack.size();
            while (end > 0 && !stack.get(end - 1).getClassName().startsWith(ThreadSnapshot.INTERNAL)) {
                end--;
            }
        }
        int plumbingEnd = end;
        end = skipPlumbing(stack, end);
        if (stack.subList(end, plumbingEnd).stream().anyMatch(TaskFrames::carriesContext)) {
            // The propagators' frames come next, and the task begins where they call back into the pool.
            int inner = end;
            while (inner > 0 && !carriesContext(stack.get(inner - 1))) {
                inner--;
            }
            end = inner > 0 ? skipPlumbing(stack, inner) : end;
        }
        return end > 0 ? stack.subList(0, end) : stack;
    }

    private static int skipPlumbing(List<StackTraceElement> stack, int from) {
        int end = from;
        while (end > 0 && ThreadSnapshot.isPlumbing(stack.get(end - 1))) {
            end--;
        }
        return end;
    }

    private static boolean carriesContext(StackTraceElement frame) {
        return frame.getClassName().equals(CapturedContext.class.getName());
    }
}
