package io.millrace.internal.diagnosis;

import io.millrace.Finding.Kind;
import io.millrace.GroupConfig;
import io.millrace.PoolConfig;
import io.millrace.PoolState;
import io.millrace.internal.evidence.PoolFacts;
import io.millrace.internal.evidence.Topic;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps findings from flickering. A warning about what the workers or queues are doing is held for a while after it was
 * last seen, unless the pool has gone idle or its settings have changed. A critical finding is never held: it ends as
 * soon as work goes on. Any thread may call any method.
 */
final class Memory {
    private static final Set<Kind> HELD = EnumSet.of(
            Kind.STUCK_TASK,
            Kind.SLOW_TASK,
            Kind.WAITING_ON_OWN_KEY,
            Kind.LOCK_CONTENTION,
            Kind.RESOURCE_CONTENTION,
            Kind.SLOW_DOWNSTREAM,
            Kind.BUSY_WITHOUT_RESULT,
            Kind.TENANT_FLOODING,
            Kind.GROUP_AT_LIMIT,
            Kind.GROUP_STARVED,
            Kind.GROWING_BACKLOG,
            Kind.STANDING_BACKLOG,
            Kind.SUBMITTERS_BLOCKED,
            Kind.STARVED_PRIORITY,
            Kind.HOT_KEY,
            Kind.LATE_TIMERS,
            Kind.TINY_TASKS);

    /** Subjects can keep changing, as the names of tasks do if they hold an id. */
    private static final int MAX_HELD = 8;

    /** The least recent first. */
    private final Map<Topic, Sighting> sightings = new LinkedHashMap<>();

    private @Nullable PoolConfig config;
    private @Nullable GroupConfig group;

    private record Sighting(Draft draft, long at) {}

    /** Takes in what the rules see now. Returns that and what is held, each with how long ago it was last seen. */
    synchronized Map<Draft, Long> update(List<Draft> seen, PoolFacts pool) {
        long now = pool.now().at();
        boolean afresh = !pool.config().equals(config) || !Objects.equals(pool.group(), group) || isIdle(pool);
        config = pool.config();
        group = pool.group();
        sightings
                .values()
                .removeIf(known -> afresh
                        || !HELD.contains(known.draft().kind)
                        || now - known.at() > pool.times().hold());
        Map<Draft, Long> ages = new LinkedHashMap<>();
        for (Draft draft : seen) {
            sightings.remove(topicOf(draft));
            sightings.put(topicOf(draft), new Sighting(draft, now));
            ages.put(draft, 0L);
        }
        while (sightings.size() > seen.size() + MAX_HELD) {
            sightings.remove(sightings.keySet().iterator().next());
        }
        sightings.values().forEach(known -> ages.putIfAbsent(known.draft(), Math.max(0, now - known.at())));
        return ages;
    }

    /** A task that goes from computing to waiting is still one finding. */
    private static Topic topicOf(Draft draft) {
        return new Topic(draft.kind == Kind.SLOW_TASK ? Kind.STUCK_TASK : draft.kind, draft.subject);
    }

    private static boolean isIdle(PoolFacts pool) {
        return pool.lifecycle().state() == PoolState.TERMINATED
                || pool.history().recent(pool.times().steady()).stream()
                        .allMatch(sample -> sample.stats().busyThreads() == 0 && !sample.workWaits());
    }

    /** The kinds of the last diagnosis. A rule may lower its threshold for them. */
    synchronized Set<Kind> kinds() {
        return sightings.keySet().stream().map(Topic::kind).collect(Collectors.toSet());
    }

    synchronized boolean holdsAny() {
        return sightings.keySet().stream().anyMatch(topic -> HELD.contains(topic.kind()));
    }
}
