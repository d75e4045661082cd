package io.millrace.internal.time;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskPool;
import io.millrace.testing.Pools;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A timer that is halfway between the wheel and the queue. */
class FiringTimerTest {
    @RegisterExtension
    final Pools pools = new Pools();

    @Test
    void aStopHandsBackAJobThatIsQueuedButNotYetMarkedAsFired() {
        TaskPool pool = pools.create();
        OneShotTimer<?> timer = (OneShotTimer<?>) pool.schedule(() -> {}, 1, TimeUnit.HOURS);
        assertThat(timer.timers().remove(timer)).isTrue();
        timer.route.level.forceDue(timer.pendingJob());

        assertThat(pool.shutdownNow()).hasSize(1);
        assertThat(timer.isCancelled()).isTrue();
    }
}
