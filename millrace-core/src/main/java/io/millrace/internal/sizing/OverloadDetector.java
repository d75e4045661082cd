package io.millrace.internal.sizing;

/**
 * Tells a standing queue from a burst, as CoDel does: overload begins when waits have stayed above a target for a whole
 * interval. It ends when they have stayed below for one, because shedding itself holds them at the target.
 */
public final class OverloadDetector {
    private boolean overloaded;
    private boolean turning;
    private long turningSince;

    /** Takes one sample, and says whether to shed. */
    public boolean isOverloaded(boolean aboveTarget, long interval, long now) {
        if (aboveTarget == overloaded) {
            turning = false;
        } else if (!turning) {
            turning = true;
            turningSince = now;
        } else if (now - turningSince >= interval) {
            turning = false;
            overloaded = aboveTarget;
        }
        return overloaded;
    }
}
