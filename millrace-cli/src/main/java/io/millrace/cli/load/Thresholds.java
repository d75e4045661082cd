package io.millrace.cli.load;

import static io.millrace.cli.scenario.WorkloadOptions.flag;

import io.millrace.cli.scenario.Values;
import io.millrace.cli.terminal.Text;
import io.millrace.cli.trial.Figures;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that make a run fail a build. */
final class Thresholds {
    @Option(names = "--max-p50", paramLabel = "TIME", description = "Exit with 3 if a pool's median is above this.")
    private @Nullable String p50;

    @Option(names = "--max-p99", paramLabel = "TIME", description = "The same for the 99th percentile.")
    private @Nullable String p99;

    @Option(names = "--max-p999", paramLabel = "TIME", description = "The same for the 99.9th.")
    private @Nullable String p999;

    @Option(
            names = "--max-lost",
            paramLabel = "N",
            description = "The same for the tasks that do not complete. Default: 0 with any other threshold.")
    private @Nullable String lost;

    /** Says how a pool's figures pass a threshold, if they do. */
    interface Check extends Function<Figures, Optional<String>> {}

    List<Check> checks() {
        List<Check> checks = new ArrayList<>();
        Stream.of(
                        latency("p50", p50, Figures::p50Millis),
                        latency("p99", p99, Figures::p99Millis),
                        latency("p999", p999, Figures::p999Millis))
                .forEach(check -> check.ifPresent(checks::add));
        // Turning tasks away is the easy way to any latency.
        if (lost != null || !checks.isEmpty()) {
            int most = flag("--max-lost", lost, text -> Values.count(text, 0, Integer.MAX_VALUE))
                    .orElse(0);
            checks.add(all -> all.lost() <= most
                    ? Optional.empty()
                    : Optional.of(Text.format("%,d tasks did not complete; --max-lost is %,d", all.lost(), most)));
        }
        return checks;
    }

    private static Optional<Check> latency(String name, @Nullable String given, ToDoubleFunction<Figures> millis) {
        return flag("--max-" + name, given, Values::positiveTime).map(limit -> all -> {
            double nanos = millis.applyAsDouble(all) * Values.MILLISECOND;
            return nanos > limit
                    ? Optional.of(name + " was " + Values.showTime(nanos) + "; --max-" + name + " is " + given)
                    : Optional.empty();
        });
    }
}
