package io.millrace.internal.diagnosis;

import static io.millrace.internal.evidence.Text.quote;
import static io.millrace.internal.evidence.Text.time;

import io.millrace.Finding.Kind;
import io.millrace.PoolState;
import io.millrace.internal.diagnosis.Draft.Role;
import io.millrace.internal.evidence.Holdup;
import io.millrace.internal.evidence.PoolFacts;
import io.millrace.internal.evidence.Sample;
import java.util.List;
import java.util.Objects;

/** The rules about timers and periodic tasks. */
record TimerRules(PoolFacts pool, List<Draft> found) {
    void apply() {
        if (pool.lifecycle().state() == PoolState.RUNNING) {
            pool.deadSchedules().forEach(this::died);
        }
        if (!pool.lifecycle().paused() && pool.now().holdup() != Holdup.PAUSE && !waitForAWorker()) {
            fallBehind();
        }
    }

    private void died(PoolFacts.DeadSchedule dead) {
        long ago = Math.max(0, pool.now().at() - dead.at());
        found.add(
                new Draft(
                                Kind.PERIODIC_TASK_DIED,
                                "Periodic task " + quote(dead.failure().task()) + " will not run again. It ended "
                                        + time(ago) + " ago, with "
                                        + dead.failure().describe() + ".")
                        .about(dead.failure().task())
                        .time("sinceFailure", ago)
                        .time("period", dead.periodNanos())
                        .remedy(
                                "Schedule it again. To outlive a failure, schedule it through"
                                        + " withPeriodic(Periodic.CONTINUE_AFTER_FAILURE). If it was meant to end, cancel its future."));
    }

    /** One sample is not enough, since every timer is late just after the JVM was paused. */
    private boolean waitForAWorker() {
        long[] waits = pool.history().recent(pool.times().trend()).stream()
                .mapToLong(sample -> sample.timers().oldestWaitNanos())
                .filter(wait -> wait >= pool.times().late())
                .sorted()
                .toArray();
        if (waits.length < 2) {
            return false;
        }
        long longest = waits[waits.length - 1];
        found.add(new Draft(
                        Kind.LATE_TIMERS, "Timers that were due have waited up to " + time(longest) + " for a worker.")
                .role(Role.QUEUEING)
                .time("lateBy", longest)
                .figure("busyThreads", pool.stats().busyThreads())
                .showingBlockedWorkers()
                .remedy(remedies -> "Other tasks hold the threads. To leave one for timers, " + remedies.moreThreads()
                        + (pool.group() == null ? ", or put the long tasks in a group with a limit." : ".")));
        return true;
    }

    /** A task that is catching up after a pause is behind too, but by less with each run. */
    private void fallBehind() {
        List<Sample.Overrun> overruns = pool.history().recent(pool.times().window()).stream()
                .map(sample -> sample.timers().overrun())
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        if (overruns.isEmpty()) {
            return;
        }
        Sample.Overrun last = overruns.get(overruns.size() - 1);
        long[] behind = overruns.stream()
                .filter(overrun -> overrun.task().equals(last.task()))
                .mapToLong(Sample.Overrun::behindNanos)
                .toArray();
        int latest = behind.length - 1;
        if (latest >= 2
                && behind[latest] >= pool.times().late()
                && behind[latest] > behind[latest - 1]
                && behind[latest - 1] > behind[latest - 2]) {
            found.add(new Draft(
                            Kind.LATE_TIMERS,
                            "Periodic task " + quote(last.task()) + " is " + time(last.behindNanos())
                                    + " behind its schedule, and further with each run. Its period is "
                                    + time(last.periodNanos()) + ".")
                    .about(last.task())
                    .time("lateBy", last.behindNanos())
                    .time("period", last.periodNanos())
                    .remedy("Its runs never overlap, so more threads will not help. Make it quicker, lengthen its"
                            + " period, or use scheduleWithFixedDelay or Periodic.SKIP_MISSED_RUNS."));
        }
    }
}
