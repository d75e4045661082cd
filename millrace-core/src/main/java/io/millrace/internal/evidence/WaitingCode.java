package io.millrace.internal.evidence;

import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.StampedLock;

/** Whose code a parked task waits in, which is the best sign of whether it waits for the tasks that it submitted. */
public enum WaitingCode {
    /** The task's own code. */
    OWN,

    /** A library's: mostly a client that waits for an answer, but perhaps a helper that waits for the task's futures. */
    LIBRARY,

    /** A lock, a semaphore with a time limit, or a client of the JDK's own. No queued task is needed to end it. */
    UNRELATED;

    private static final Set<String> WAITING_PACKAGES = Set.of(
            "java.lang",
            "java.util",
            "jdk.internal.misc",
            "jdk.internal.vm",
            "jdk.internal.reflect",
            "io.millrace.internal");

    /** Judges a stack, given the classes of the waiting task and of its child. */
    public static WaitingCode of(StackTraceElement[] stack, List<String> tasks) {
        for (StackTraceElement frame : stack) {
            String type = frame.getClassName();
            if (type.startsWith("java.util.concurrent.locks.Reentrant")
                    || type.equals(StampedLock.class.getName())
                    || (type.equals(Semaphore.class.getName())
                            && frame.getMethodName().startsWith("try"))) {
                return UNRELATED;
            }
            if (WAITING_PACKAGES.stream().noneMatch(type::startsWith)) {
                if (isOfJdk(frame)) {
                    return UNRELATED;
                }
                // A task that is the JDK's or Millrace's wrapper does not show whose code it runs.
                List<String> owners = tasks.stream()
                        .filter(task -> WAITING_PACKAGES.stream().noneMatch(task::startsWith))
                        .map(WaitingCode::owner)
                        .toList();
                return owners.isEmpty() || owners.contains(owner(type)) ? OWN : LIBRARY;
            }
        }
        return OWN;
    }

    private static boolean isOfJdk(StackTraceElement frame) {
        String module = frame.getModuleName();
        return module != null && (module.startsWith("java.") || module.startsWith("jdk."));
    }

    /** The first two parts of its package, such as {@code com.example}. */
    private static String owner(String className) {
        String[] parts = className.split("\\.", -1);
        return String.join(".", Arrays.copyOf(parts, Math.min(2, parts.length - 1)));
    }
}
