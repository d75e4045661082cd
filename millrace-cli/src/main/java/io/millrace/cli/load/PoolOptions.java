package io.millrace.cli.load;

import io.millrace.cli.scenario.PoolSettings;
import io.millrace.cli.scenario.PoolSettings.Setting;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.WorkloadOptions;
import io.millrace.cli.terminal.CommandException;
import io.millrace.cli.trial.PoolKind;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that set up the pools. */
final class PoolOptions {
    @Option(names = "--threads", paramLabel = "N", description = "The size of millrace, fixed, forkjoin and priority.")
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

    /** Lays the flags over a scenario's settings. A flag that none of these pools would use is refused. */
    PoolSettings over(PoolSettings base, List<PoolKind> pools) {
        PoolSettings settings = base;
        settings = with(settings, Setting.THREADS, threads, pools);
        settings = with(settings, Setting.MIN_THREADS, minThreads, pools);
        settings = with(settings, Setting.MAX_THREADS, maxThreads, pools);
        settings = with(settings, Setting.FIXED_THREADS, fixedThreads, pools);
        settings = with(settings, Setting.QUEUE_CAPACITY, queueCapacity, pools);
        settings = with(settings, Setting.WHEN_FULL, whenFull, pools);
        settings = with(settings, Setting.SIZING, sizing, pools);
        settings = with(settings, Setting.KEEP_ALIVE, keepAlive, pools);
        settings = with(settings, Setting.AGING, aging, pools);
        return WorkloadOptions.blaming("--min-threads and --max-threads", settings::checked);
    }

    private static PoolSettings with(
            PoolSettings settings, Setting setting, @Nullable String value, List<PoolKind> pools) {
        if (value != null && Collections.disjoint(usersOf(setting), pools)) {
            throw CommandException.badInput("--" + Values.word(setting) + " applies to none of --pools; it is for "
                    + usersOf(setting).stream().map(Values::word).collect(Collectors.joining(", ")));
        }
        return WorkloadOptions.flag("--" + Values.word(setting), value, text -> settings.with(setting, text))
                .orElse(settings);
    }

    private static List<PoolKind> usersOf(Setting setting) {
        return switch (setting) {
            case THREADS -> List.of(PoolKind.MILLRACE, PoolKind.FIXED, PoolKind.FORKJOIN, PoolKind.PRIORITY);
            case QUEUE_CAPACITY, WHEN_FULL -> List.of(PoolKind.MILLRACE, PoolKind.FIXED);
            case FIXED_THREADS -> List.of(PoolKind.FIXED);
            case MIN_THREADS, MAX_THREADS, SIZING, KEEP_ALIVE, AGING -> List.of(PoolKind.MILLRACE);
        };
    }
}
