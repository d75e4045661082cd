package io.millrace.cli.threads;

import java.util.List;
import java.util.regex.Pattern;

/**
 * One thread in one dump.
 *
 * @param cpuMillis all that it has used, or NaN on a JVM before 11
 * @param frames innermost first
 * @param wanted the address of the lock that it waits for, or nothing. Addresses change between dumps.
 * @param held the addresses of the monitors that it holds
 */
record SampledThread(
        long id,
        String name,
        String state,
        double cpuMillis,
        List<String> frames,
        String wanted,
        List<String> held,
        boolean deadlocked) {

    private static final Pattern JDK = Pattern.compile("(java|javax|jdk|sun|com\\.sun)\\.");
    private static final Pattern PLUMBING = Pattern.compile(
            "org\\.(apache\\.(tomcat|catalina|coyote|commons\\.(pool|dbcp)2?"
                    + "|hc|http)|eclipse\\.jetty|springframework|hibernate)\\.|com\\.(zaxxer|mchange)\\.|jakarta\\.|.*\\$\\$Lambda");

    /** The JVM wakes one of a monitor's waiters now and then, to look at it again. */
    private static final double MONITOR_POLL_MILLIS = 2;

    boolean has(String text) {
        return frames.stream().anyMatch(frame -> frame.contains(text));
    }

    /** The innermost frames that are the JDK's: the call that the thread is in, and not the calls that led there. */
    List<String> jdkCall() {
        return frames.stream()
                .takeWhile(frame -> JDK.matcher(frame).lookingAt())
                .toList();
    }

    /** The innermost frame of the program itself, as far as that can be told. */
    String place() {
        List<String> own = ownFrames();
        return own.isEmpty()
                ? frames.stream().skip(jdkCall().size()).findFirst().orElse(frames.isEmpty() ? "" : frames.get(0))
                : own.get(0);
    }

    /** The outermost method of the program, which stands for the kind of task. */
    String task() {
        List<String> own = ownFrames();
        return own.isEmpty() ? "" : own.get(own.size() - 1).split("\\(", 2)[0];
    }

    private List<String> ownFrames() {
        return frames.stream()
                .filter(frame -> !JDK.matcher(frame).lookingAt()
                        && !PLUMBING.matcher(frame).lookingAt())
                .toList();
    }

    /** A stack alone cannot tell one long wait from many short ones, but waking up takes processor time. */
    boolean hasNotRunSince(SampledThread earlier) {
        double allowed = state.equals("BLOCKED") ? MONITOR_POLL_MILLIS : 0;
        return frames.equals(earlier.frames) && cpuMillis - earlier.cpuMillis <= allowed;
    }
}
