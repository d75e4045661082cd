package io.millrace.internal.diagnosis;

import static io.millrace.internal.evidence.History.rise;
import static io.millrace.internal.evidence.Text.count;
import static io.millrace.internal.evidence.Text.number;
import static io.millrace.internal.evidence.Text.quote;
import static io.millrace.internal.evidence.Text.time;

import io.millrace.Finding.Kind;
import io.millrace.PoolStats;
import io.millrace.internal.diagnosis.Draft.Role;
import io.millrace.internal.evidence.Baseline;
import io.millrace.internal.evidence.FailedTask;
import io.millrace.internal.evidence.History;
import io.millrace.internal.evidence.PoolFacts;
import io.millrace.internal.evidence.Sample;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The rules about how tasks end, and how long they take.
 *
 * @param foundBefore the kinds of the last diagnosis
 */
record OutcomeRules(PoolFacts pool, Set<Kind> foundBefore, List<Draft> found) {
    private static final int MIN_FAILURES = 5;

    /** Enough if no task has ended in any other way. */
    private static final int MIN_IN_A_ROW = 3;

    private static final int TASKS_PER_FAILURE = 10;
    private static final int SLOWDOWN = 4;
    private static final int MIN_SLOW_RUNS = 4;

    /** Tasks that are blocked for less than this wait for no downstream, so a rise means that other work has come. */
    private static final long LEAST_CALL_NANOS = 200_000;

    /** The tasks that ended in one bad way within the window, among all that ended. */
    private record Share(long count, long ended, @Nullable FailedTask example) {
        boolean isMost() {
            return 2 * count >= ended;
        }

        String task() {
            return example == null ? "" : example.task();
        }

        String suchAs() {
            return example == null ? "." : ", such as " + quote(example.task()) + ".";
        }
    }

    void apply() {
        failing();
        timingOut();
        expiring();
        slowDownstream();
    }

    /** Null if it is too small. A share that has been reported must halve before it is, so the finding is steady. */
    private @Nullable Share share(Kind kind, Function<Sample.Failures, Sample.Count> way) {
        long count = pool.lately(sample -> way.apply(sample.failures()).total());
        long ended = Math.max(
                count,
                pool.lately(
                        kind == Kind.TASKS_EXPIRING ? sample -> sample.stats().ended() : OutcomeRules::endedInARun));
        long weighted = foundBefore.contains(kind) ? 2 * count : count;
        if (weighted < (count == ended ? MIN_IN_A_ROW : MIN_FAILURES) || TASKS_PER_FAILURE * weighted < ended) {
            return null;
        }
        List<FailedTask> examples = pool.history().recent(pool.times().window()).stream()
                .map(sample -> way.apply(sample.failures()).example())
                .filter(Objects::nonNull)
                .toList();
        FailedTask typical = Remedies.commonest(
                        examples.stream().map(OutcomeRules::likeness).toList())
                .flatMap(common -> examples.stream()
                        .filter(example -> likeness(example).equals(common))
                        .reduce((earlier, later) -> later))
                .orElse(null);
        return new Share(count, ended, typical);
    }

    /** Tasks that overload turns away must not hide that the others fail. */
    private static long endedInARun(Sample sample) {
        PoolStats stats = sample.stats();
        return stats.ended()
                - stats.dropped()
                - stats.shed()
                - sample.failures().expired().total();
    }

    private static List<String> likeness(FailedTask failure) {
        return List.of(failure.task(), failure.type());
    }

    private Draft draft(Kind kind, Share share, String what, String figure) {
        return new Draft(
                        kind,
                        number(share.count()) + " of the " + count(share.ended(), "task")
                                + (kind == Kind.TASKS_EXPIRING ? " that ended " : " that ran ") + pool.inTheWindow()
                                + " " + what)
                .about(share.task())
                .figure(figure, share.count())
                .figure("ended", share.ended());
    }

    private void failing() {
        Share share = share(Kind.TASKS_FAILING, Sample.Failures::thrown);
        if (share == null) {
            return;
        }
        FailedTask example = share.example();
        boolean timeouts = example != null && example.isTimeout();
        String what =
                example == null ? "threw." : "threw. " + quote(example.task()) + " threw " + example.describe() + ".";
        found.add(draft(Kind.TASKS_FAILING, share, what, "failed")
                .roleIf(timeouts, Role.SLOWNESS)
                .roleIf(timeouts && share.isMost(), Role.BOTTLENECK)
                .remedy("Fix what the exception names; more threads will not help. If a service refuses or is down,"
                        + " send it less at once, and pause between retries."));
    }

    private void timingOut() {
        Share share = share(Kind.TASKS_TIMING_OUT, Sample.Failures::timedOut);
        if (share != null) {
            found.add(draft(Kind.TASKS_TIMING_OUT, share, "timed out" + share.suchAs(), "timedOut")
                    .role(Role.SLOWNESS)
                    .roleIf(share.isMost(), Role.BOTTLENECK)
                    .showingBlockedWorkers()
                    .remedy(remedies -> "Find out why they take so long" + remedies.whereBlocked()
                            + "; more threads will not help. If that time is normal, raise the timeout."));
        }
    }

    private void expiring() {
        Share share = share(Kind.TASKS_EXPIRING, Sample.Failures::expired);
        if (share != null) {
            found.add(draft(Kind.TASKS_EXPIRING, share, "timed out before they started" + share.suchAs(), "expired")
                    .role(Role.QUEUEING)
                    .figure("queued", pool.stats().queued())
                    .showingBlockedWorkers()
                    .remedy(Remedies::moreThroughput));
        }
    }

    private void slowDownstream() {
        Baseline.Usual usual = pool.history().usual;
        List<Sample> span = pool.history().covering(pool.times().trend());
        if (usual == null || usual.blockedNanosPerTask() < LEAST_CALL_NANOS || span.isEmpty()) {
            return;
        }
        for (List<Sample> half : History.halves(span)) {
            long blocked = rise(half, sample -> sample.workers().blockedNanos());
            if (rise(half, sample -> sample.workers().blockedRuns()) < MIN_SLOW_RUNS
                    || !usual.isExceeded(SLOWDOWN, blocked, rise(half, Sample::finished))) {
                return;
            }
        }
        // More arrivals, or a backlog that is being worked off, mean other work and not a slower downstream.
        long arrived = rise(span, Sample::arrived);
        long finished = rise(span, Sample::finished);
        if (arrived > 2 * usual.arrivalsPerNano() * rise(span, Sample::at) || 3 * arrived < 2 * finished) {
            return;
        }
        long each = rise(span, sample -> sample.workers().blockedNanos()) / finished;
        long before = Math.max(1_000_000, (long) usual.blockedNanosPerTask());
        found.add(new Draft(
                        Kind.SLOW_DOWNSTREAM,
                        "Tasks are blocked for about " + time(each) + " each, up from " + time(before) + ".")
                .role(Role.BOTTLENECK)
                .role(Role.SLOWS_TASKS)
                .role(Role.SLOWNESS)
                .time("blockedPerTask", each)
                .time("usual", before)
                .figure("blockedThreads", pool.stats().blockedThreads())
                .showingBlockedWorkers()
                .remedy(remedies -> "What they wait for" + remedies.whereBlocked() + " has slowed: look there first."
                        + " More threads would load it further. Give the calls a time limit"
                        + (pool.group() != null && pool.group().limit().isPresent()
                                ? "."
                                : ", and keep them from taking every thread with a group that has a limit.")));
    }
}
