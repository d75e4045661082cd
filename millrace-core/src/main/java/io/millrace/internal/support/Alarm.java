package io.millrace.internal.support;

import io.millrace.internal.timer.TimerEntry;

/** Something that the timer thread does at a time. */
public abstract class Alarm extends TimerEntry {
    /** Whether it stands for an accepted task, and so is counted, limited, and holds up a drain. */
    public abstract boolean isTask();

    /** Called on the timer thread, so it runs no user code and does not block; and again if memory runs out. */
    public abstract void fire();
}
