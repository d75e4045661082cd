package io.millrace.contract;

import io.millrace.Priority;
import io.millrace.testing.ChildJvm;
import java.util.List;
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
        ChildJvm.run(0, List.of("-XX:+UseG1GC", "-Xmx16m"), FullHeapProgram.class, tasks);
    }
}
