package io.millrace.internal.queue;

import java.util.function.Predicate;

/**
 * Takes every step of the queues once. The JVM links each use of a {@code VarHandle} when it is first reached, which
 * needs memory. Were that to fail half way through taking an element, the element would be lost.
 */
public final class Linking {
    private Linking() {}

    public static void linkQueues() {
        Object element = new Object();
        Predicate<Object> any = oldest -> true;
        Lane lane = new Lane();
        WorkDeque deque = WorkDeque.create(4);
        for (int i = 0; i < 4; i++) {
            lane.force(element, null);
        }
        lane.pollExclusivelyIf(any);
        lane.pollBatch(deque, 2);
        deque.takeOldest();
        deque.steal();
        deque.push(element);
        deque.stealIf(any);
        deque.push(element);
        deque.pop();
        deque.push(element);
        deque.popWhileClaiming(claimant -> true, element);
        lane.force(element, null);
        lane.moveExclusivelyIf(deque, 1, any);
        lane.forceHoldBeside(1);
        lane.releaseBeside(1);
    }
}
