package io.millrace.cli.tune;

import io.millrace.PoolConfig;
import io.millrace.TaskPool;
import io.millrace.cli.scenario.GroupSettings;
import io.millrace.cli.scenario.PoolSettings;
import io.millrace.cli.scenario.PoolSettings.Setting;
import java.util.List;

/** The settings that are searched. */
record Limits(int minThreads, int maxThreads, int queueCapacity, List<GroupSettings> groups) {
    static final Limits DEFAULTS = defaults();

    private static Limits defaults() {
        PoolConfig config =
                PoolSettings.DEFAULTS.applyTo(TaskPool.builder("defaults")).toConfig();
        return new Limits(
                config.minThreads(), config.maxThreads(), config.queueCapacity().orElseThrow(), List.of());
    }

    static Limits threads(int min, int max) {
        return new Limits(min, max, DEFAULTS.queueCapacity, List.of());
    }

    Limits atMost(int threads) {
        return new Limits(Math.min(minThreads, threads), Math.min(maxThreads, threads), queueCapacity, groups);
    }

    Limits withCapacity(int capacity) {
        return new Limits(minThreads, maxThreads, capacity, groups);
    }

    Limits withGroups(List<GroupSettings> others) {
        return new Limits(minThreads, maxThreads, queueCapacity, others);
    }

    /** The groups whose limit is one number. */
    List<GroupSettings> fixedGroups() {
        return groups.stream()
                .filter(group -> group.config().limit().isPresent()
                        && group.config().adaptiveMinimum().isEmpty())
                .toList();
    }

    PoolSettings toSettings() {
        return PoolSettings.DEFAULTS
                .with(Setting.MIN_THREADS, String.valueOf(minThreads))
                .with(Setting.MAX_THREADS, String.valueOf(maxThreads))
                .with(Setting.QUEUE_CAPACITY, String.valueOf(queueCapacity))
                .withGroups(groups);
    }
}
