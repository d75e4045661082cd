package io.millrace.internal.unowned;

/**
 * What the pool is given in place of an unowned executor's task: a {@link Runnable} for one that was executed, and so
 * has no future, or else a {@link java.util.concurrent.Callable}. Timers, which never wait for room, need none.
 */
public interface StandIn {
    /** Throws the executor's refusal if it has been shut down. The pool asks while the submitter waits for room. */
    void requireOpen();
}
