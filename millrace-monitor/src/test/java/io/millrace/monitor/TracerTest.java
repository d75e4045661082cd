package io.millrace.monitor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.millrace.Overflow;
import io.millrace.Priority;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.monitor.TraceData.Kind;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TracerTest {
    private static final long MILLI = 1_000_000;

    private final AtomicLong now = new AtomicLong(-123);
    private final Tracer tracer = new Tracer(now::get);
    private final TaskPool pool = TaskPool.builder("traced")
            .threads(1)
            .queueCapacity(1)
            .whenFull(Overflow.reject())
            .build();

    @BeforeEach
    void observe() {
        pool.observe(tracer);
    }

    @AfterEach
    void close() {
        pool.shutdownNow();
        pool.close();
    }

    private static void compute(long nanos) {
        long end = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() + nanos;
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < end) {
            Thread.onSpinWait();
        }
    }

    @Test
    void computingIsToldFromBlockingAndATaskIsNotChargedForThoseThatItJoins() {
        long cursor = tracer.read(-1).next();
        pool.withName("parent")
                .withPriority(Priority.HIGH)
                .submit(() -> {
                    pool.withName("child").fork(() -> compute(200 * MILLI)).join();
                    Thread.sleep(20);
                    return null;
                })
                .join();
        TraceData trace = tracer.read(cursor);

        assertThat(trace.kinds()).containsExactly(new Kind("child", "NORMAL", ""), new Kind("parent", "HIGH", ""));
        assertThat(trace.computing()[0]).isGreaterThanOrEqualTo(200 * MILLI);
        assertThat(trace.computing()[1]).isBetween(0L, trace.computing()[0] / 2);
        assertThat(trace.blocked()[1]).isGreaterThan(trace.computing()[0]);
        assertThat(tracer.read(trace.next()).kind()).isEmpty();
    }

    @Test
    void tasksThatRanOrWereRefusedHaveTheirGroupAndAreToldApartByTenant() {
        TaskGroup db = pool.group("db", g -> g.limit(1));
        tracer.read(-1);
        db.withTenant(0).withName("query").submit(() -> 1).join();
        db.withTenant("acme").withName("query").submit(() -> 1).join();
        db.withName("query").submit(() -> 1).join();
        db.pause();
        db.execute(() -> {});
        db.reconfigure(g -> g.queueCapacity(0));
        db.withTenant("acme").withName("query").tryExecute(() -> {});
        TraceData trace = tracer.read(0);

        assertThat(trace.kinds()).containsExactly(new Kind("query", "NORMAL", "db"));
        assertThat(trace.tenant()).containsExactly(Integer.MIN_VALUE, "acme".hashCode(), 0, "acme".hashCode());
    }

    @Test
    void nothingIsKeptWithoutAReader() {
        pool.submit(() -> 1).join();
        assertThat(tracer.read(-1).next()).isZero();
        pool.submit(() -> 1).join();
        long cursor = tracer.read(0).next();
        assertThat(cursor).isOne();

        now.addAndGet(Tracer.LEASE_NANOS + 1);
        pool.submit(() -> 1).join();
        assertThatIllegalArgumentException().isThrownBy(() -> tracer.read(cursor));
    }

    @Test
    void aFloodOfRefusalsIsSampledWithoutBias() {
        pool.pause();
        pool.execute(() -> {});
        tracer.read(-1);
        for (int i = 0; i < 500_000; i++) {
            now.addAndGet(2_000);
            pool.tryExecute(() -> {});
        }
        TraceData trace = tracer.read(0);

        assertThat(trace.missed()).isZero();
        assertThat(trace.running()).containsOnly(-1);
        assertThat(Arrays.stream(trace.weight()).sum()).isCloseTo(500_000, withinPercentage(10));
    }

    @Test
    void aSlowReaderIsToldHowManyItMissed() {
        pool.pause();
        pool.execute(() -> {});
        tracer.read(-1);
        for (int i = 0; i < Trace.CAPACITY + 7; i++) {
            now.addAndGet(200_000);
            pool.tryExecute(() -> {});
        }
        TraceData trace = tracer.read(0);

        assertThat(trace.missed()).isEqualTo(7);
        assertThat(trace.kind()).hasSize(Trace.CAPACITY);
    }
}
