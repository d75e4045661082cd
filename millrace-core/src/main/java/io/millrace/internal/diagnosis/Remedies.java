package io.millrace.internal.diagnosis;

import static io.millrace.internal.evidence.History.mean;

import io.millrace.Sizing;
import io.millrace.internal.evidence.PoolFacts;
import io.millrace.internal.evidence.Sample;
import io.millrace.internal.evidence.Stacks;
import io.millrace.internal.evidence.Text;
import io.millrace.internal.evidence.ThreadFacts;
import io.millrace.internal.evidence.ThreadSnapshot;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The advice that several rules share, and the names of settings as this pool's user would write them. */
final class Remedies {
    private static final int WORKERS_SHOWN = 8;

    private final PoolFacts pool;
    private final Stacks stacks;

    /** Advice follows the mean of these, so that it does not change from one moment to the next. */
    private final List<Sample> span;

    Remedies(PoolFacts pool, Stacks stacks) {
        this.pool = pool;
        this.stacks = stacks;
        span = pool.history().recent(pool.times().trend());
    }

    /** The property of a setting if the pool is configured by properties, and otherwise the builder's method. */
    String setting(String method) {
        return setting(method, method.replaceAll("[A-Z]", "-$0").toLowerCase(Locale.ROOT));
    }

    private String setting(String inCode, String property) {
        return pool.config()
                .propertyPrefix()
                .map(prefix -> Text.printable(prefix) + "." + property)
                .orElse(inCode);
    }

    String maxThreads() {
        return setting("the maximum in threads(min, max)", "max-threads");
    }

    String minThreads() {
        return setting("the minimum in threads(min, max)", "min-threads");
    }

    String adaptiveSizing() {
        return setting("sizing(Sizing.adaptive())", "sizing=adaptive");
    }

    /** The setting that says how soon an idle worker ends. */
    String idleTime() {
        return pool.config().sizing().kind() == Sizing.Kind.WATERMARKS
                ? setting("the interval of Sizing.watermarks", "watermark-interval")
                : setting("keepAlive");
    }

    String shedding() {
        return setting("shedding", "shedding-target");
    }

    /** How to get more threads, to follow "To ...,". A higher maximum is of no use to a sizing that will not reach it. */
    String moreThreads() {
        String raise = "raise " + maxThreads();
        if (!growsOnlyForALongQueue()) {
            return raise;
        }
        return "set " + adaptiveSizing() + (isAtMaximum() ? " and " + raise : "");
    }

    boolean growsOnlyForALongQueue() {
        Sizing.Kind kind = pool.config().sizing().kind();
        return kind == Sizing.Kind.WHEN_QUEUE_FULL || kind == Sizing.Kind.WATERMARKS;
    }

    private boolean isAtMaximum() {
        return span.stream()
                .anyMatch(sample -> sample.stats().threads() >= pool.config().maxThreads());
    }

    /** What limits a pool that has more work than it can do, and how to lift that limit. */
    String moreThroughput() {
        if (2 * mean(span, Sample::behindKeys)
                        > mean(span, sample -> sample.stats().queued())
                && !isAtMaximum()) {
            return "Most tasks wait behind others of their key, so more threads will not help. Use finer keys, or make"
                    + " the tasks quicker.";
        }
        if (mean(span, Sample::computing) >= 0.9 * pool.cores()) {
            return "The CPUs are in full use, so more threads will not help. Make the tasks cheaper, add cores, or"
                    + " submit less.";
        }
        String waits = areMostlyBlocked() ? ", and its workers are blocked" + whereBlocked() : "";
        String next = areMostlyBlocked()
                ? ". If what they wait for can take more, " + moreThreads() + "; if not, speed it up or submit less."
                : ". To use more cores, " + moreThreads() + ".";
        if (isAtMaximum()) {
            return "The pool is at its maximum of " + Text.count(pool.config().maxThreads(), "thread") + waits + next;
        }
        if (growsOnlyForALongQueue()) {
            return "The pool's sizing, " + pool.config().sizing() + ", keeps it at "
                    + Text.count(pool.stats().threads(), "thread") + waits + next;
        }
        return "The pool is free to add threads" + waits + ". It holds back when they do not raise the rate, or when"
                + " memory or file descriptors run short. Speed up what the tasks wait for, or submit less.";
    }

    private boolean areMostlyBlocked() {
        return mean(span, sample -> sample.stats().blockedThreads()) > mean(span, Sample::computing);
    }

    /** A few of the blocked workers, if most are blocked. */
    List<ThreadSnapshot> blockedWorkers() {
        List<ThreadFacts> blocked = pool.busyWorkers().stream()
                .filter(worker -> !worker.isComputing() && !worker.isLongLived())
                .toList();
        return areMostlyBlocked()
                ? stacks.sampleOf(blocked, WORKERS_SHOWN).stream()
                        .filter(worker -> !worker.where().isEmpty())
                        .toList()
                : List.of();
    }

    /** Where the most of them are blocked, as " at ...". */
    String whereBlocked() {
        return commonest(blockedWorkers().stream().map(ThreadSnapshot::where).toList())
                .orElse("");
    }

    /** Of those that are equally common, the first. */
    static <T> Optional<T> commonest(List<T> values) {
        return values.stream()
                .collect(Collectors.groupingBy(Function.identity(), LinkedHashMap::new, Collectors.counting()))
                .entrySet()
                .stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey);
    }
}
