package io.millrace.stress.chaos;

import java.util.concurrent.atomic.AtomicReference;

/** Tasks that must run one at a time, and in each actor's order: those of a key, or of a priority on one thread. */
final class Sequence {
    private final AtomicReference<Task> inside = new AtomicReference<>();

    /** Plain on purpose: the pool must show each task the writes of the one before. */
    private final int[] lastOfActor = new int[Round.MOST_ACTORS];

    private Task last;

    void enter(Task task, boolean again) {
        Task other = inside.getAndSet(task);
        task.require(other == null, "ran beside another of its sequence");
        task.require(!again || last == task, "lost its key between attempts");
        last = task;
        if (task.actor >= 0 && !again) {
            task.require(task.number > lastOfActor[task.actor], "ran after a later task of its sequence");
            lastOfActor[task.actor] = task.number;
        }
    }

    void leave() {
        inside.set(null);
    }
}
