package io.millrace.internal.diagnosis;

import static io.millrace.internal.diagnosis.Words.count;
import static io.millrace.internal.diagnosis.Words.time;

import io.millrace.Finding.Kind;
import io.millrace.PoolState;
import io.millrace.PoolStats;
import io.millrace.TaskRejectedException.Reason;
import java.util.List;

/** The rules about pausing and shutting down. */
record LifeRules(Situation pool, Witnesses witnesses, List<Draft> found) {
    void apply() {
        pausedWithWork();
        workAfterShutdown();
        shutdownStuck();
    }

    private void pausedWithWork() {
        if (pool.life().paused() && pool.now().workWaits()) {
            long queued = pool.stats().queued();
            int submitters = pool.now().waitingSubmitters();
            found.add(new Draft(
                            Kind.PAUSED_WITH_WORK,
                            "The pool is paused, with " + count(queued, "task") + " waiting to start"
                                    + (submitters == 0 ? "." : " and " + count(submitters, "submitter") + " held up."))
                    .figure("queued", queued)
                    .figure("waitingSubmitters", submitters)
                    .time("oldestWait", pool.stats().oldestWait().toNanos())
                    .remedy("Call resume(), or stop what submits while the pool is paused."));
        }
    }

    private void workAfterShutdown() {
        long ago = pool.life().sinceRefusedAfterShutdown();
        if (ago < pool.times().window()) {
            long refused = pool.now().refusals().getOrDefault(Reason.SHUT_DOWN, 0L);
            found.add(new Draft(
                            Kind.WORK_AFTER_SHUTDOWN,
                            "The pool was shut down " + time(pool.life().sinceShutdown())
                                    + " ago, and has since refused " + count(refused, "task") + ".")
                    .figure("refused", refused)
                    .time("sinceShutdown", pool.life().sinceShutdown())
                    .time("sinceLastRefusal", Math.max(0, ago))
                    .remedy("Stop what submits before closing the pool. If a framework shut it down, give that"
                            + " framework pool.unowned()."));
        }
    }

    private void shutdownStuck() {
        PoolState state = pool.life().state();
        long patience = pool.times().shutdown();
        if (state == PoolState.RUNNING
                || state == PoolState.TERMINATED
                || pool.life().sinceShutdown() < patience) {
            return;
        }
        PoolStats stats = pool.stats();
        List<ThreadFacts> holders = pool.busyWorkers().stream()
                .filter(worker -> worker.runningNanos() >= patience)
                .toList();
        boolean onlyTimers = stats.pendingTimers() > 0 && stats.busyThreads() == 0 && stats.queued() == 0;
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
                        "The shutdown began " + time(pool.life().sinceShutdown()) + " ago, and waits for " + cause
                                + ".")
                .time("sinceShutdown", pool.life().sinceShutdown())
                .figure("running", stats.busyThreads())
                .figure("queued", stats.queued())
                .figure("pendingTimers", stats.pendingTimers())
                .threads(witnesses.withOwners(holders))
                .remedy(remedy));
    }
}
