package io.millrace.spring;

import io.millrace.TaskGroup;
import io.millrace.spring.PoolProperties.WhenFull;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;

/**
 * The settings under {@code millrace.pools.<pool>.groups.<name>}, which declare a {@link TaskGroup}.
 *
 * @param limit Most tasks that run at once, or "none". Defaults to none.
 * @param adaptiveLimit In place of limit, the range of one that follows what the back end can bear, such as 2..200.
 * @param limitPerTenant Most tasks of any one tenant that run at once, or "none". Defaults to none.
 * @param rate Most starts in any span of time, such as 50/1s or 600/m, or "none". Defaults to none.
 * @param weight Share of the workers' time when threads are short. Defaults to 1.
 * @param queueCapacity How many tasks of each priority may wait, or "unbounded". Defaults to the pool's.
 * @param whenFull What a submission does when the group's queue is full. Defaults to the pool's.
 * @param blockTimeout How long a submission waits for room under when-full=block, which it implies. Defaults to 60s.
 * @param virtualThreads Whether each task runs on a new virtual thread, which needs Java 21. Fixed at start-up.
 */
public record GroupProperties(
        @Nullable String limit,
        @Nullable String adaptiveLimit,
        @Nullable String limitPerTenant,
        @Nullable String rate,
        @Nullable Integer weight,
        @Nullable String queueCapacity,
        @Nullable WhenFull whenFull,
        @Nullable Duration blockTimeout,
        @Nullable Boolean virtualThreads) {

    static final GroupProperties NONE = of(Map.of());

    /** Reads settings by their names in a properties file, such as {@code limit-per-tenant}. */
    static GroupProperties of(Map<String, String> settings) {
        return new Binder(List.of(new MapConfigurationPropertySource(settings)), null, Durations.CONVERSIONS)
                .bindOrCreate("", GroupProperties.class);
    }
}
