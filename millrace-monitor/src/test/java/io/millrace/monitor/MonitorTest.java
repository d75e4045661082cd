package io.millrace.monitor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import io.millrace.Priority;
import io.millrace.TaskPool;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.Set;
import javax.management.JMX;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Through the platform's MBean server, with nothing but this module on the class path. */
class MonitorTest {
    private static final MBeanServer SERVER = ManagementFactory.getPlatformMBeanServer();

    private static Set<ObjectName> registered() throws Exception {
        return SERVER.queryNames(new ObjectName("io.millrace:*"), null);
    }

    private static TaskPoolMXBean proxy(ObjectName name) {
        return JMX.newMXBeanProxy(SERVER, name, TaskPoolMXBean.class);
    }

    private static TaskPoolMXBean onlyBean() throws Exception {
        assertThat(registered()).hasSize(1);
        return proxy(registered().iterator().next());
    }

    @AfterEach
    void aClosedPoolLeavesNothingRegistered() throws Exception {
        assertThat(registered()).isEmpty();
        assertThat(System.getProperty(Registry.COUNT_PROPERTY)).isNull();
    }

    @Test
    void everyPoolHasABeanWithItsStatsAndTimes() throws Exception {
        try (TaskPool pool = TaskPool.builder("orders").threads(2).build()) {
            pool.withName("price").withPriority(Priority.HIGH).submit(() -> 1).get();
            assertThat(pool.awaitIdle(Duration.ofSeconds(30))).isTrue();
            ObjectName name = new ObjectName("io.millrace:type=TaskPool,name=orders");
            for (MBeanAttributeInfo attribute : SERVER.getMBeanInfo(name).getAttributes()) {
                assertThat(SERVER.getAttribute(name, attribute.getName())).isNotNull();
            }
            TaskPoolMXBean bean = proxy(name);
            assertThat(bean.getStats().completed()).isEqualTo(1);
            assertThat(bean.getThreads()).isEqualTo(2);
            assertThat(bean.getResizes().get(0).reason()).isEqualTo("MINIMUM");
            assertThat(bean.getLatencyByPriority()).extracting(Latency::tasks).containsExactly(1L, 0L, 0L);
            assertThat(bean.getLatencyByName()).extracting(Latency::group).containsExactly("price");
            assertThat(Monitor.of(pool).orElseThrow().getLatency()).isEqualTo(bean.getLatency());
        }
    }

    @Test
    void pausingAndDiagnosing() throws Exception {
        try (TaskPool pool = TaskPool.builder("orders").build()) {
            TaskPoolMXBean bean = onlyBean();
            bean.pause();
            assertThat(bean.isHealthy()).isTrue();
            var task = pool.submit(() -> 1);
            DiagnosisData diagnosis = bean.diagnose();
            assertThat(diagnosis.healthy()).isFalse();
            assertThat(diagnosis.findings().get(0).kind()).isEqualTo("PAUSED_WITH_WORK");
            assertThat(diagnosis.findings().get(0).evidence()).containsEntry("queued", 1L);
            assertThat(diagnosis.report()).contains("resume()");
            bean.resume();
            assertThat(task.get()).isEqualTo(1);
        }
    }

    @Test
    void listingAndCancelling() throws Exception {
        try (TaskPool pool = TaskPool.builder("orders").build()) {
            TaskPoolMXBean bean = onlyBean();
            var timer =
                    pool.withName("sweep").scheduleAtFixedRate(() -> {}, Duration.ofHours(1), Duration.ofSeconds(5));
            TaskData listed = bean.listTasks(10).get(0);
            assertThat(listed.name()).isEqualTo("sweep");
            assertThat(listed.state()).isEqualTo("SCHEDULED");
            assertThat(listed.periodMillis()).isEqualTo(5_000);
            assertThat(bean.cancelTask(listed.id())).isTrue();
            assertThat(timer.isCancelled()).isTrue();
            assertThat(bean.cancelTask(listed.id())).isFalse();
            assertThatIllegalArgumentException().isThrownBy(() -> bean.listTasks(0));
        }
    }

    @Test
    void aChangeAppliesWholeOrThrows() throws Exception {
        try (TaskPool pool = TaskPool.builder("orders").build()) {
            TaskPoolMXBean bean = onlyBean();
            assertThat(bean.reconfigure("threads=1..3, queueCapacity=7")).contains("threads 1..3");
            assertThatIllegalArgumentException().isThrownBy(() -> bean.reconfigure("queueCapacity=9, threads=5..2"));
            assertThatIllegalArgumentException().isThrownBy(() -> bean.setMinThreads(4));
            assertThat(bean.getQueueCapacity()).isEqualTo(7);
            bean.setMaxThreads(5);
            bean.setQueueCapacity(-1);
            assertThat(pool.config().toString()).contains("threads 1..5", "unbounded");
        }
    }

    @Test
    void twoPoolsMayShareAName() throws Exception {
        TaskPool first = TaskPool.builder("orders").threads(0, 1).build();
        try (TaskPool second = TaskPool.builder("orders").threads(0, 2).build()) {
            assertThat(registered())
                    .extracting(name -> proxy(name).getMaxThreads())
                    .containsExactlyInAnyOrder(1, 2);
            assertThat(System.getProperty(Registry.NAMES_PROPERTY)).isEqualTo("orders, orders");
            first.close();
            assertThat(Monitor.of(first)).isEmpty();
            assertThat(onlyBean().getMaxThreads()).isEqualTo(second.config().maxThreads());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"a,type=Other", "*", "a:b=\"c\"?", "line\nbreak\\", "注文 pool"})
    void aNameStaysText(String name) throws Exception {
        try (TaskPool pool = TaskPool.builder(name).build()) {
            ObjectName registered = registered().iterator().next();
            assertThat(registered.getKeyPropertyList()).containsOnlyKeys("type", "name");
            assertThat(ObjectName.unquote(registered.getKeyProperty("name")))
                    .isEqualTo(pool.config().name());
        }
    }

    @Test
    void aPoolThatIsDroppedUnclosedIsStillCollected() {
        WeakReference<TaskPool> dropped =
                new WeakReference<>(TaskPool.builder("dropped").build());
        await().atMost(Duration.ofSeconds(30)).until(() -> {
            System.gc();
            TaskPool.builder("next").build().close();
            return dropped.refersTo(null) && registered().isEmpty();
        });
    }

    @Test
    void aPropertyTurnsItOff() throws Exception {
        System.setProperty("millrace.monitor", "False");
        try (TaskPool pool = TaskPool.builder("orders").build()) {
            assertThat(Monitor.of(pool)).isEmpty();
            assertThat(registered()).isEmpty();
        } finally {
            System.clearProperty("millrace.monitor");
        }
    }
}
