package io.millrace.internal.support;

import io.millrace.internal.timer.TimerEntry;

/** An action that the timer thread runs at a deadline: a timer, or a timeout. */
public abstract class Alarm extends TimerEntry {
    /** Whether it stands for an accepted task, and so is counted, limited, and holds up a drain. */
    public abstract boolean isTask();

    /**
     * Called on the timer thread, so it runs no user code and does not block. It is called again if it runs out of
     * memory.
     */
    public abstract void fire();
}
