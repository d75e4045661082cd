package io.millrace.cluster;

import static java.util.Objects.requireNonNull;

import io.millrace.Retry;
import io.millrace.Submitter;
import io.millrace.TaskGroup;
import java.time.Duration;
import java.util.function.Predicate;

/** How one node runs the tasks of one type. */
public final class HandlerOptions {
    Submitter submitter;
    Retry retry = Retry.upTo(3)
            .backoff(Duration.ofMillis(200), Duration.ofSeconds(30))
            .when(failure -> true);

    HandlerOptions(Submitter submitter) {
        this.submitter = submitter;
    }

    /**
     * Runs the handler in a {@link TaskGroup}, whose limit and rate then hold on this node, or on another pool. The node
     * takes tasks only as fast as they start there, and leaves them to other nodes while it is paused.
     *
     * @param submitter a group or a pool. A view of either will do, but the node cannot see that a view is paused or has
     *     room. Each task's own priority, name and key replace the view's, and the view's {@link Retry} is given to
     *     {@link #retry}.
     * @return these options
     */
    public HandlerOptions runOn(Submitter submitter) {
        this.submitter = requireNonNull(submitter, "submitter");
        submitter.retry().ifPresent(this::retry);
        return this;
    }

    /**
     * Sets the attempts, the back-off and the failures that are retried, all at once. The policy's budget does not apply,
     * or an outage would send the backlog to the dead letters untried. A task that passes its run timeout is not retried.
     *
     * @param retry the policy
     * @return these options
     */
    public HandlerOptions retry(Retry retry) {
        this.retry = requireNonNull(retry, "retry");
        return this;
    }

    /**
     * Sets how often a handler may throw before its task goes to the dead letters. The default is 3.
     *
     * @param attempts 1 or more, counting the first
     * @return these options
     */
    public HandlerOptions attempts(int attempts) {
        Check.that(attempts >= 1, "attempts", attempts, "1 or more");
        retry = Retry.upTo(attempts)
                .backoff(retry.firstBackoff(), retry.longestBackoff())
                .when(retry.condition());
        return this;
    }

    /**
     * Sets the wait between attempts, in which a task holds its key but no thread. It doubles each time, and jitter
     * takes off up to half. The default is from 200 ms to 30 s.
     *
     * @param first the wait after the first failure; more than zero
     * @param longest the most that it grows to; not less than {@code first}
     * @return these options
     */
    public HandlerOptions backoff(Duration first, Duration longest) {
        Check.positive("The first backoff", first);
        Check.that(longest.compareTo(first) >= 0, "The longest backoff", longest, "at least the first, " + first);
        retry = retry.backoff(first, longest);
        return this;
    }

    /**
     * Chooses the failures that are worth another attempt. By default all are.
     *
     * @param test is given what the handler threw; if it throws too, there is no retry
     * @return these options
     */
    public HandlerOptions retryWhen(Predicate<Throwable> test) {
        retry = retry.when(requireNonNull(test, "test"));
        return this;
    }
}
