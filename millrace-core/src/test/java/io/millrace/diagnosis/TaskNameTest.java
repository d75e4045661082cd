package io.millrace.diagnosis;

import static io.millrace.Finding.Kind.STUCK_TASK;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskPool;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

class TaskNameTest extends DiagnosisTestBase {
    private static final ThreadLocal<String> USER = new ThreadLocal<>();
    private static final ThreadLocal<String> TENANT = new ThreadLocal<>();

    private final Semaphore release = new Semaphore(0);

    @Test
    void anUnnamedTaskIsNamedAfterItsOwnCodeAndNotAfterAPropagators() {
        TaskPool pool = pool(b -> b.propagate(USER).propagate(TENANT));
        pool.execute(this::export);
        try {
            assertThat(awaitFinding(pool, STUCK_TASK).subject())
                    .isEqualTo(getClass().getName() + ".export");
        } finally {
            release.release();
        }
    }

    private void export() {
        release.acquireUninterruptibly();
    }
}
