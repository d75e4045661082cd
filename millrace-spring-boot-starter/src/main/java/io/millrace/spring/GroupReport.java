package io.millrace.spring;

import io.millrace.GroupConfig;
import io.millrace.TaskGroup;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.OptionalInt;

/** A group as plain maps, strings and numbers, as {@link PoolReport} gives a pool. */
final class GroupReport {
    private GroupReport() {}

    static Map<String, Object> of(TaskGroup group) {
        Map<String, Object> report = new LinkedHashMap<>();
        report.put("paused", group.isPaused());
        report.put("running", group.running());
        group.currentLimit().ifPresent(limit -> report.put("currentLimit", limit));
        report.put("activeTenants", group.activeTenants());
        report.put("settings", settings(group.config()));
        report.put("stats", PoolReport.stats(group.stats()));
        return report;
    }

    /** In the form that the endpoint accepts back. Those that follow the pool's are left out. */
    private static Map<String, Object> settings(GroupConfig config) {
        Map<String, Object> settings = new LinkedHashMap<>();
        if (config.adaptiveMinimum().isPresent()) {
            settings.put(
                    "adaptiveLimit",
                    config.adaptiveMinimum().getAsInt() + ".." + config.limit().orElseThrow());
        } else {
            settings.put("limit", orNone(config.limit()));
        }
        settings.put("limitPerTenant", orNone(config.limitPerTenant()));
        settings.put(
                "rate",
                config.ratePeriod()
                        .map(per -> config.rateStarts().orElseThrow() + "/" + PoolReport.time(per))
                        .orElse(GroupSettings.NONE));
        settings.put("weight", config.weight());
        config.queueCapacity()
                .ifPresent(capacity -> settings.put(
                        "queueCapacity", capacity == Integer.MAX_VALUE ? PoolSettings.UNBOUNDED : capacity));
        config.whenFull().ifPresent(policy -> {
            settings.put("whenFull", PoolReport.word(policy.kind()));
            policy.timeout().ifPresent(timeout -> settings.put("blockTimeout", PoolReport.time(timeout)));
        });
        settings.put("virtualThreads", config.virtualThreads());
        return settings;
    }

    private static Object orNone(OptionalInt limit) {
        return limit.isPresent() ? limit.getAsInt() : GroupSettings.NONE;
    }
}
