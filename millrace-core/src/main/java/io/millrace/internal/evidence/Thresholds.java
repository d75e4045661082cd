package io.millrace.internal.evidence;

/** How long each kind of trouble must last to be reported, in nanoseconds, from a pool's two settings. */
public record Thresholds(long window, long slowTask) {
    /** For work that waits while no run ends. A user who expects long tasks expects long gaps too. */
    public long stall() {
        return Math.max(window, slowTask);
    }

    /** For what shows in every sample while it lasts: a line at a lock, a hot key, tiny tasks. */
    public long steady() {
        return window / 5;
    }

    /** For what a burst can imitate: a growing backlog, a starved priority. */
    public long trend() {
        return window / 2;
    }

    /** The wait from which a task or a timer is late. */
    public long late() {
        return window / 10;
    }

    /** How long a warning outlasts its last sighting: more than the gap between two slow tasks that run in a row. */
    public long hold() {
        return window * 3 / 2;
    }
}
