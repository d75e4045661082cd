package io.millrace.cli.threads;

import static java.util.stream.Collectors.groupingBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The latest few dumps of one JVM, and the pools in them. */
public final class Survey {
    /** Nothing but a deadlock is reported from fewer samples. */
    public static final int SAMPLES = 6;

    private final long window;
    private final List<Sample> samples = new ArrayList<>();

    private record Key(String name, PoolType type) {}

    private record Sample(ThreadDump dump, Map<Key, List<SampledThread>> pools) {}

    /** Nothing but a deadlock is reported until the samples span this window. */
    public Survey(Duration window) {
        this.window = window.toNanos();
    }

    /** Adds a dump, and forgets those that are no longer needed. */
    public void add(ThreadDump dump) {
        samples.add(new Sample(
                dump,
                dump.threads.stream()
                        .filter(thread -> PoolType.of(thread).isPresent())
                        .collect(groupingBy(thread -> new Key(
                                PoolType.poolName(thread), PoolType.of(thread).orElseThrow())))));
        while (isEnoughFrom(1)) {
            samples.remove(0);
        }
    }

    /** Returns true once there is enough to judge by. */
    public boolean isComplete() {
        return isEnoughFrom(0);
    }

    private boolean isEnoughFrom(int first) {
        return samples.size() - first >= SAMPLES && latest().dump.nanoTime - samples.get(first).dump.nanoTime >= window;
    }

    private Sample latest() {
        return samples.get(samples.size() - 1);
    }

    /** Returns the pools, those with a finding first. Threads that are deadlocked outside any pool count as one. */
    public List<PoolReport> pools() {
        List<ThreadDump> dumps = samples.stream().map(Sample::dump).toList();
        List<PoolReport> pools = new ArrayList<>();
        for (Key key : latest().pools.keySet()) {
            List<List<SampledThread>> history = samples.stream()
                    .map(sample -> sample.pools.getOrDefault(key, List.of()))
                    .toList();
            pools.add(new SampledPool(key.name, key.type, history, dumps).report(isComplete()));
        }
        deadlockOutsidePools().ifPresent(pools::add);
        pools.sort(Comparator.comparing((PoolReport pool) -> pool.findings().isEmpty())
                .thenComparing(PoolReport::name));
        return pools;
    }

    private Optional<PoolReport> deadlockOutsidePools() {
        ThreadDump dump = latest().dump;
        List<SampledThread> outside = dump.threads.stream()
                .filter(thread -> thread.deadlocked() && PoolType.of(thread).isEmpty())
                .toList();
        return SampledPool.deadlock(outside, dump)
                .map(finding -> new PoolReport(
                        "other threads", "no pool", 0, outside.size(), 0, Places.of(outside), List.of(finding)));
    }

    /** Returns what these samples cannot show. */
    public List<String> blindSpots() {
        List<String> notes = new ArrayList<>();
        notes.add("Not visible from outside: queue lengths, maximum sizes, waiting times, failed or rejected tasks,"
                + " virtual threads, and pools that have no thread now. Pools are told apart by their threads' names.");
        if (latest().dump.threads.stream().anyMatch(thread -> thread.has("io.millrace.internal."))) {
            notes.add("Millrace's own pools are not judged from samples. They explain themselves, without --threads,"
                    + " if the JVM has io.millrace:millrace-monitor on its class path.");
        }
        return notes;
    }
}
