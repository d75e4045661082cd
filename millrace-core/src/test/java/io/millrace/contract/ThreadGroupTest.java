package io.millrace.contract;

import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskPool;
import io.millrace.testing.Pools;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

/** Guarantee 13: a pool's threads are in the builder's group, where a host such as exec:java waits for them. */
class ThreadGroupTest extends ContractTest {
    private static <T> T in(ThreadGroup group, Callable<T> body) throws InterruptedException {
        FutureTask<T> task = new FutureTask<>(body);
        Thread thread = new Thread(group, task);
        thread.start();
        thread.join();
        return result(task);
    }

    private static ThreadGroup groupOfAWorker(TaskPool pool) {
        return result(pool.schedule(() -> Thread.currentThread().getThreadGroup(), Duration.ofMillis(1)));
    }

    @Test
    void workersAndHelpersJoinTheBuildersGroupAndNotTheSubmitters() throws InterruptedException {
        ThreadGroup builders = new ThreadGroup("builder");
        TaskPool pool = in(builders, pools::create);
        in(new ThreadGroup("submitter"), () -> pool.schedule(MUST_NOT_RUN, FOREVER));
        in(new ThreadGroup("submitter"), () -> pools.occupy(pool, 1));
        assertThat(Pools.threadsOf(pool))
                .hasSizeGreaterThan(1)
                .extracting(Thread::getThreadGroup)
                .filteredOn(group -> group != null)
                .containsOnly(builders);
    }

    @Test
    void aGroupThatCapsPrioritiesGivesWayToItsParent() throws InterruptedException {
        ThreadGroup parent = new ThreadGroup("parent");
        ThreadGroup lowly = new ThreadGroup(parent, "lowly");
        lowly.setMaxPriority(Thread.MIN_PRIORITY);
        assertThat(groupOfAWorker(in(lowly, pools::create))).isSameAs(parent);
    }

    @Test
    @EnabledForJreRange(max = JRE.JAVA_18)
    @SuppressWarnings("removal")
    void aDestroyedGroupGivesWayToItsParent() throws InterruptedException {
        ThreadGroup parent = new ThreadGroup("parent");
        ThreadGroup fleeting = new ThreadGroup(parent, "fleeting");
        fleeting.setDaemon(true);
        TaskPool pool = in(fleeting, pools::create);
        assertThat(fleeting.isDestroyed()).isTrue();
        assertThat(groupOfAWorker(pool)).isSameAs(parent);
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void aVirtualThreadCanBuildAPool() throws ReflectiveOperationException {
        FutureTask<TaskPool> build = new FutureTask<>(pools::create);
        Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, build);
        Thread worker = result(result(build).submit(Thread::currentThread));
        assertThat(worker.isDaemon()).isFalse();
        assertThat(worker.getPriority()).isEqualTo(Thread.NORM_PRIORITY);
    }

    @Test
    void theWatchdogOfAnIdlePoolEndsWhenAHostInterruptsIt() {
        TaskPool pool = pools.create(b -> b.keepAlive(FOREVER));
        result(pool.submit(NOTHING));
        Thread watchdog = Pools.threadsOf(pool).stream()
                .filter(thread -> thread.getName().endsWith("-watchdog"))
                .findFirst()
                .orElseThrow();
        until("the watchdog ends", () -> {
            watchdog.interrupt();
            return !watchdog.isAlive();
        });
    }
}
