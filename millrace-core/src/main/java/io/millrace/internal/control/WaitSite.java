package io.millrace.internal.control;

import java.util.List;
import java.util.Locale;

/** What a thread's stack says of its wait, where the object that it parks on says too little. */
enum WaitSite {
    /** In the part of a pool that lends something, such as a connection. */
    LOAN,
    /** At a barrier. */
    BARRIER,
    /** In {@code Object.wait}. */
    MONITOR_WAIT,
    OTHER;

    /** The words that JDBC, HTTP and object pools use for it. */
    private static final List<String> LENDING = List.of("borrow", "lease", "acquire", "checkout", "getConnection");

    /** Further down, a frame says what the task is doing and not what it waits for. */
    private static final int NEAREST_FRAMES = 6;

    static WaitSite of(StackTraceElement[] stack) {
        if (stack.length == 0) {
            return OTHER;
        }
        boolean inWait = stack[0].getClassName().equals("java.lang.Object");
        if (!inWait && !stack[0].getMethodName().startsWith("park")) {
            return OTHER;
        }
        boolean lends = false;
        boolean inPool = false;
        int outsideJdk = 0;
        for (int i = 0; i < stack.length && outsideJdk < NEAREST_FRAMES; i++) {
            String type = stack[i].getClassName();
            if (type.equals("java.util.concurrent.CyclicBarrier")) {
                return BARRIER;
            }
            if (!type.startsWith("java.") && !type.startsWith("jdk.")) {
                outsideJdk++;
                lends |= LENDING.stream().anyMatch(stack[i].getMethodName()::startsWith);
                inPool |= isOfAPool(type);
            }
        }
        // The words are everyday ones too, and a shop's checkout that waits for an answer of its own is in no line.
        if (lends && (inWait || inPool)) {
            return LOAN;
        }
        return inWait ? MONITOR_WAIT : OTHER;
    }

    private static boolean isOfAPool(String type) {
        return !type.startsWith("io.millrace.internal.")
                && type.toLowerCase(Locale.ROOT).contains("pool");
    }
}
