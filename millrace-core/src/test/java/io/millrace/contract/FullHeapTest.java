package io.millrace.contract;

import static io.millrace.testing.Waits.PATIENCE;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Priority;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Queued tasks may be what fills the heap, so taking them must need none of it. */
class FullHeapTest {
    @ParameterizedTest
    @EnumSource(Priority.class)
    void whatAWorkerHasQueuedStillRuns(Priority priority) throws Exception {
        assertDrains(priority.name());
    }

    @Test
    void theFirstNamedTasksStillRun() throws Exception {
        assertDrains(FullHeapProgram.NAMED);
    }

    private static void assertDrains(String tasks) throws Exception {
        Process child = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:+UseG1GC",
                        "-XX:TieredStopAtLevel=1",
                        "-Xmx16m",
                        "-cp",
                        System.getProperty("java.class.path"),
                        FullHeapProgram.class.getName(),
                        tasks)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        try {
            assertThat(child.waitFor(PATIENCE.toSeconds(), SECONDS)).isTrue();
            assertThat(child.exitValue()).isZero();
        } finally {
            child.destroyForcibly();
        }
    }
}
