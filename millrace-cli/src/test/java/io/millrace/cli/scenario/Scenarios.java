package io.millrace.cli.scenario;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Scenarios for tests. */
public final class Scenarios {
    private Scenarios() {}

    /** One class, and phases, each given as the inside of a YAML flow mapping. */
    public static Workload workload(String taskClass, String... phases) {
        return read("{version: 1, classes: [{name: task, %s}], phases: [{%s}]}"
                        .formatted(taskClass, String.join("}, {", phases)))
                .workload();
    }

    public static Scenario read(String yaml) {
        return read(yaml.getBytes(UTF_8));
    }

    static Scenario read(byte[] yaml) {
        try {
            return ScenarioReader.read("s.yaml", new ByteArrayInputStream(yaml));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
