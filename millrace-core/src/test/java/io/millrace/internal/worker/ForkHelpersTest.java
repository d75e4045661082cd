package io.millrace.internal.worker;

import static io.millrace.testing.Waits.result;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskPool;
import io.millrace.internal.support.WaitList;
import io.millrace.testing.Pools;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A joiner helps only for a short time, so from outside a lost wake-up would show as nothing but slowness. */
class ForkHelpersTest {
    @RegisterExtension
    final Pools pools = new Pools();

    @Test
    void aForkWakesThoseWhoWaitToHelpItsWorker() {
        TaskPool pool = pools.create(b -> b.threads(2));
        result(pool.submit(() -> {
            WaitList helpers = Worker.current().stack.helpers;
            helpers.join();
            pool.fork(() -> {});
            assertThat(helpers.isEmpty()).isTrue();
        }));
    }
}
