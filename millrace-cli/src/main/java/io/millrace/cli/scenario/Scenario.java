package io.millrace.cli.scenario;

import io.millrace.cli.terminal.CommandException;
import io.millrace.cli.terminal.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A named workload, the pools that go with it, and what the service did if it was recorded from one. */
public record Scenario(
        String name,
        String description,
        Workload workload,
        PoolSettings pool,
        @Nullable Baseline baseline,
        @Nullable Recorded recorded) {
    /** The scenarios that ship with the command. The first is the default. */
    public static final List<String> BUILT_IN = List.of("web-service", "burst", "overload", "urgent");

    /** The largest file that is read. */
    public static final int MAX_BYTES = YamlFile.MAX_BYTES;

    /** Reads a YAML file, or else the built-in scenario of that name. */
    public static Scenario open(String source) {
        try {
            if (!Files.isRegularFile(Path.of(source))) {
                for (String name : BUILT_IN) {
                    if (Values.sameWord(name, source)) {
                        return builtIn(name);
                    }
                }
            }
            try (InputStream in = Files.newInputStream(Path.of(source))) {
                return ScenarioReader.read(source, in);
            }
        } catch (IOException e) {
            throw CommandException.badInput(source + ": " + Text.reason(e) + "; expected a scenario file or one of "
                    + String.join(", ", BUILT_IN));
        } catch (InvalidPathException e) {
            throw CommandException.badInput(source + ": " + e.getReason());
        }
    }

    private static Scenario builtIn(String name) throws IOException {
        try (InputStream in = Objects.requireNonNull(Scenario.class.getResourceAsStream(name + ".yaml"))) {
            return ScenarioReader.read(name, in);
        }
    }
}
