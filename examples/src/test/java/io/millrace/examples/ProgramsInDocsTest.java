package io.millrace.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskPool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs the whole programs of the docs as a reader would: from source, with the core alone. */
class ProgramsInDocsTest {
    /** A block with a main method, and the next block if that is its output. */
    private static final Pattern PROGRAM =
            Pattern.compile("```java\n([^`]*public class (\\w+)[^`]*void main[^`]*)```(?:[^`]*```text\n([^`]*)```)?");

    record Program(String name, String source, List<String> output) {}

    static List<Named<Program>> programs() throws IOException {
        List<Named<Program>> programs = new ArrayList<>();
        for (String page : List.of("../README.md", "../docs/start.md")) {
            PROGRAM.matcher(Files.readString(Path.of(page))).results().forEach(found -> {
                List<String> output = found.group(3) == null
                        ? List.of("the answer is 42")
                        : found.group(3).lines().toList();
                programs.add(Named.of(found.group(2), new Program(found.group(2), found.group(1), output)));
            });
        }
        assertThat(programs).hasSize(4);
        return programs;
    }

    @ParameterizedTest
    @MethodSource("programs")
    void itPrintsWhatThePageSays(Program program, @TempDir Path folder) throws Exception {
        Path file = Files.writeString(folder.resolve(program.name + ".java"), program.source);
        Path core = Path.of(TaskPool.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process process = new ProcessBuilder(java, "-XX:TieredStopAtLevel=1", "-cp", core.toString(), file.toString())
                .redirectErrorStream(true)
                .start();
        try {
            String printed = new String(process.getInputStream().readAllBytes(), UTF_8);
            assertThat(printed).containsSubsequence(program.output);
            assertThat(process.waitFor()).isZero();
        } finally {
            process.destroyForcibly();
        }
    }
}
