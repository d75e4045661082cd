package io.millrace.cluster;

import static java.util.Objects.requireNonNull;

import io.millrace.Submitter;
import java.time.Duration;
import java.util.function.Predicate;

/** How one node runs the tasks of one type. */
public final class HandlerOptions {
    Submitter submitter;
    int attempts = 3;
    Duration firstBackoff = Duration.ofMillis(200);
    Duration longestBackoff = Duration.ofSeconds(30);
    Predicate<Throwable> retryWhen = failure -> true;

    HandlerOptions(Submitter submitter) {
        this.submitter = submitter;
    }

    /**
     * Runs the handler somewhere other than on the node's pool. The node takes tasks only as fast as they start there.
     *
     * @param submitter another pool, or a view of one; each task's own priority, name and key replace the view's
     * @return these options
     */
    public HandlerOptions runOn(Submitter submitter) {
        this.submitter = requireNonNull(submitter, "submitter");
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
        this.attempts = attempts;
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
        firstBackoff = first;
        longestBackoff = longest;
        return this;
    }

    /**
     * Chooses the failures that are worth another attempt. By default all are.
     *
     * @param test is given what the handler threw; if it throws too, there is no retry
     * @return these options
     */
    public HandlerOptions retryWhen(Predicate<Throwable> test) {
        retryWhen = requireNonNull(test, "test");
        return this;
    }
}
