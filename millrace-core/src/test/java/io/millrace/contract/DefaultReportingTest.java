package io.millrace.contract;

import static io.millrace.testing.Pools.awaitIdle;
import static io.millrace.testing.Waits.failure;
import static io.millrace.testing.Waits.result;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Periodic;
import io.millrace.PoolBuilder;
import io.millrace.ReportedException;
import io.millrace.TaskInfo;
import io.millrace.TaskListener;
import io.millrace.TaskPool;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.logging.LogRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Guarantee 3: where failures go when no {@code onFailure} is set. */
class DefaultReportingTest extends ContractTest {
    private final RuntimeException boom = new IllegalStateException("boom");
    private final Queue<Throwable> uncaught = new ConcurrentLinkedQueue<>();

    /** The fixture puts the former handler back. */
    @BeforeEach
    void catchUncaught() {
        Thread.setDefaultUncaughtExceptionHandler((thread, thrown) -> uncaught.add(thrown));
    }

    private TaskPool pool(Consumer<PoolBuilder> settings) {
        PoolBuilder builder = TaskPool.builder(Pools.uniqueName());
        settings.accept(builder);
        return pools.adopt(builder.build());
    }

    @Test
    void theJvmsHandlerGetsWhatAnExecutedTaskThrowsAndNothingElse() {
        TaskPool pool = pool(b -> {});
        pool.execute(throwing(boom));
        pool.withName("named").execute(throwing(boom));
        pool.submit(throwing(new ArithmeticException()));
        pool.execute(throwing(new ReportedException(new ArithmeticException())));
        failure(pool.scheduleAtFixedRate(throwing(new ArithmeticException()), 0, 1, MILLISECONDS));
        pool.close();
        assertThat(uncaught).containsExactly(boom, boom);
    }

    @Test
    void theThreadFactorysHandlerComesFirstAndMayThrow() {
        Queue<Throwable> own = new ConcurrentLinkedQueue<>();
        TaskPool pool = pool(b -> b.threads(1).threadFactory(body -> {
            Thread thread = new Thread(body);
            thread.setUncaughtExceptionHandler((failed, thrown) -> {
                own.add(thrown);
                throw new ArithmeticException();
            });
            return thread;
        }));
        Thread worker = result(pool.submit(Thread::currentThread));
        pool.execute(throwing(boom));
        assertThat(result(pool.submit(Thread::currentThread))).isSameAs(worker);
        assertThat(own).containsExactly(boom);
        assertThat(uncaught).isEmpty();
    }

    @Test
    void onFailureTakesTheJvmHandlersPlace() {
        TaskPool pool = pools.create();
        pool.execute(throwing(boom));
        pools.takeFailure();
        awaitIdle(pool);
        assertThat(uncaught).isEmpty();
    }

    @Test
    void aFailureThatItsTaskHasReportedIsNotLogged() {
        TaskPool pool = pool(b -> {});
        pool.execute(throwing(new ReportedException(boom)));
        pool.submit(throwing(new ReportedException(boom)));
        pool.close();
        assertThat(pools.logs()).isEmpty();
    }

    @Test
    void likeFailuresAreLoggedOnceAndCountedWhateverTheirNamesAndMessages() {
        TaskPool pool = pool(b -> {});
        for (int order : range(500)) {
            pool.withName("order " + order).execute(() -> Integer.parseInt("order " + order));
        }
        pool.execute(throwing(boom));
        pool.close();
        assertThat(pools.logs())
                .filteredOn(record -> record.getThrown() != null)
                .hasSize(2);
        assertThat(counted()).isEqualTo(499);
        assertThat(uncaught).hasSize(501);
    }

    @Test
    void theCountIsLoggedWhileThePoolGoesOn() {
        TaskPool pool = pool(b -> {});
        Future<?> unread = pool.submit(throwing(boom));
        awaitIdle(pool);
        Pools.threadsOf(pool).stream()
                .filter(thread -> thread.getName().endsWith("-failures"))
                .forEach(Waits::untilWaiting); // So it must be woken to learn of the count.
        repeat(3, () -> pool.execute(throwing(boom)));
        Waits.until("the count is logged", () -> counted() == 2);
        failure(unread);
    }

    private int counted() {
        return pools.logs().stream()
                .filter(record -> record.getThrown() == null)
                .mapToInt(record -> Integer.parseInt(record.getMessage().replaceAll(".*': (\\d+) more fail.*", "$1")))
                .sum();
    }

    @Test
    void aListenerThatAlwaysThrowsDoesNotFloodTheLog() {
        TaskPool pool = pool(b -> b.listener(new TaskListener() {
            @Override
            public void onStart(TaskInfo task) {
                throw boom;
            }
        }));
        repeat(100, () -> pool.execute(NOTHING));
        pool.close();
        assertThat(pools.logs())
                .filteredOn(record -> record.getThrown() != null)
                .hasSize(1);
        assertThat(counted()).isEqualTo(99);
    }

    @Test
    void eachScheduleThatEndsIsNamed() {
        TaskPool pool = pool(b -> {});
        failure(pool.withName("sync").scheduleAtFixedRate(throwing(boom), 0, 1, MILLISECONDS));
        failure(pool.withName("purge").scheduleWithFixedDelay(throwing(boom), 0, 1, MILLISECONDS));
        pool.close();
        assertThat(pools.logs())
                .extracting(LogRecord::getMessage)
                .satisfiesExactlyInAnyOrder(
                        line -> assertThat(line).endsWith("periodic task 'sync' failed, and its schedule has ended"),
                        line -> assertThat(line).endsWith("periodic task 'purge' failed, and its schedule has ended"));
    }

    @Test
    void onFailureIsToldWhetherTheScheduleHasEnded() {
        TaskPool pool = pools.create();
        pool.scheduleAtFixedRate(throwing(boom), 0, 1, MILLISECONDS);
        assertThat(pools.takeFailure().endedSchedule()).isTrue();

        Future<?> going = pool.withPeriodic(Periodic.CONTINUE_AFTER_FAILURE)
                .scheduleAtFixedRate(throwing(boom), 0, FOREVER.toMillis(), MILLISECONDS);
        assertThat(pools.takeFailure().endedSchedule()).isFalse();
        going.cancel(false);
    }
}
