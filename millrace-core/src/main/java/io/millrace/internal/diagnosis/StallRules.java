package io.millrace.internal.diagnosis;

import static io.millrace.internal.evidence.History.mostly;
import static io.millrace.internal.evidence.History.rise;
import static io.millrace.internal.evidence.Text.count;
import static io.millrace.internal.evidence.Text.number;
import static io.millrace.internal.evidence.Text.time;

import io.millrace.Finding.Kind;
import io.millrace.internal.diagnosis.Draft.Role;
import io.millrace.internal.evidence.Holdup;
import io.millrace.internal.evidence.PoolFacts;
import io.millrace.internal.evidence.Sample;
import io.millrace.internal.evidence.Stacks;
import io.millrace.internal.evidence.ThreadFacts;
import java.util.List;
import java.util.function.Function;

/** The rules about a pool in which work waits and next to none gets done. */
record StallRules(PoolFacts pool, Stacks stacks, List<Draft> found) {
    private static final int MIN_RUNS_TO_JUDGE = 20;

    /** The kinds whose remedy is also that of a stall which they cause. Stuck tasks count if they may be deadlocked. */
    private static final List<Kind> CAUSES = List.of(
            Kind.CANNOT_START_THREADS,
            Kind.WAITING_ON_OWN_KEY,
            Kind.STUCK_TASK,
            Kind.RESOURCE_CONTENTION,
            Kind.LOCK_CONTENTION);

    void apply() {
        if (pool.lifecycle().paused()
                || busyWithoutResult()
                || !pool.history().stalled
                || pool.now().holdup() == Holdup.NONE) {
            return;
        }
        List<ThreadFacts> workers = workers();
        int max = pool.maxThreads();
        if (isFull() && workers.stream().allMatch(ThreadFacts::isMostlyBlocked)) {
            stall(
                    Kind.ALL_THREADS_BLOCKED,
                    "Every worker is blocked and the pool is at its maximum of " + count(max, "thread") + ".");
        } else if (!onlyComputes(workers) && !onlyKeysAreStuck(workers)) {
            stall(Kind.NO_PROGRESS, "The pool is not moving.");
        }
    }

    /** A group's own virtual threads take nothing from the rest of the pool. */
    private List<ThreadFacts> workers() {
        return pool.busyWorkers().stream()
                .filter(worker -> pool.config().virtualThreads() || !worker.isVirtual())
                .toList();
    }

    private boolean isFull() {
        return pool.now().supply().pool().busy() >= pool.maxThreads();
    }

    /** Such tasks are slow, but for all that is known they are getting on. */
    private static boolean onlyComputes(List<ThreadFacts> workers) {
        return !workers.isEmpty()
                && workers.stream().noneMatch(worker -> worker.isMostlyBlocked() || worker.isLongLived());
    }

    /** Any other work could go on, and the tasks that hold those keys have findings of their own. */
    private boolean onlyKeysAreStuck(List<ThreadFacts> workers) {
        return allWaitBehindKeys()
                && workers.stream().noneMatch(worker -> worker.isLongLived() && worker.waitingBehindKey() > 0);
    }

    private boolean allWaitBehindKeys() {
        return pool.now().holdup() == Holdup.KEY;
    }

    private void stall(Kind kind, String lead) {
        long queued = pool.stats().queued();
        int submitters = pool.now().waitingSubmitters();
        long stalledFor = pool.history().stalledFor;
        Function<Remedies, String> remedy = remedy();
        found.add(new Draft(
                        kind,
                        lead + " No task has ended for " + time(stalledFor) + ", with "
                                + (queued > 0 ? count(queued, "task") : count(submitters, "submitter")) + " waiting.")
                .role(Role.BOTTLENECK)
                .role(Role.SLOWS_TASKS)
                .figure("threads", pool.now().supply().pool().live())
                .figure("maxThreads", pool.maxThreads())
                .figure("queued", queued)
                .figure("waitingSubmitters", submitters)
                .time("stalledFor", stalledFor)
                .threads(stacks.withOwners(workers()))
                .accountingFor(workers())
                .remedy(remedy));
    }

    private Function<Remedies, String> remedy() {
        List<ThreadFacts> workers = workers();
        for (Kind kind : CAUSES) {
            for (Draft cause : found) {
                if (cause.kind == kind
                        && (kind != Kind.STUCK_TASK || cause.is(Role.MAY_BE_DEADLOCK))
                        && cause.is(Role.BOTTLENECK)
                        && (cause.group.isEmpty() || cause.holdsTheThreads)) {
                    return cause.remedy;
                }
            }
        }
        if (allWaitBehindKeys()) {
            return remedies ->
                    "All that waits is behind a running task of the same key. End that task, or give it no key.";
        }
        if (!workers.isEmpty() && workers.stream().allMatch(ThreadFacts::mayAwaitATask)) {
            return remedies -> "The workers wait for tasks that they submitted, and those have no thread. Chain them"
                    + " with thenCompose, or use fork and join. More threads only put this off.";
        }
        if (!isFull()) {
            String sizing = pool.config().sizing().toString();
            return remedies -> remedies.growsOnlyForALongQueue()
                    ? "The pool is below its maximum, but " + sizing + " adds no thread for this. Set "
                            + remedies.adaptiveSizing() + ", or wrap blocking calls in pool.blocking()."
                    : "The stacks show what the workers wait for: give those calls a time limit. The pool adds no thread"
                            + " while they queue for one thing, or while memory or file descriptors are short.";
        }
        if (2 * workers.stream().filter(ThreadFacts::isLongLived).count() > workers.size()) {
            return remedies ->
                    "Long-lived tasks hold the threads. To leave some for other work, " + remedies.moreThreads() + ".";
        }
        return remedies -> "The stacks show what the workers wait for: give those calls a time limit. If the waits are"
                + " normal, " + remedies.moreThreads() + "." + remedies.limitTheLargestGroup();
    }

    private boolean busyWithoutResult() {
        List<Sample> span = pool.history().covering(pool.times().window());
        int cpus = Math.min(pool.cores(), pool.maxThreads());
        List<ThreadFacts> computing =
                workers().stream().filter(worker -> !worker.isMostlyBlocked()).toList();
        if (computing.isEmpty() || !mostly(span, sample -> sample.computing() >= cpus)) {
            return false;
        }
        long completed = rise(span, sample -> sample.stats().completed());
        long ran = rise(span, Sample::finished);
        long slow =
                computing.stream().filter(worker -> worker.isSlow(pool.times())).count();
        boolean wasted = ran >= MIN_RUNS_TO_JUDGE && 10 * completed < ran;
        boolean spinning = pool.now().holdup() != Holdup.NONE && completed < MIN_RUNS_TO_JUDGE && slow >= cpus;
        if (wasted || spinning) {
            found.add(new Draft(
                            Kind.BUSY_WITHOUT_RESULT,
                            "Workers have been computing on " + count(cpus, "core") + " for "
                                    + time(rise(span, Sample::at)) + ", and " + count(completed, "task") + " completed"
                                    + (wasted ? " of " + number(ran) + " that ran." : " while work waited."))
                    .role(Role.BOTTLENECK)
                    .role(Role.SLOWS_TASKS)
                    .figure("completed", completed)
                    .figure("failed", rise(span, sample -> sample.stats().failed()))
                    .figure("ran", ran)
                    .figure("queued", pool.stats().queued())
                    .threads(stacks.withOwners(computing))
                    .accountingFor(computing)
                    .remedy(
                            wasted
                                    ? "Most runs fail, time out or are cancelled. Fix the cause, and pause between retries."
                                    : "Look in the stacks for a loop that spins or retries, and check the time spent in"
                                            + " garbage collection. More threads will not help."));
        }
        return wasted || spinning;
    }
}
