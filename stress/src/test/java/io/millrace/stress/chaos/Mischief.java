package io.millrace.stress.chaos;

/** What the run's own tasks, listeners and factories throw. */
final class Mischief extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** The task that threw it, if one did. */
    final transient Task task;

    Mischief(Task task) {
        super("on purpose", null, false, false);
        this.task = task;
    }
}
