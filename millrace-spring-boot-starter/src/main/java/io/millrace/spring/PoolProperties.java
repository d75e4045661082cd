package io.millrace.spring;

import io.millrace.Overflow;
import io.millrace.Sizing;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;

/**
 * The settings under {@code millrace.pools.<name>}. One that is not set keeps the pool's default. The pools
 * {@code application} and {@code scheduling} take their defaults from {@code spring.task}.
 *
 * @param minThreads Workers that are started at once and never retired. Defaults to 0.
 * @param maxThreads Most workers. Defaults to Boot's limit, or for a named pool to the larger of 256 and 4 a core.
 * @param keepAlive How long a worker above the minimum stays idle before it ends. Defaults to 60s.
 * @param queueCapacity How many tasks of each priority may wait, or "unbounded". Defaults to Boot's capacity,
 *     or for a named pool to 65536.
 * @param whenFull What a submission does when the queue is full. Defaults to reject.
 * @param blockTimeout How long a submission waits for room under when-full=block, which it implies. Defaults to 60s.
 * @param sizing When the pool grows. Setting it lifts Boot's core size as a limit. A named pool's default is adaptive.
 * @param watermarkLow Under sizing=watermarks, idle threads are retired while fewer tasks than this wait.
 * @param watermarkHigh Under sizing=watermarks, the pool grows while more tasks than this wait.
 * @param watermarkInterval Under sizing=watermarks, the time between decisions. Defaults to 100ms.
 * @param aging How long a task waits before it is served ahead of higher priorities. Defaults to 100ms.
 * @param sheddingTarget Under lasting overload, tasks that have waited longer than this are failed. Off by default.
 * @param sheddingInterval How long waits may stay above shedding-target before tasks are failed.
 * @param slowTaskThreshold How long a task runs before it is reported as slow or stuck. Defaults to 10s.
 * @param diagnosisWindow How far back a diagnosis looks. Defaults to 10s.
 * @param logStalls Whether the pool logs a diagnosis when it stops making progress. Defaults to true.
 * @param daemon Whether the pool's threads are daemons. Defaults to false. Fixed at start-up.
 * @param virtualThreads Whether each task runs on a new virtual thread, which needs Java 21. Fixed at start-up.
 * @param groups Groups by name: shares of the pool with their own limit, rate, weight and queue.
 */
// The prefix gives IDEs these descriptions for the default pool; for other names they complete from the type.
@ConfigurationProperties(MillraceProperties.POOLS + "." + MillraceProperties.DEFAULT_POOL)
public record PoolProperties(
        @Nullable Integer minThreads,
        @Nullable Integer maxThreads,
        @Nullable Duration keepAlive,
        @Nullable String queueCapacity,
        @Nullable WhenFull whenFull,
        @Nullable Duration blockTimeout,
        Sizing.@Nullable Kind sizing,
        @Nullable Integer watermarkLow,
        @Nullable Integer watermarkHigh,
        @Nullable Duration watermarkInterval,
        @Nullable Duration aging,
        @Nullable Duration sheddingTarget,
        @Nullable Duration sheddingInterval,
        @Nullable Duration slowTaskThreshold,
        @Nullable Duration diagnosisWindow,
        @Nullable Boolean logStalls,
        @Nullable Boolean daemon,
        @Nullable Boolean virtualThreads,
        @DefaultValue Map<String, GroupProperties> groups) {
    static final PoolProperties NONE = of(Map.of());

    /** The {@link Overflow} policies that need no code. */
    public enum WhenFull {
        /** Wait for room, then refuse. */
        BLOCK,
        /** Refuse at once. */
        REJECT,
        /** Run the task on the submitter's thread. */
        CALLER_RUNS,
        /** Drop the new task. */
        DISCARD,
        /** Drop the oldest waiting task. */
        DISCARD_OLDEST
    }

    /** Reads settings by their names in a properties file, such as {@code max-threads}. */
    static PoolProperties of(Map<String, String> settings) {
        return new Binder(List.of(new MapConfigurationPropertySource(settings)), null, Durations.CONVERSIONS)
                .bindOrCreate("", PoolProperties.class);
    }

    PoolProperties withGroups(Map<String, GroupProperties> declared) {
        return new PoolProperties(
                minThreads,
                maxThreads,
                keepAlive,
                queueCapacity,
                whenFull,
                blockTimeout,
                sizing,
                watermarkLow,
                watermarkHigh,
                watermarkInterval,
                aging,
                sheddingTarget,
                sheddingInterval,
                slowTaskThreshold,
                diagnosisWindow,
                logStalls,
                daemon,
                virtualThreads,
                declared);
    }
}
