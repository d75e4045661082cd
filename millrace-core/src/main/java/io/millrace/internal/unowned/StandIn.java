package io.millrace.internal.unowned;

import java.util.concurrent.Future;

/**
 * What the pool is given in place of an unowned executor's task: a {@link Runnable} for one that was executed, and so
 * has no future, or else a {@link java.util.concurrent.Callable}. Timers, which never wait for room, need none.
 */
public interface StandIn {
    /** Throws the executor's refusal if it has been shut down. The pool asks while the submitter waits for room. */
    void requireOpen();

    /** A task of {@code invokeAll} or {@code invokeAny}, which the pool submits on the executor's behalf. */
    interface Invoked extends StandIn {
        /** Says that the pool has accepted the task. Throws the executor's refusal if its shutdown came first. */
        void admit(Future<?> future);
    }
}
