package io.millrace.monitor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import javax.management.JMX;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GroupBeanTest {
    private static final MBeanServer SERVER = ManagementFactory.getPlatformMBeanServer();

    private final TaskPool pool = TaskPool.builder("orders").queueCapacity(100).build();

    private static Set<ObjectName> registered() throws Exception {
        return SERVER.queryNames(new ObjectName("io.millrace:type=TaskGroup,*"), null);
    }

    private static TaskGroupMXBean onlyBean() throws Exception {
        assertThat(registered()).hasSize(1);
        return JMX.newMXBeanProxy(SERVER, registered().iterator().next(), TaskGroupMXBean.class);
    }

    @AfterEach
    void aClosedPoolLeavesNoGroupRegistered() throws Exception {
        pool.close();
        assertThat(registered()).isEmpty();
    }

    @Test
    void aGroupHasItsOwnStatsAndTimes() throws Exception {
        pool.group("db", g -> g.limit(8)).submit(() -> 1).get();
        pool.submit(() -> 2).get();
        assertThat(pool.awaitIdle(Duration.ofSeconds(30))).isTrue();
        ObjectName name = new ObjectName("io.millrace:type=TaskGroup,pool=orders,name=db");
        for (MBeanAttributeInfo attribute : SERVER.getMBeanInfo(name).getAttributes()) {
            assertThat(SERVER.getAttribute(name, attribute.getName())).isNotNull();
        }
        TaskGroupMXBean bean = onlyBean();
        assertThat(bean.getStats().completed()).isEqualTo(1);
        assertThat(bean.getStats().timedTasks()).isEqualTo(1);
        assertThat(bean.getLatency().tasks()).isEqualTo(1);
        TaskPoolMXBean whole = JMX.newMXBeanProxy(
                SERVER, new ObjectName("io.millrace:type=TaskPool,name=orders"), TaskPoolMXBean.class);
        assertThat(whole.getStats().timedTasks()).isEqualTo(2);
        assertThat(whole.getGroups())
                .containsExactly(new GroupData(
                        "db",
                        false,
                        0,
                        8,
                        false,
                        -1,
                        0,
                        "none",
                        1,
                        100,
                        false,
                        Map.of("limit", "8", "weight", "1"),
                        bean.getStats(),
                        bean.getLatency()));
    }

    @Test
    void pausingCancellingAndResuming() throws Exception {
        TaskGroup mail = pool.group("mail", g -> {});
        TaskGroupMXBean bean = onlyBean();
        bean.pause();
        var first = mail.withTenant("acme").submit(() -> 1);
        assertThat(bean.getQueued()).isEqualTo(1);
        assertThat(bean.getActiveTenants()).isEqualTo(1);
        assertThat(bean.cancelWaiting()).isEqualTo(1);
        assertThat(first.isCancelled()).isTrue();
        var second = mail.submit(() -> 2);
        bean.resume();
        assertThat(second.get()).isEqualTo(2);
    }

    @Test
    void attributesChangeTheSettings() throws Exception {
        TaskGroup db = pool.group("db", g -> g.adaptiveLimit(2, 20));
        TaskGroupMXBean bean = onlyBean();
        bean.setLimit(3);
        bean.setLimitPerTenant(2);
        bean.setRate("5/250ms");
        bean.setWeight(4);
        bean.setQueueCapacity(7);
        assertThat(db.config().toString())
                .contains("limit 3, limitPerTenant 2, rate 5 per", "weight 4, queueCapacity 7");
        assertThat(bean.getRate()).isEqualTo("5/250ms");
        bean.setLimit(-1);
        bean.setLimitPerTenant(-1);
        bean.setRate("None");
        bean.setQueueCapacity(-1);
        assertThat(db.config().toString()).contains("no limit, weight 4");
        assertThat(bean.getQueueCapacity()).isEqualTo(-1);
        assertThat(db.submit(() -> 1).get()).isEqualTo(1);
        assertThatIllegalArgumentException().isThrownBy(() -> bean.setRate("5/s, limit=1"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Limit = 2..9             | adaptiveLimit 2..9
            adaptive-limit=2..9      | adaptiveLimit 2..9
            limit=none               | no limit
            RATE=600/min             | rate 600 per
            rate=50 per 1 s;weight=3 | weight 3
            limit_per_tenant=2       | limitPerTenant 2
            whenFull=reject          | whenFull reject
            """)
    void settingsAsPeopleTypeThem(String typed, String shown) throws Exception {
        pool.group("db", g -> g.limit(8));
        assertThat(onlyBean().reconfigure(typed)).contains(shown);
    }

    @ParameterizedTest
    @CsvSource({
        "limit=0,limit",
        "rate=50,rate",
        "rate=5/,rate",
        "rate=5/0s,rate",
        "adaptiveLimit=4,min..max",
        "threads=4,threads"
    })
    void aChangeWithABadSettingNamesItAndChangesNothing(String typed, String named) throws Exception {
        TaskGroup db = pool.group("db", g -> g.limit(8));
        TaskGroupMXBean bean = onlyBean();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> bean.reconfigure("weight=2, " + typed))
                .withMessageContaining(named);
        assertThat(db.config().weight()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"a,type=Other", "*", "a:b=\"c\"?", "line\nbreak\\"})
    void aNameStaysText(String name) throws Exception {
        try (TaskPool named = TaskPool.builder(name).build()) {
            named.group(name, g -> {});
            ObjectName registered = registered().iterator().next();
            assertThat(registered.getKeyPropertyList()).containsOnlyKeys("type", "pool", "name");
            assertThat(ObjectName.unquote(registered.getKeyProperty("pool"))).isEqualTo(name);
            assertThat(ObjectName.unquote(registered.getKeyProperty("name"))).isEqualTo(name);
        }
    }

    @Test
    void poolsThatShareANameKeepTheirGroupsApart() throws Exception {
        pool.group("db", g -> g.limit(1));
        try (TaskPool namesake = TaskPool.builder("orders").build()) {
            namesake.group("db", g -> g.limit(2));
            assertThat(registered()).hasSize(2);
        }
        assertThat(onlyBean().getLimit()).isEqualTo(1);
    }

    @Test
    void theBeanDoesNotKeepADroppedPoolAlive() {
        WeakReference<TaskGroup> dropped =
                new WeakReference<>(TaskPool.builder("dropped").build().group("db", g -> {}));
        await().atMost(Duration.ofSeconds(30)).until(() -> {
            System.gc();
            TaskPool.builder("next").build().close();
            return dropped.refersTo(null) && registered().isEmpty();
        });
    }
}
