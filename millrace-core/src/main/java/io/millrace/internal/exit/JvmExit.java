package io.millrace.internal.exit;

/**
 * Tells whether the JVM is exiting, and which threads asked it to. {@code System.exit} waits for the shutdown hooks and
 * never returns, so a hook that waits for its caller keeps the JVM alive for good.
 */
public final class JvmExit {
    /** How often a wait must look while the hooks run: nothing announces that a thread has called for an exit. */
    public static final long LOOK_NANOS = 25_000_000;

    private JvmExit() {}

    /** Whether the shutdown hooks have been started. */
    public static boolean isUnderWay() {
        try {
            // Removes nothing, since a hook is a thread that has not started.
            Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
            return false;
        } catch (IllegalStateException hooksAreRunning) {
            return true;
        } catch (SecurityException mayNotAsk) {
            return false;
        }
    }

    /** Whether the thread is inside {@code System.exit}, where it waits for the hooks or for an earlier caller. */
    public static boolean holds(Thread thread) {
        if (!waitsWithoutLimit(thread)) {
            return false;
        }
        for (StackTraceElement frame : thread.getStackTrace()) {
            if (frame.getClassName().equals("java.lang.Runtime")
                    && frame.getMethodName().equals("exit")) {
                return true;
            }
        }
        return false;
    }

    /** Whether only another thread can end what this one is doing. */
    public static boolean waitsWithoutLimit(Thread thread) {
        Thread.State state = thread.getState();
        return state == Thread.State.WAITING || state == Thread.State.BLOCKED;
    }
}
