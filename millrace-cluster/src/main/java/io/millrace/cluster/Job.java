package io.millrace.cluster;

import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * A task that this node holds. The worker's lock guards it.
 *
 * <pre>
 * IDLE     -> OFFERED, RELAYED     its key is free, and its feed is not holding starts back
 * OFFERED  -> RUNNING              the pool starts it
 * OFFERED  -> IDLE                 the pool dropped it, it may not start after all, or it is to be relayed
 * RUNNING  -> RESTING -> IDLE      between attempts, or while another suspect has the turn
 * RUNNING  -> IDLE                 interrupted by a shutdown, which is no fault of the task
 * any      -> SETTLING -> GONE     it has ended, or is passed on
 * any      -> GONE                 its feed has given it back
 * </pre>
 */
final class Job {
    enum State {
        IDLE,
        OFFERED,
        RUNNING,
        RESTING,
        RELAYED,
        SETTLING,
        GONE
    }

    final Feed feed;
    final Delivery task;

    /** Null if another node must run it. */
    final @Nullable Registration<?, ?> handler;

    /** Whether it may have started before, so that its starts go in the {@link StartLog}. */
    final boolean logged;

    final long receivedAt = System.nanoTime();

    State state = State.IDLE;
    int failures;
    boolean cancelled;

    /** Set while it is OFFERED or RUNNING. */
    @Nullable
    Run run;

    /** Set while it rests between attempts. */
    @Nullable
    Future<?> backoff;

    Job(Feed feed, Delivery task, @Nullable Registration<?, ?> handler, boolean logged) {
        this.feed = feed;
        this.task = task;
        this.handler = handler;
        this.logged = logged;
    }

    void moveTo(State next) {
        feed.moved(this, state, next);
        state = next;
        if (next != State.OFFERED && next != State.RUNNING) {
            run = null;
        }
        if (backoff != null) {
            backoff.cancel(false);
            backoff = null;
        }
    }

    /** Whether it can be ended or given away without anyone's leave. */
    boolean isWaiting() {
        return state == State.IDLE || state == State.OFFERED;
    }

    /** A queue timeout ends with the first attempt. */
    boolean hasExpired() {
        return failures == 0 && task.message.isExpired();
    }
}
