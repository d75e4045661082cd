package io.millrace.internal.diagnosis;

/** How long each kind of trouble must last to be reported, in nanoseconds, from a pool's two settings. */
public record Timescale(long window, long slowTask) {
    /** For work that waits while no run ends. A user who expects long tasks expects long gaps too. */
    public long stall() {
        return Math.max(window, slowTask);
    }

    /** For every worker to be blocked while work waits. */
    long allBlocked() {
        return stall() / 10;
    }

    /** For a task to hold up a shutdown. */
    long shutdown() {
        return stall() / 5;
    }

    /** For what shows in every sample while it lasts: a line at a lock, a hot key, tiny tasks. */
    long steady() {
        return window / 5;
    }

    /** For what a burst can imitate: a growing backlog, a starved priority. */
    long trend() {
        return window / 2;
    }
}
