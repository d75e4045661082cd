package io.millrace.spring;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import io.millrace.TaskPool;
import io.millrace.UnfinishedWork;
import io.millrace.spring.PoolRegistry.Member;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Ends the pools of a context that is closing. Each pool's grace counts from the first call here. */
final class Drain {
    private static final Log LOG = LogFactory.getLog(Drain.class);

    private final Duration usualGrace;
    private final @Nullable Duration givenGrace;
    private final Set<TaskPool> ended = ConcurrentHashMap.newKeySet();
    private @Nullable Long began;

    /** {@code givenGrace} is {@code millrace.shutdown-grace}, which wins over Boot's settings. */
    Drain(Duration usualGrace, @Nullable Duration givenGrace) {
        this.usualGrace = usualGrace;
        this.givenGrace = givenGrace;
    }

    Duration grace(Member member) {
        return givenGrace != null
                ? givenGrace
                : Objects.requireNonNullElse(member.patience().get().grace(), usualGrace);
    }

    /**
     * Waits for the pools' work while the beans that it needs are still there. Spring's executor is left open if it
     * empties in time, since Boot's accepts tasks until it is destroyed.
     */
    void beforeBeansAreDestroyed(List<Member> members) {
        members.forEach(member -> member.pool().resume());
        awaitQuiet(members);
        List<Member> executors = members.stream().filter(Drain::staysOpen).toList();
        List<Member> others =
                members.stream().filter(member -> !executors.contains(member)).toList();
        others.forEach(member -> member.pool().shutdown());
        // The shortest grace first, or the wait for another pool would lengthen it.
        for (Member member : byGrace(members)) {
            if (!executors.contains(member) || !awaitIdle(member.pool(), left(grace(member)))) {
                end(member);
            }
        }
    }

    void finish(List<Member> members) {
        members.forEach(member -> member.pool().shutdown());
        byGrace(members).forEach(this::end);
    }

    /** Timers that were set on the pool itself must not fire among half-destroyed beans. */
    private static boolean staysOpen(Member member) {
        return member.role() == PoolRegistry.Role.EXECUTOR
                && member.pool().stats().pendingTimers() == 0;
    }

    private List<Member> byGrace(List<Member> members) {
        return members.stream().sorted(Comparator.comparing(this::grace)).toList();
    }

    /**
     * Tasks hand work to their own pool and to others, and a pool that has shut down would refuse it. So for half of
     * the grace the pools stay open, until one pass finds them all idle and nothing new accepted.
     */
    private void awaitQuiet(List<Member> members) {
        Duration half = members.stream()
                .map(this::grace)
                .min(Comparator.naturalOrder())
                .orElse(Duration.ZERO)
                .dividedBy(2);
        long accepted;
        do {
            accepted = accepted(members);
            for (Member member : members) {
                if (!awaitIdle(member.pool(), left(half))) {
                    return;
                }
            }
        } while (accepted(members) != accepted && !left(half).isZero());
    }

    private static long accepted(List<Member> members) {
        return members.stream()
                .mapToLong(member -> member.pool().stats().accepted())
                .sum();
    }

    private static boolean awaitIdle(TaskPool pool, Duration limit) {
        try {
            return pool.awaitIdle(limit);
        } catch (IllegalStateException closedByItsOwnTask) {
            return true;
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    private void end(Member member) {
        TaskPool pool = member.pool();
        if (!ended.add(pool)) {
            return;
        }
        try {
            UnfinishedWork unfinished = pool.shutdownWithin(left(grace(member)));
            for (Runnable task : unfinished) {
                if (task instanceof Future<?> future) {
                    future.cancel(false);
                }
            }
            if (!unfinished.allFinished()) {
                LOG.warn(describe(member, unfinished));
                pool.awaitTermination(member.patience().get().afterInterrupt().toMillis(), TimeUnit.MILLISECONDS);
            }
        } catch (IllegalStateException closedByItsOwnTask) {
            pool.close();
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private String describe(Member member, UnfinishedWork unfinished) {
        StringBuilder text = new StringBuilder(
                "Pool " + member.name() + " did not drain within its grace of " + PoolReport.time(grace(member)) + ".");
        if (!unfinished.isEmpty()) {
            text.append(
                    unfinished.stream().collect(groupingBy(TaskNames::of, TreeMap::new, counting())).entrySet().stream()
                            .map(named -> named.getKey() + " (" + named.getValue() + ")")
                            .collect(joining(", ", " These never started: ", ".")));
        }
        if (!unfinished.interrupted().isEmpty()) {
            text.append(" These were interrupted: ").append(String.join(", ", unfinished.interrupted()));
        }
        return text.toString();
    }

    private synchronized Duration left(Duration allowed) {
        if (began == null) {
            began = System.nanoTime();
        }
        Duration left = allowed.minusNanos(System.nanoTime() - began);
        return left.isNegative() ? Duration.ZERO : left;
    }
}
