package io.millrace.cli.recording;

import io.millrace.PoolConfig;
import io.millrace.TaskPool;
import io.millrace.cli.scenario.BadValue;
import io.millrace.cli.scenario.PoolSettings;
import io.millrace.cli.scenario.PoolSettings.Setting;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.terminal.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A service's settings as a scenario's {@code pool} section: those that are not the defaults. */
final class RecordedSettings {
    final List<String> lines = new ArrayList<>();
    final List<String> warnings = new ArrayList<>();

    RecordedSettings(Map<String, String> settings) {
        String[] threads = settings.getOrDefault("threads", "").split("\\.\\.", -1);
        add(Setting.MIN_THREADS, threads[0], String.valueOf(PoolSettings.MAX_THREADS));
        add(Setting.MAX_THREADS, threads[threads.length - 1], String.valueOf(PoolSettings.MAX_THREADS));
        add(Setting.QUEUE_CAPACITY, settings.getOrDefault("queueCapacity", ""), String.valueOf(Workload.MAX_TASKS));
        add(Setting.WHEN_FULL, settings.getOrDefault("whenFull", "").replace("()", ""), "reject");
        add(Setting.SIZING, settings.getOrDefault("sizing", "").replace("()", ""), "adaptive");
        add(Setting.KEEP_ALIVE, settings.getOrDefault("keepAlive", ""), "1h");
        add(Setting.AGING, settings.getOrDefault("aging", ""), "1h");
        if (!lines.isEmpty()) {
            lines.addAll(0, List.of("", "pool:"));
        }
    }

    /** {@code nearest} stands in for a value that a load test cannot have. */
    private void add(Setting key, String value, String nearest) {
        PoolConfig defaults = config(PoolSettings.DEFAULTS);
        if (value.equals(defaults.whenFull().toString())) {
            return;
        }
        try {
            if (!config(PoolSettings.DEFAULTS.with(key, value)).toString().equals(defaults.toString())) {
                lines.add("  " + Values.word(key) + ": " + value);
            }
        } catch (BadValue notAllowed) {
            lines.add("  " + Values.word(key) + ": " + nearest);
            warnings.add(Text.printable("The service's " + Values.word(key) + " is " + value
                    + ", which a scenario cannot have; it has " + nearest + "."));
        }
    }

    private static PoolConfig config(PoolSettings settings) {
        return settings.applyTo(TaskPool.builder("recorded")).toConfig();
    }
}
