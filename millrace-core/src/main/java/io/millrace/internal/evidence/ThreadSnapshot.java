package io.millrace.internal.evidence;

import io.millrace.ThreadEvidence;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** A thread with its stack, as a finding shows it. It holds text alone, since a finding may be kept for long. */
public record ThreadSnapshot(
        String threadName,
        long threadId,
        Thread.State state,
        Activity activity,
        Optional<String> taskName,
        Duration runningFor,
        Optional<String> lock,
        Optional<String> lockOwner,
        List<StackTraceElement> stack)
        implements ThreadEvidence {

    /** The start of the name of each of the pool's own classes. */
    public static final String INTERNAL = ThreadSnapshot.class.getPackageName().replaceFirst("[^.]+$", "");

    private static final int MAX_FRAMES = 128;

    public static ThreadSnapshot of(ThreadFacts facts, List<StackTraceElement> frames) {
        return new ThreadSnapshot(
                facts.name(),
                facts.id(),
                facts.state(),
                facts.activity(),
                Optional.ofNullable(facts.task()).map(task -> task.name() != null ? task.name() : nameOf(frames)),
                Duration.ofNanos(facts.runningNanos()),
                Optional.ofNullable(facts.lock()),
                Optional.ofNullable(facts.ownerName()),
                List.copyOf(frames.subList(0, Math.min(MAX_FRAMES, frames.size()))));
    }

    /** Whether a frame is the pool's own, or the JVM's bridge to a lambda. */
    public static boolean isPlumbing(StackTraceElement frame) {
        return frame.getClassName().startsWith(INTERNAL) || frame.getClassName().contains("$$Lambda");
    }

    public static boolean isUsers(StackTraceElement frame) {
        return !isPlumbing(frame) && !Libraries.isJdk(frame);
    }

    /** The line to look at: the program's own innermost frame, or a library's if the program has none. */
    public static Optional<StackTraceElement> innermostUserFrame(List<StackTraceElement> stack) {
        return stack.stream()
                .filter(frame -> isUsers(frame) && !Libraries.isCommon(frame))
                .findFirst()
                .or(() -> stack.stream().filter(ThreadSnapshot::isUsers).findFirst());
    }

    /** A plain task is not recorded when it starts, so it is named after the outermost method of its stack. */
    public static String nameOf(List<StackTraceElement> stack) {
        return stack.stream()
                .filter(ThreadSnapshot::isUsers)
                .reduce((inner, outer) -> outer)
                .or(() -> stack.stream().reduce((inner, outer) -> outer))
                .map(frame -> frame.getClassName() + "." + frame.getMethodName())
                .orElse("unknown");
    }

    /** What it is doing, to follow "it". */
    public String doing() {
        if (lock.isPresent()) {
            String what =
                    activity == Activity.AT_POOL ? "a pool's future, or room in its queue" : Text.printable(lock.get());
            return "waits for " + what
                    + lockOwner.map(owner -> ", held by " + Text.quote(owner)).orElse("");
        }
        if (state == Thread.State.RUNNABLE) {
            return activity.isBlocked() ? "is blocked in native code (usually I/O)" : "is computing";
        }
        if (isParkedInIo()) {
            return "waits for I/O";
        }
        return state == Thread.State.TIMED_WAITING ? "sleeps" : "waits";
    }

    /** A virtual thread parks where a platform thread would be in a system call. */
    public boolean isParkedInIo() {
        return stack.stream().anyMatch(frame -> frame.getClassName().equals("sun.nio.ch.Poller"));
    }

    /** Its {@link #innermostUserFrame}, as " at ...". */
    public String where() {
        return innermostUserFrame(stack)
                .map(frame -> " at " + Text.shortFrame(frame))
                .orElse("");
    }

    @Override
    public String toString() {
        String thread = Text.quote(threadName);
        return taskName.map(task -> "Task " + Text.quote(task) + ", on " + thread + " for "
                                + Text.time(runningFor.toNanos()) + ",")
                        .orElse("Thread " + thread)
                + " " + doing();
    }
}
