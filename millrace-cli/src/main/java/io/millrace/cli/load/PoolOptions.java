package io.millrace.cli.load;

import io.millrace.cli.scenario.PoolSettings;
import io.millrace.cli.scenario.PoolSettings.Setting;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.WorkloadOptions;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that set up the pools. */
final class PoolOptions {
    @Option(names = "--threads", paramLabel = "N", description = "The size of millrace, fixed and forkjoin.")
    private @Nullable String threads;

    @Option(names = "--min-threads", paramLabel = "N", description = "Millrace's minimum.")
    private @Nullable String minThreads;

    @Option(names = "--max-threads", paramLabel = "N", description = "Millrace's maximum, up to 2000.")
    private @Nullable String maxThreads;

    @Option(
            names = "--fixed-threads",
            paramLabel = "N",
            description = "The size of fixed alone. Default: cores x (1 + wait / cpu).")
    private @Nullable String fixedThreads;

    @Option(names = "--queue-capacity", paramLabel = "N", description = "For millrace and fixed.")
    private @Nullable String queueCapacity;

    @Option(
            names = "--when-full",
            paramLabel = "POLICY",
            description = "block (the default), reject or caller-runs; for millrace and fixed.")
    private @Nullable String whenFull;

    @Option(
            names = "--sizing",
            paramLabel = "KIND",
            description = "adaptive (the default), eager, when-queue-full or watermarks:LOW:HIGH.")
    private @Nullable String sizing;

    @Option(names = "--keep-alive", paramLabel = "TIME", description = "How long Millrace keeps an idle thread.")
    private @Nullable String keepAlive;

    @Option(names = "--aging", paramLabel = "TIME", description = "When a waiting task overtakes higher priorities.")
    private @Nullable String aging;

    /** Lays the flags over a scenario's settings. */
    PoolSettings over(PoolSettings base) {
        PoolSettings settings = base;
        settings = with(settings, Setting.THREADS, threads);
        settings = with(settings, Setting.MIN_THREADS, minThreads);
        settings = with(settings, Setting.MAX_THREADS, maxThreads);
        settings = with(settings, Setting.FIXED_THREADS, fixedThreads);
        settings = with(settings, Setting.QUEUE_CAPACITY, queueCapacity);
        settings = with(settings, Setting.WHEN_FULL, whenFull);
        settings = with(settings, Setting.SIZING, sizing);
        settings = with(settings, Setting.KEEP_ALIVE, keepAlive);
        settings = with(settings, Setting.AGING, aging);
        return WorkloadOptions.blaming("--min-threads and --max-threads", settings::checked);
    }

    private static PoolSettings with(PoolSettings settings, Setting setting, @Nullable String value) {
        return WorkloadOptions.flag("--" + Values.word(setting), value, text -> settings.with(setting, text))
                .orElse(settings);
    }
}
