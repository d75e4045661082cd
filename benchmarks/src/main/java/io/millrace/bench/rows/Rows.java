package io.millrace.bench.rows;

import static io.millrace.bench.rows.Contender.CACHED;
import static io.millrace.bench.rows.Contender.FJP;
import static io.millrace.bench.rows.Contender.FJP_TIMERS;
import static io.millrace.bench.rows.Contender.GUAVA;
import static io.millrace.bench.rows.Contender.JBOSS;
import static io.millrace.bench.rows.Contender.JETTY;
import static io.millrace.bench.rows.Contender.KOTLIN;
import static io.millrace.bench.rows.Contender.MILLRACE;
import static io.millrace.bench.rows.Contender.MILLRACE_DEFAULT;
import static io.millrace.bench.rows.Contender.MILLRACE_MONITORED;
import static io.millrace.bench.rows.Contender.NETTY;
import static io.millrace.bench.rows.Contender.STPE;
import static io.millrace.bench.rows.Contender.STREAM;
import static io.millrace.bench.rows.Contender.TPE;
import static io.millrace.bench.rows.Contender.TPE_256;
import static io.millrace.bench.rows.Contender.TPE_BOUNDED;
import static io.millrace.bench.rows.Contender.TPE_HEAP;
import static io.millrace.bench.rows.Contender.TPE_LTQ;
import static io.millrace.bench.rows.Contender.VIRTUAL;
import static io.millrace.bench.rows.Method.once;
import static io.millrace.bench.rows.Method.timed;
import static io.millrace.bench.rows.Pools.CORES;
import static io.millrace.bench.rows.Row.PER_TASK;

import io.millrace.bench.rows.Graphs.Shape;
import io.millrace.bench.rows.Method.Observed;
import io.millrace.bench.rows.Method.Timed;
import io.millrace.bench.rows.TimerChurn.Order;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;

/** Every row, with its sizes, pools and targets. */
public final class Rows {
    private static final List<Contender> GENERAL =
            List.of(MILLRACE, MILLRACE_DEFAULT, FJP, TPE, TPE_LTQ, JBOSS, JETTY, KOTLIN);
    private static final List<Contender> LEADING = List.of(MILLRACE, FJP, TPE_LTQ, JBOSS);
    private static final List<Contender> BOUNDED = List.of(MILLRACE, FJP, TPE_BOUNDED);
    private static final List<Contender> ELASTIC = List.of(MILLRACE_DEFAULT, TPE_256, CACHED, VIRTUAL);
    private static final List<Contender> SCHEDULERS = List.of(MILLRACE_DEFAULT, STPE, FJP_TIMERS, NETTY);

    private static final int BURST = 5_000;
    private static final int FUTURES = 2_000;
    private static final int PENDING_TIMERS = 200_000;

    private final Scale scale;

    private Rows(Scale scale) {
        this.scale = scale;
    }

    /** {@return the rows by the name of their group, in the order of the table} */
    public static Map<String, List<Row>> groups() {
        return shrunk(1);
    }

    /** {@return the row of this name} */
    public static Row named(String name) {
        return groups().values().stream()
                .flatMap(List::stream)
                .filter(row -> row.name().equals(name))
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException("no row is named " + name));
    }

    /** The same rows with a fraction of the work, for tests. */
    static Map<String, List<Row>> shrunk(int divisor) {
        Scale scale = new Scale(divisor);
        Rows rows = new Rows(scale);
        ServiceRows services = new ServiceRows(scale);
        GroupRows groupRows = new GroupRows(scale);
        Map<String, List<Row>> groups = new LinkedHashMap<>();
        groups.put("service", services.service());
        groups.put("cpu", services.cpu());
        groups.put("programs", services.programs());
        groups.put("groups", groupRows.groups());
        groups.put("virtual", groupRows.virtual());
        groups.put("engine", rows.engine());
        groups.put("sizing", rows.sizing());
        groups.put("features", rows.features());
        groups.put("memory", rows.memory());
        groups.put("monitoring", rows.monitoring());
        groups.put("scaling", rows.scaling());
        groups.put("variations", rows.variations());
        return groups;
    }

    private List<Row> engine() {
        int futures = size(FUTURES);
        int trips = size(100);
        // Two seconds of work, unless that would pass the default capacity.
        Probe urgent = new Urgent(size(Math.min(20_000 * CORES, 65_000)), 100, size(400), 1_000);
        return List.of(
                new Row("feed1", PER_TASK, feed(1, BURST, 0), GENERAL, Target.speed(1.5)),
                new Row("feed4", PER_TASK, feed(4, BURST, 0), GENERAL, Target.speed(1.3)),
                new Row("spawn", PER_TASK, spawn(65_536, 0), GENERAL, Target.speed(1.5)),
                new Row(
                        "futures",
                        PER_TASK,
                        timed(futures, pool -> new Futures(Pools.start(pool), futures)),
                        GENERAL,
                        Target.speed(1)),
                new Row(
                        "roundtrip",
                        "ns a trip",
                        timed(trips, pool -> new RoundTrip(Pools.start(pool), trips)),
                        GENERAL,
                        Target.speed(8)),
                new Row("trickle", "µs of CPU a task", once(new Trickle(size(800))), GENERAL, Target.cost(1.3)),
                new Row(
                        "urgent",
                        "µs, p90 wait",
                        once(urgent),
                        List.of(MILLRACE, MILLRACE_DEFAULT, TPE_HEAP, FJP, TPE, JBOSS, JETTY, KOTLIN),
                        Target.cost(1.5, TPE_HEAP)));
    }

    private List<Row> sizing() {
        int blockers = size(8_000);
        int argument = fibonacciArgument();
        Probe urgentLong = new Urgent(size(40 * CORES), size(50_000), size(40), size(30_000));
        return List.of(
                new Row(
                        "urgentlong",
                        "µs, p90 wait",
                        once(urgentLong),
                        List.of(MILLRACE_DEFAULT, TPE_HEAP),
                        Target.cost(0.1, TPE_HEAP)),
                new Row(
                        "sleepy",
                        "ms",
                        new Observed(3, 3, pool -> ColdStart.sleepy(pool, blockers)),
                        ELASTIC,
                        Target.cost(1.15)),
                new Row(
                        "sockets",
                        "ms",
                        new Observed(3, 2, pool -> ColdStart.sockets(pool, blockers)),
                        ELASTIC,
                        Target.cost(1.15)),
                new Row(
                        "compute",
                        "threads",
                        once(pool -> ColdStart.threadsToCompute(pool, size(500 * CORES))),
                        List.of(MILLRACE_DEFAULT, TPE_256, CACHED),
                        Target.atMost(CORES + 1)),
                new Row(
                        "forkjoin",
                        "ns a fork",
                        timed(Fibonacci.forks(argument), pool -> new Fibonacci(Pools.start(pool), argument, false)),
                        List.of(MILLRACE, MILLRACE_DEFAULT, FJP),
                        Target.speed(0.6)));
    }

    private List<Row> features() {
        int skewed = size(10_000);
        int heavy = Work.steps(10);
        return List.of(
                new Row(
                        "timers",
                        "ns a timer",
                        timers(PENDING_TIMERS, Order.OLDEST),
                        SCHEDULERS,
                        Target.speed(1),
                        Target.speed(2, STPE)),
                new Row(
                        "timers-random",
                        "ns a timer",
                        timers(PENDING_TIMERS, Order.RANDOM),
                        SCHEDULERS,
                        Target.speed(1),
                        Target.speed(2, STPE)),
                new Row(
                        "lateness",
                        "µs, p90",
                        new Observed(3, 2, new Lateness(size(1_600), 90)),
                        SCHEDULERS,
                        Target.speed(0.75, STPE)),
                new Row(
                        "lateness-p99",
                        "µs, p99",
                        new Observed(3, 2, new Lateness(size(1_600), 99)),
                        SCHEDULERS,
                        Target.within(1_000, STPE)),
                keyed("keyed-few", 8),
                keyed("keyed-many", 10_000),
                loop("foreach-even", size(100_000), index -> 16, Target.speed(1)),
                loop("foreach-skewed", skewed, index -> index < skewed / 20 ? heavy : 16, Target.speed(1)),
                graph("graph-chain", Shape.CHAIN, 10_000, true, Target.speed(1)),
                graph("graph-wide", Shape.WIDE, 10_000, true, Target.speed(1)),
                new Row(
                                "shedding",
                                "% of capacity on time",
                                once(new Overload(Duration.ofMillis(size(1_200)))),
                                List.of(MILLRACE_DEFAULT, TPE, TPE_BOUNDED),
                                Target.atLeast(85))
                        .whereMoreIsBetter());
    }

    private List<Row> memory() {
        List<Contender> pools = List.of(MILLRACE_DEFAULT, FJP, TPE);
        int rounds = size(100);
        Probe execute = pool -> Footprint.allocated(Feed.of(Pools.start(pool), 1, BURST, 0), BURST, rounds);
        Probe submit = pool -> Footprint.allocated(new Futures(Pools.start(pool), FUTURES), FUTURES, 2 * rounds)
                - Futures.ownBytesATask();
        return List.of(
                new Row("execute-bytes", "bytes a task", once(execute), pools, Target.atMost(8)),
                new Row("submit-bytes", "bytes a task", once(submit), pools, Target.atMost(48)),
                new Row(
                        "timer-bytes",
                        "bytes a timer",
                        once(pool -> Footprint.pendingTimer(pool, size(PENDING_TIMERS))),
                        SCHEDULERS,
                        Target.atMost(96)),
                new Row(
                        "idle-heap",
                        "KB a pool",
                        once(pool -> Footprint.idleHeap(pool, size(40))),
                        pools,
                        Target.atMost(64)),
                new Row(
                        "idle-cpu",
                        "µs of CPU a second",
                        once(pool -> Footprint.idleCpu(pool, Duration.ofMillis(size(800)))),
                        pools,
                        Target.atMost(0)));
    }

    private List<Row> monitoring() {
        List<Contender> pools = List.of(MILLRACE, MILLRACE_MONITORED);
        Target cheap = Target.speed(0.9, MILLRACE);
        Probe growth = pool -> Monitored.heapGrowth(pool, size(100_000_000), size(10_000_000));
        return List.of(
                new Row("feed1-monitored", PER_TASK, feed(1, BURST, 0), pools, cheap).withLongIterations(),
                new Row("spawn-monitored", PER_TASK, spawn(65_536, 0), pools, cheap).withLongIterations(),
                new Row(
                        "monitored-heap",
                        "KB of growth",
                        once(growth),
                        List.of(MILLRACE_MONITORED),
                        Target.atMost(1_024)));
    }

    private List<Row> scaling() {
        List<Contender> queues = List.of(MILLRACE, FJP);
        List<Contender> timers = List.of(MILLRACE_DEFAULT);
        Target flatQueue = Target.flatFrom("queued-100k");
        Target flatTimers = Target.flatFrom("timers-100k");
        return List.of(
                new Row("queued-100k", PER_TASK, backlog(100_000, Pools::unbounded), queues),
                new Row("queued-1m", PER_TASK, backlog(1_000_000, Pools::unbounded), queues, flatQueue),
                new Row("queued-10m", PER_TASK, backlog(10_000_000, Pools::unbounded), queues, flatQueue)
                        .withHeap(2_048),
                new Row("timers-100k", "ns a timer", timers(100_000, Order.OLDEST), timers),
                new Row("timers-1m", "ns a timer", timers(1_000_000, Order.OLDEST), timers, flatTimers).withHeap(1_024),
                new Row("timers-10m", "ns a timer", timers(10_000_000, Order.OLDEST), timers, flatTimers)
                        .withHeap(3_072),
                graph("graph-chain-1m", Shape.CHAIN, 1_000_000, true, Target.flatFrom("graph-chain"))
                        .withHeap(1_024),
                graph("graph-wide-1m", Shape.WIDE, 1_000_000, true, Target.flatFrom("graph-wide"))
                        .withHeap(1_024));
    }

    private List<Row> variations() {
        int fresh = size(BURST);
        int leaves = leaves(65_536);
        int argument = fibonacciArgument();
        int blockers = size(8_000);
        return List.of(
                new Row(
                        "feed-fresh",
                        PER_TASK,
                        timed(fresh, pool -> Feed.ofFreshTasks(Pools.start(pool), fresh)),
                        LEADING),
                new Row(
                        "feed-inside",
                        PER_TASK,
                        timed(fresh, pool -> Feed.fromInside(Pools.start(pool), fresh)),
                        LEADING),
                new Row("feed-1us", PER_TASK, feed(1, BURST, 1), LEADING),
                new Row("feed-100us", PER_TASK, feed(1, 200, 100), LEADING),
                new Row("burst-10", PER_TASK, feed(1, 10, 0), LEADING),
                new Row("burst-200", PER_TASK, feed(1, 200, 0), LEADING),
                new Row("burst-50k", PER_TASK, feed(1, 50_000, 0), LEADING),
                new Row("feed16", PER_TASK, feed(16, BURST, 0), LEADING),
                new Row("spawn-1us", PER_TASK, spawn(8_192, 1), List.of(MILLRACE, FJP, KOTLIN)),
                new Row(
                        "spawn-reporting",
                        PER_TASK,
                        timed(Spawn.tasks(leaves), pool -> new ReportingSpawn(Pools.start(pool), leaves)),
                        List.of(MILLRACE, FJP, KOTLIN)),
                new Row(
                        "forkjoin-get",
                        "ns a fork",
                        timed(Fibonacci.forks(argument), pool -> new Fibonacci(Pools.start(pool), argument, true)),
                        List.of(MILLRACE, FJP)),
                new Row("sleepy-cold", "ms", Method.inColdJvm(pool -> ColdStart.sleepy(pool, blockers)), ELASTIC),
                new Row("sockets-cold", "ms", Method.inColdJvm(pool -> ColdStart.sockets(pool, blockers)), ELASTIC),
                new Row("capacity-1024", PER_TASK, boundedFeed(1_024, BURST, 0), BOUNDED),
                new Row("nearly-full", PER_TASK, backlog(65_000, pool -> Pools.bounded(pool, 65_536)), BOUNDED),
                new Row("overfull", PER_TASK, boundedFeed(65_536, 200_000, 1), BOUNDED),
                loop("foreach-warm", size(100_000), index -> 16).withLongIterations(),
                loop("foreach-tiny", size(1_000_000), index -> 0),
                loop("foreach-long", size(2_000_000), index -> 16),
                graph("graph-once", Shape.CHAIN, 10_000, false));
    }

    private Method feed(int producers, int burst, double taskMicros) {
        int tasks = size(burst);
        return new Timed(producers, tasks, pool -> Feed.of(Pools.start(pool), producers, tasks, taskMicros));
    }

    private Method boundedFeed(int capacity, int burst, double taskMicros) {
        int tasks = size(burst);
        return timed(tasks, pool -> Feed.of(Pools.bounded(pool, size(capacity)), 1, tasks, taskMicros));
    }

    private Method backlog(int queued, Function<Contender, ExecutorService> start) {
        int tasks = size(queued);
        return timed(tasks, pool -> Feed.ofBacklog(start.apply(pool), tasks));
    }

    private Method spawn(int fullLeaves, double taskMicros) {
        int leaves = leaves(fullLeaves);
        return timed(Spawn.tasks(leaves), pool -> new Spawn(Pools.start(pool), leaves, taskMicros));
    }

    private Method timers(int pending, Order order) {
        int replacements = size(50_000);
        return timed(
                replacements,
                pool -> new TimerChurn(Scheduler.start(pool), new Object[size(pending)], replacements, order));
    }

    private Row keyed(String name, int keys) {
        int tasks = size(20_000);
        Method method = timed(tasks, pool -> new Keyed(Pools.start(pool), keys, tasks));
        return new Row(name, PER_TASK, method, List.of(MILLRACE_DEFAULT, GUAVA), Target.speed(1.5));
    }

    private Row graph(String name, Shape shape, int fullNodes, boolean reuse, Target... targets) {
        int nodes = size(fullNodes);
        Method method = timed(nodes, pool -> new Graphs(Pools.start(pool), shape, nodes, reuse));
        return new Row(name, "ns a node", method, List.of(MILLRACE_DEFAULT, FJP), targets);
    }

    private static Row loop(String name, int size, IntUnaryOperator stepsAt, Target... targets) {
        Method method = timed(size, pool -> new Loop(pool, size, stepsAt));
        return new Row(name, "ns an index", method, List.of(MILLRACE_DEFAULT, STREAM), targets);
    }

    private int fibonacciArgument() {
        return scale.divisor() == 1 ? 25 : 12;
    }

    private int leaves(int full) {
        return Math.max(256, Integer.highestOneBit(size(full)));
    }

    private int size(int full) {
        return scale.of(full);
    }
}
