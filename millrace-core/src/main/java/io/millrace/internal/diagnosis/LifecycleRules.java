package io.millrace.internal.diagnosis;

import static io.millrace.internal.evidence.Text.count;
import static io.millrace.internal.evidence.Text.time;

import io.millrace.Finding.Kind;
import io.millrace.PoolState;
import io.millrace.PoolStats;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.internal.diagnosis.Draft.Role;
import io.millrace.internal.evidence.PoolFacts;
import io.millrace.internal.evidence.Stacks;
import io.millrace.internal.evidence.ThreadFacts;
import java.util.List;

/** The rules about pausing, shutting down, and starting threads. */
record LifecycleRules(PoolFacts pool, Stacks stacks, List<Draft> found) {
    void apply() {
        pausedWithWork();
        workAfterShutdown();
        if (pool.lifecycle().state() != PoolState.TERMINATED) {
            startFailures();
            shutdownStuck();
        }
    }

    private void pausedWithWork() {
        boolean refuses =
                pool.lately(sample -> sample.stats().rejected() + sample.stats().dropped()) > 0;
        if (pool.lifecycle().paused() && (pool.now().workWaits() || refuses)) {
            long queued = pool.stats().queued();
            int submitters = pool.now().waitingSubmitters();
            found.add(new Draft(
                            Kind.PAUSED_WITH_WORK,
                            "The pool is paused, with " + count(queued, "task") + " waiting to start"
                                    + (submitters == 0 ? "." : " and " + count(submitters, "submitter") + " held up."))
                    .role(Role.BOTTLENECK)
                    .figure("queued", queued)
                    .figure("waitingSubmitters", submitters)
                    .time("oldestWait", pool.stats().oldestWait().toNanos())
                    .remedy("Call resume(), or stop what submits while the pool is paused."));
        }
    }

    private void workAfterShutdown() {
        long ago = pool.lifecycle().sinceRefusedAfterShutdown();
        if (ago < pool.times().window()) {
            long refused = pool.now().refusals().getOrDefault(Reason.SHUT_DOWN, 0L);
            long sinceShutdown = pool.lifecycle().sinceShutdown();
            found.add(new Draft(
                            Kind.WORK_AFTER_SHUTDOWN,
                            "The pool was shut down " + time(sinceShutdown) + " ago, and has since refused "
                                    + count(refused, "task") + ".")
                    .figure("refused", refused)
                    .time("sinceShutdown", sinceShutdown)
                    .time("sinceLastRefusal", Math.max(0, ago))
                    .remedy("Stop what submits before closing the pool. If a framework shut it down, give that"
                            + " framework pool.unowned()."));
        }
    }

    private void startFailures() {
        long failures = pool.lately(sample -> sample.stats().threadStartFailures());
        if (failures > 0) {
            found.add(new Draft(
                            Kind.CANNOT_START_THREADS,
                            count(failures, "attempt") + " to start a worker failed " + pool.inTheWindow() + ".")
                    .role(Role.BOTTLENECK)
                    .figure("failures", failures)
                    .figure("threads", pool.stats().threads())
                    .remedy("The log has the cause. Check the thread factory, and the limits on processes and memory"
                            + " of the user or container."));
        }
    }

    private void shutdownStuck() {
        PoolState state = pool.lifecycle().state();
        long sinceShutdown = pool.lifecycle().sinceShutdown();
        long threshold = pool.times().stall();
        if (state == PoolState.RUNNING || sinceShutdown < threshold / 5) {
            return;
        }
        PoolStats stats = pool.stats();
        // A drain that still has tasks to start is stuck only if none of them moves.
        boolean drains = stats.queued() > 0 && !pool.history().stalled;
        List<ThreadFacts> holders = pool.busyWorkers().stream()
                .filter(worker -> !drains && worker.runningNanos() >= threshold)
                .toList();
        boolean onlyTimers = sinceShutdown >= threshold
                && stats.pendingTimers() > 0
                && stats.busyThreads() == 0
                && stats.queued() == 0;
        if (holders.isEmpty() && !onlyTimers) {
            return;
        }
        String cause = onlyTimers
                ? count(stats.pendingTimers(), "timer") + " not yet due"
                : count(holders.size(), "task") + " still running";
        String remedy;
        if (onlyTimers) {
            remedy = "shutdown() lets one-shot timers fire. Cancel them, or use close(), which does.";
        } else if (state == PoolState.DRAINING) {
            remedy = "Tell these tasks to end before closing the pool, or use shutdownWithin(grace), which interrupts"
                    + " them once the grace has passed.";
        } else {
            remedy = "Call shutdownNow() if they have not been interrupted. If they have, they ignore it: let"
                    + " InterruptedException end the task, check the status in loops, and close what they read from.";
        }
        found.add(new Draft(
                        Kind.SHUTDOWN_STUCK,
                        "The shutdown began " + time(sinceShutdown) + " ago, and waits for " + cause + ".")
                .role(Role.BOTTLENECK)
                .time("sinceShutdown", sinceShutdown)
                .figure("running", stats.busyThreads())
                .figure("queued", stats.queued())
                .figure("pendingTimers", stats.pendingTimers())
                .threads(stacks.withOwners(holders))
                .accountingFor(holders)
                .remedy(remedy));
    }
}
