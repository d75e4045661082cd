package io.millrace.bench.rows;

import static io.millrace.bench.rows.Contender.FJP;
import static io.millrace.bench.rows.Contender.KOTLIN_LIMITED;
import static io.millrace.bench.rows.Contender.MILLRACE_DEFAULT;
import static io.millrace.bench.rows.Contender.MILLRACE_VIRTUAL;
import static io.millrace.bench.rows.Contender.RESILIENCE4J;
import static io.millrace.bench.rows.Contender.TPE;
import static io.millrace.bench.rows.Contender.VIRTUAL;
import static io.millrace.bench.rows.Method.once;
import static io.millrace.bench.rows.Method.timed;
import static io.millrace.bench.rows.Row.PER_TASK;

import io.millrace.bench.rows.Method.Observed;
import java.util.List;
import java.util.concurrent.ExecutorService;

/** The rows of groups, tenants and virtual threads. */
record GroupRows(Scale scale) {
    private static final List<Contender> BULKHEADS = List.of(MILLRACE_DEFAULT, TPE);
    private static final List<Contender> VIRTUALS = List.of(MILLRACE_VIRTUAL, VIRTUAL);

    List<Row> groups() {
        int burst = scale.of(5_000);
        TakingTurns turns = new TakingTurns(scale.of(128));
        return List.of(
                new Row(
                        "limited",
                        PER_TASK,
                        timed(burst, pool -> Feed.of(Bulkheads.oneTaskACore(pool), 1, burst, 0)),
                        List.of(MILLRACE_DEFAULT, FJP, TPE, KOTLIN_LIMITED, RESILIENCE4J),
                        Target.speed(1.5)),
                tenants("tenants", 10_000, Target.cost(3, "limited")),
                tenants("tenants-1m", 1_000_000, Target.flatFrom("tenants")),
                new Row(
                        "neighbour",
                        "µs, p99 wait",
                        new Observed(1, 1, new Neighbour(scale.of(700))),
                        BULKHEADS,
                        Target.within(1_000, TPE)),
                new Row("twenty", "ms", new Observed(1, 1, turns::millis), BULKHEADS, Target.speed(1)),
                new Row("twenty-threads", "threads", once(turns::threads), BULKHEADS, Target.cost(0.25)));
    }

    List<Row> virtual() {
        int burst = scale.of(5_000);
        int crowd = scale.of(20_000);
        int blockers = scale.of(8_000);
        return List.of(
                new Row(
                        "crowd",
                        "ms",
                        new Observed(3, 3, pool -> ColdStart.crowd(pool, crowd)),
                        VIRTUALS,
                        Target.speed(0.85)),
                new Row("crowd-cold", "ms", Method.inColdJvm(pool -> ColdStart.crowd(pool, crowd)), VIRTUALS),
                new Row(
                        "sockets-virtual",
                        "ms",
                        new Observed(3, 2, pool -> ColdStart.sockets(pool, blockers)),
                        VIRTUALS,
                        Target.speed(0.9)),
                new Row(
                        "nested-virtual",
                        "ms",
                        new Observed(30, 9, pool -> ColdStart.nested(pool, scale.of(3_000))),
                        VIRTUALS),
                new Row("surge-virtual", "ms, p99", once(new Surge(scale.of(2_500))), VIRTUALS, Target.speed(0.9)),
                new Row(
                        "feed1-virtual",
                        PER_TASK,
                        timed(burst, pool -> feedWithLatch(Pools.start(pool), burst)),
                        VIRTUALS,
                        Target.speed(0.85)),
                new Row(
                        "limited-virtual",
                        "ms",
                        new Observed(4, 3, new VirtualLimit(crowd)::millis),
                        VIRTUALS,
                        Target.speed(1)),
                new Row(
                                "waiting-bytes",
                                "bytes a task",
                                Method.inColdJvm(new VirtualLimit(scale.of(1_000_000))::bytesWaiting),
                                VIRTUALS,
                                Target.cost(0.1))
                        .withHeap(2_048));
    }

    private Row tenants(String name, int tenants, Target target) {
        int burst = scale.of(5_000);
        Method method = timed(burst, pool -> new TenantFeed(pool, scale.of(tenants), burst));
        return new Row(name, PER_TASK, method, List.of(MILLRACE_DEFAULT), target);
    }

    /** A {@link Tally} keeps a count for each thread, and here each task has a new one. */
    private static Workload feedWithLatch(ExecutorService executor, int tasks) {
        return new PoolWorkload<>(executor) {
            @Override
            public void round(int caller) {
                Waits.runAll(pool, tasks, () -> {});
            }
        };
    }
}
