package io.millrace.internal.support;

import io.millrace.internal.timer.TimerEntry;

/** An action that the timer thread runs at a deadline: a timer, or a timeout. */
public abstract class Alarm extends TimerEntry {
    /**
     * Called on the timer thread, so it runs no user code and does not block. It is called again if it runs out of
     * memory.
     */
    public abstract void fire();
}
