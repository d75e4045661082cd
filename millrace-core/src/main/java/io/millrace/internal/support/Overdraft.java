package io.millrace.internal.support;

/**
 * Tracks how often one worker's current task has passed a queue's capacity; see {@code RoomDeadlocks}. Only that worker
 * writes it. A task is identified by how many the worker finished before it.
 */
public final class Overdraft {
    private static final int CREDIT = 1024;
    private static final int MAX_UNCHECKED = 64;
    private static final int UNCHECKED_SHARE = 16;

    private volatile long passingIn = -1;
    private long creditIn = -1;
    private int creditUsed;
    private int passesInARow;
    private int unchecked;

    /** Whether this task has already been let past the capacity. */
    public boolean isPassing(long task) {
        return passingIn == task;
    }

    public void notePassing(long task) {
        passingIn = task;
    }

    /**
     * Whether a task that has passed many times in a row may do so again without checking for deadlock. The check is
     * most of the cost of such a submission, and only a small share of passes skip it at a time.
     */
    public boolean passesUnchecked(long task) {
        return isPassing(task) && unchecked-- > 0;
    }

    /** Notes a check for deadlock, and whether it showed for certain that this task has to pass. */
    public void noteLook(long task, boolean mustPass) {
        passesInARow = mustPass && isPassing(task) ? Math.min(passesInARow + 1, MAX_UNCHECKED * UNCHECKED_SHARE) : 0;
        unchecked = passesInARow / UNCHECKED_SHARE;
    }

    public boolean hasCredit(long task) {
        return creditIn != task || creditUsed < CREDIT;
    }

    public boolean useCredit(long task) {
        if (creditIn != task) {
            creditIn = task;
            creditUsed = 0;
        }
        if (creditUsed == CREDIT) {
            return false;
        }
        creditUsed++;
        return true;
    }

    public void renewCredit() {
        creditUsed = 0;
    }
}
