package io.millrace.internal.diagnosis;

import static io.millrace.internal.evidence.History.perSecond;
import static io.millrace.internal.evidence.History.rise;
import static io.millrace.internal.evidence.Text.count;
import static io.millrace.internal.evidence.Text.number;
import static io.millrace.internal.evidence.Text.quote;

import io.millrace.Finding.Kind;
import io.millrace.internal.evidence.PoolFacts;
import io.millrace.internal.evidence.Sample;
import io.millrace.internal.evidence.Text;
import java.util.List;

/** The rules about work that gets done, but wastefully. */
record WasteRules(PoolFacts pool, List<Draft> found) {
    private static final long TINY_TASK_NANOS = 1_000;
    private static final int MIN_IN_CHURN = 8;
    private static final int MIN_ROUNDS_OF_CHURN = 4;
    private static final int MIN_LEAKED = 16;

    /** Pools that were numbered and built in one go may be shards, but not so many. */
    private static final int MAX_SHARDS = 100;

    void apply() {
        leakedPools();
        churn();
        tinyTasks();
    }

    private void leakedPools() {
        PoolFacts.Namesakes pools = pool.namesakes();
        boolean mayBeShards = pools.sameName() < MIN_LEAKED
                && pools.builtOverNanos() < pool.times().window()
                && pools.idle() <= MAX_SHARDS;
        if (pools.idle() < MIN_LEAKED || mayBeShards) {
            return;
        }
        StackTraceElement builtAt = pools.builtAt();
        found.add(new Draft(
                        Kind.LEAKED_POOLS,
                        count(pools.open(), "pool") + " named like "
                                + quote(pool.config().name())
                                + " are open, and most stand idle."
                                + (builtAt == null ? "" : " The latest was built at " + Text.shortFrame(builtAt) + "."))
                .figure("open", pools.open())
                .figure("idle", pools.idle())
                .remedy("Build one pool and share it; keys, groups and tenants keep its work apart. Or close each pool,"
                        + " as try-with-resources does."));
    }

    private void churn() {
        List<Sample> span = pool.history().within(pool.times().window());
        long started = rise(span, sample -> sample.stats().threadsStarted());
        long retired = started - rise(span, sample -> sample.stats().threads());
        int most = 0;
        int rounds = 0;
        for (int i = 1; i < span.size(); i++) {
            most = Math.max(most, span.get(i).stats().threads());
            rounds += rise(span.subList(i - 1, i + 1), sample -> sample.stats().threadsStarted()) > 0 ? 1 : 0;
        }
        // A trickle is sampled only every few seconds. No round starts more workers than the pool has ever had.
        long leastRounds = Math.max(rounds, started / Math.max(1, pool.stats().peakThreads()));
        if (leastRounds >= MIN_ROUNDS_OF_CHURN && Math.min(started, retired) >= Math.max(MIN_IN_CHURN, 2L * most)) {
            found.add(new Draft(
                            Kind.THREAD_CHURN,
                            count(started, "worker") + " started and " + number(retired) + " retired "
                                    + pool.inTheWindow() + ".")
                    .figure("started", started)
                    .figure("retired", retired)
                    .figure("keepAliveMillis", pool.config().keepAlive().toMillis())
                    .remedy(remedies -> "Raise " + remedies.idleTime() + " above the gap between bursts, or raise "
                            + remedies.minThreads() + "."));
        }
    }

    private void tinyTasks() {
        List<Sample> span = pool.history().covering(pool.times().steady());
        long ran = span.isEmpty() ? 0 : rise(span, Sample::finished);
        if (ran == 0) {
            return;
        }
        // A sample can miss a worker between two tasks, so all that could have been on a CPU are counted.
        int workers = span.stream()
                .mapToInt(sample -> Math.max(
                        sample.stats().busyThreads(), Math.min(sample.stats().threads(), pool.cores())))
                .max()
                .orElse(0);
        long each = rise(span, Sample::at) * Math.max(1, workers) / ran;
        if (each < TINY_TASK_NANOS) {
            long perSecond = perSecond(span, Sample::finished);
            found.add(new Draft(
                            Kind.TINY_TASKS,
                            number(perSecond) + " tasks end a second. Each takes at most " + Math.max(1, each)
                                    + " ns of a worker, much of it for scheduling.")
                    .figure("tasksPerSecond", perSecond)
                    .figure("nanosPerTask", each)
                    .remedy("Work in batches: give each task many items, or use forEach, which sizes its own."));
        }
    }
}
