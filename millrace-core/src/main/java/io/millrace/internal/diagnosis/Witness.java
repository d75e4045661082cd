package io.millrace.internal.diagnosis;

import io.millrace.ThreadEvidence;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** A thread with its stack, as a finding shows it. */
record Witness(ThreadFacts facts, Optional<String> taskName, List<StackTraceElement> stack) implements ThreadEvidence {
    private static final String INTERNAL = "io.millrace.internal.";
    private static final int MOST_FRAMES = 128;

    static Witness of(ThreadFacts facts, List<StackTraceElement> whole) {
        ThreadFacts.Task task = facts.task();
        List<StackTraceElement> frames = task == null ? whole : aboveThePool(whole);
        Optional<String> name = Optional.ofNullable(task)
                .map(running -> running.name() != null ? running.name() : outermostMethod(frames));
        return new Witness(facts, name, List.copyOf(frames.subList(0, Math.min(MOST_FRAMES, frames.size()))));
    }

    private static List<StackTraceElement> aboveThePool(List<StackTraceElement> stack) {
        int end = stack.size();
        while (end > 0 && !isInternal(stack.get(end - 1), "Worker")) {
            end--;
        }
        int plumbingEnd = end;
        end = skipPlumbing(stack, end);
        if (stack.subList(end, plumbingEnd).stream().anyMatch(Witness::carriesContext)) {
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
        while (end > 0 && isPlumbing(stack.get(end - 1))) {
            end--;
        }
        return end;
    }

    private static boolean carriesContext(StackTraceElement frame) {
        return isInternal(frame, "CapturedContext");
    }

    private static boolean isInternal(StackTraceElement frame, String simpleName) {
        return frame.getClassName().startsWith(INTERNAL) && frame.getClassName().endsWith("." + simpleName);
    }

    private static boolean isPlumbing(StackTraceElement frame) {
        return frame.getClassName().startsWith(INTERNAL) || frame.getClassName().contains("$$Lambda");
    }

    /** A plain task is not recorded when it starts, so it is named after its code. */
    private static String outermostMethod(List<StackTraceElement> stack) {
        return stack.stream()
                .filter(frame -> !isPlumbing(frame) && !"java.base".equals(frame.getModuleName()))
                .reduce((inner, outer) -> outer)
                .or(() -> stack.stream().reduce((inner, outer) -> outer))
                .map(frame -> frame.getClassName() + "." + frame.getMethodName())
                .orElse("unknown");
    }

    @Override
    public String threadName() {
        return facts.name();
    }

    @Override
    public long threadId() {
        return facts.id();
    }

    @Override
    public Thread.State state() {
        return facts.state();
    }

    @Override
    public Duration runningFor() {
        return Duration.ofNanos(facts.runningNanos());
    }

    @Override
    public Optional<String> lock() {
        return Optional.ofNullable(facts.lock());
    }

    @Override
    public Optional<String> lockOwner() {
        return Optional.ofNullable(facts.ownerName());
    }

    /** What it is doing, to follow "it". */
    String activity() {
        String lock = facts.lock();
        if (lock != null) {
            String what = lock.startsWith(INTERNAL) ? "a pool's future, or room in its queue" : Words.printable(lock);
            return "waits for " + what
                    + lockOwner()
                            .map(owner -> ", held by " + Words.quote(owner))
                            .orElse("");
        }
        if (state() == Thread.State.RUNNABLE) {
            return facts.inNative() ? "is in native code, which usually means I/O" : "is computing";
        }
        return state() == Thread.State.TIMED_WAITING ? "sleeps" : "waits";
    }

    /** The innermost frame that is neither the JDK's nor the pool's, without its package, as " at ...". */
    String where() {
        return stack.stream()
                .filter(frame -> !isPlumbing(frame) && !"java.base".equals(frame.getModuleName()))
                .findFirst()
                .map(frame ->
                        " at " + describe(frame).substring(frame.getClassName().lastIndexOf('.') + 1))
                .orElse("");
    }

    /** Without the class loader and module, which only add width. */
    static String describe(StackTraceElement frame) {
        return Words.printable(new StackTraceElement(
                        frame.getClassName(), frame.getMethodName(), frame.getFileName(), frame.getLineNumber())
                .toString());
    }

    @Override
    public String toString() {
        String thread = Words.quote(threadName());
        return taskName.map(task -> "Task " + Words.quote(task) + ", on " + thread + " for "
                                + Words.time(facts.runningNanos()) + ",")
                        .orElse("Thread " + thread)
                + " " + activity();
    }
}
