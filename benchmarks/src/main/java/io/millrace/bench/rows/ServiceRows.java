package io.millrace.bench.rows;

import static io.millrace.bench.rows.Contender.BOOT;
import static io.millrace.bench.rows.Contender.CACHED;
import static io.millrace.bench.rows.Contender.FJP;
import static io.millrace.bench.rows.Contender.KOTLIN;
import static io.millrace.bench.rows.Contender.MILLRACE_DEFAULT;
import static io.millrace.bench.rows.Contender.MILLRACE_STARTER;
import static io.millrace.bench.rows.Contender.TPE;
import static io.millrace.bench.rows.Contender.VIRTUAL;
import static io.millrace.bench.rows.Method.once;
import static io.millrace.bench.rows.Method.timed;
import static io.millrace.bench.rows.Row.PER_TASK;

import io.millrace.bench.rows.Method.Observed;
import java.util.List;
import java.util.stream.Stream;

/** The rows that are shaped as services use a pool. */
record ServiceRows(Scale scale) {
    private static final List<Contender> FIXED = List.of(MILLRACE_DEFAULT, FJP, TPE);
    private static final List<Contender> ELASTIC = List.of(MILLRACE_DEFAULT, CACHED, VIRTUAL);
    private static final List<Contender> SPRING = List.of(MILLRACE_STARTER, BOOT);

    List<Row> cpu() {
        return List.of(
                paced("midrate-100", 100, 1),
                paced("midrate-1k", 1_000, 1),
                paced("midrate-10k", 10_000, 1),
                paced("midrate", 40_000, 1),
                paced("midrate-100k", 100_000, 1),
                paced("midrate-200k", 200_000, 1),
                paced("bursts-400", 400, 4),
                paced("bursts-4k", 4_000, 4),
                paced("bursts-40k", 40_000, 4),
                paced("bursts-200k", 200_000, 8));
    }

    List<Row> service() {
        int chains = scale.of(400);
        int actors = scale.of(300);
        int burst = scale.of(5_000);
        int futures = scale.of(2_000);
        return List.of(
                scatter("scatter", 6, 15, Target.speed(1, TPE)),
                scatter("scatter-2", 2, 100),
                scatter("scatter-32", 32, 5),
                new Row("surge", "ms, p99", once(new Surge(scale.of(2_500))), ELASTIC, Target.speed(0.75)),
                new Row(
                        "fanoutcold",
                        "ms",
                        once(new FanOut(scale.of(40), scale.of(150), scale.of(7))),
                        ELASTIC,
                        Target.speed(0.85)),
                new Row(
                        "crowd-workers",
                        "ms",
                        Method.inColdJvm(pool -> ColdStart.crowd(pool, scale.of(20_000))),
                        List.of(MILLRACE_DEFAULT, VIRTUAL)),
                new Row(
                        "chains",
                        "ns a stage",
                        timed(chains * 12, pool -> new Chains(Pools.start(pool), chains, 12)),
                        FIXED,
                        Target.speed(1.5)),
                new Row(
                        "actors",
                        "ns a hop",
                        timed(actors * 200, pool -> new Actors(Pools.start(pool), actors, 200)),
                        List.of(MILLRACE_DEFAULT, FJP, KOTLIN),
                        Target.speed(1.5)),
                new Row(
                        "context",
                        PER_TASK,
                        timed(burst, pool -> new ContextFeed(pool, burst)),
                        FIXED,
                        Target.speed(1.5)),
                new Row(
                        "deadline",
                        PER_TASK,
                        timed(futures, pool -> new Deadlines(Pools.start(pool), futures)),
                        FIXED,
                        Target.speed(1.5)));
    }

    List<Row> programs() {
        int burst = scale.of(5_000);
        int calls = scale.of(2_000);
        return Stream.of(
                        new Row(
                                "starter",
                                PER_TASK,
                                timed(burst, pool -> Feed.of(BootApplication.executor(pool), 1, burst, 0)),
                                SPRING,
                                Target.speed(1)),
                        new Row(
                                "starter-async",
                                "ns a call",
                                timed(calls, pool -> BootApplication.asyncCalls(pool, calls)),
                                SPRING,
                                Target.speed(1)),
                        new Row(
                                "lucene",
                                "ns a search",
                                timed(
                                        SlicedSearch.QUERIES,
                                        pool -> new SlicedSearch(Pools.start(pool), scale.of(4_000))),
                                FIXED,
                                Target.speed(1)),
                        new Row(
                                "jackson",
                                "ns a document",
                                timed(calls, pool -> new JsonDocuments(Pools.start(pool), calls)),
                                FIXED,
                                Target.speed(1)))
                .map(Row::withLongIterations)
                .toList();
    }

    private Row paced(String name, int tasksASecond, int burst) {
        // At the slowest rates the watchdog's sample, one in 10 s, is a large part of the cost.
        Probe probe = new PacedLoad(tasksASecond, burst, scale.millis(Math.max(500, 1_100_000 * burst / tasksASecond)));
        return new Row(name, "µs of CPU a task", once(probe), FIXED, Target.cost(1.5, TPE));
    }

    private Row scatter(String name, int parts, int partMicros, Target... targets) {
        return new Row(name, "µs", new Observed(3, 2, new Scatter(parts, partMicros, scale.of(700))), FIXED, targets);
    }
}
