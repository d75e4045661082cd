package io.millrace.internal.engine;

import io.millrace.internal.timer.TimerEntry;

/** Something that the timer thread does at a time. */
abstract class Alarm extends TimerEntry {
    /** Whether it stands for an accepted task, and so is counted, limited, and holds up a drain. */
    abstract boolean isTask();

    /** Called on the timer thread, so it runs no user code and does not block; and again if memory runs out. */
    abstract void fire();
}
