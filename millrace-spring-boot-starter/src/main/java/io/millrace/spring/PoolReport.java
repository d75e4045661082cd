package io.millrace.spring;

import io.millrace.Diagnosis;
import io.millrace.Finding;
import io.millrace.ListedTask;
import io.millrace.PoolConfig;
import io.millrace.PoolStats;
import io.millrace.Sizing;
import io.millrace.TaskPool;
import io.millrace.ThreadEvidence;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** A pool as plain maps, lists, strings and numbers, which any JSON library and JMX can carry. */
final class PoolReport {
    private PoolReport() {}

    static Map<String, Object> of(TaskPool pool) {
        Diagnosis diagnosis = pool.diagnose();
        Map<String, Object> report = new LinkedHashMap<>();
        report.put("state", word(diagnosis.state()));
        report.put("paused", pool.isPaused());
        report.put("settings", settings(pool.config()));
        report.put("stats", stats(diagnosis.stats()));
        Map<String, Object> groups = new LinkedHashMap<>();
        pool.groups().forEach(group -> groups.put(group.name(), GroupReport.of(group)));
        report.put("groups", groups);
        report.put(
                "findings",
                diagnosis.findings().stream().map(PoolReport::finding).toList());
        return report;
    }

    /** In the form that the endpoint accepts back. */
    private static Map<String, Object> settings(PoolConfig config) {
        Map<String, Object> settings = new LinkedHashMap<>();
        settings.put("minThreads", config.minThreads());
        if (!PoolSettings.isUnlimited(config)) {
            settings.put("maxThreads", config.maxThreads());
        }
        settings.put("keepAlive", time(config.keepAlive()));
        settings.put("queueCapacity", PoolSettings.UNBOUNDED);
        config.queueCapacity().ifPresent(capacity -> settings.put("queueCapacity", capacity));
        settings.put("whenFull", word(config.whenFull().kind()));
        config.whenFull().timeout().ifPresent(timeout -> settings.put("blockTimeout", time(timeout)));
        Sizing sizing = config.sizing();
        settings.put("sizing", word(sizing.kind()));
        if (sizing.kind() == Sizing.Kind.WATERMARKS) {
            settings.put("watermarkLow", sizing.low());
            settings.put("watermarkHigh", sizing.high());
            settings.put("watermarkInterval", time(sizing.interval()));
        }
        settings.put("aging", time(config.aging()));
        config.sheddingTarget().ifPresent(target -> settings.put("sheddingTarget", time(target)));
        config.sheddingInterval().ifPresent(interval -> settings.put("sheddingInterval", time(interval)));
        settings.put("slowTaskThreshold", time(config.slowTaskThreshold()));
        settings.put("diagnosisWindow", time(config.diagnosisWindow()));
        settings.put("logStalls", config.logStalls());
        settings.put("virtualThreads", config.virtualThreads());
        return settings;
    }

    static Map<String, Object> stats(PoolStats stats) {
        Map<String, Object> figures = new LinkedHashMap<>();
        figures.put("threads", stats.threads());
        figures.put("busyThreads", stats.busyThreads());
        figures.put("blockedThreads", stats.blockedThreads());
        figures.put("peakThreads", stats.peakThreads());
        figures.put("queued", stats.queued());
        figures.put("oldestWaitMillis", stats.oldestWait().toMillis());
        figures.put("pendingTimers", stats.pendingTimers());
        figures.put("accepted", stats.accepted());
        figures.put("rejected", stats.rejected());
        figures.put("completed", stats.completed());
        figures.put("failed", stats.failed());
        figures.put("cancelled", stats.cancelled());
        figures.put("expired", stats.expired());
        figures.put("shed", stats.shed());
        figures.put("dropped", stats.dropped());
        figures.put("ranInCaller", stats.ranInCaller());
        figures.put("steals", stats.steals());
        return figures;
    }

    /** Without stacks. */
    static Map<String, Object> brief(Finding finding) {
        Map<String, Object> report = new LinkedHashMap<>();
        report.put("kind", word(finding.kind()));
        report.put("severity", word(finding.severity()));
        report.put("subject", finding.subject());
        report.put("summary", finding.summary());
        Map<String, String> effects = new LinkedHashMap<>();
        finding.effects().forEach((kind, summary) -> effects.put(word(kind), summary));
        report.put("effects", effects);
        return report;
    }

    private static Map<String, Object> finding(Finding finding) {
        Map<String, Object> report = brief(finding);
        report.put("remedy", finding.remedy());
        report.put("evidence", finding.evidence());
        report.put(
                "threads",
                finding.threads().stream().map(ThreadEvidence::toString).toList());
        return report;
    }

    static Map<String, Object> task(ListedTask task) {
        Map<String, Object> report = new LinkedHashMap<>();
        report.put("id", task.id());
        report.put("state", word(task.state()));
        report.put("name", task.taskName());
        task.groupName().ifPresent(group -> report.put("group", group));
        report.put("priority", word(task.priority()));
        if (task.state() == ListedTask.State.SCHEDULED) {
            report.put("dueInMillis", task.dueIn().toMillis());
        } else {
            report.put("ageMillis", task.age().toMillis());
        }
        task.period().ifPresent(period -> report.put("period", time(period)));
        task.threadName().ifPresent(thread -> report.put("thread", thread));
        report.put("cancellable", task.cancellable());
        return report;
    }

    static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    static String time(Duration duration) {
        if (duration.toNanosPart() == 0) {
            return duration.toSeconds() + "s";
        }
        return duration.toNanosPart() % 1_000_000 == 0 ? duration.toMillis() + "ms" : duration.toString();
    }
}
