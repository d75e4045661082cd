package io.millrace.internal.evidence;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The stacks are those of real borrowers, without the JDK's frames between the park and the library. */
class ResourcePoolTest {
    private static Optional<ResourcePool> at(String frames) {
        List<StackTraceElement> stack = Stream.of(frames.split(" +"))
                .map(frame -> {
                    int dot = frame.lastIndexOf('.');
                    return new StackTraceElement(frame.substring(0, dot), frame.substring(dot + 1), null, -1);
                })
                .toList();
        return ResourcePool.of(new ThreadSnapshot(
                "worker",
                1,
                Thread.State.WAITING,
                Activity.AT_SIGNAL,
                Optional.empty(),
                Duration.ZERO,
                Optional.of("Object@1"),
                Optional.empty(),
                stack));
    }

    @ParameterizedTest
    @CsvSource({
        "HikariCP, com.zaxxer.hikari.util.ConcurrentBag.borrow com.zaxxer.hikari.pool.HikariPool.getConnection",
        "Commons DBCP, org.apache.commons.pool2.impl.LinkedBlockingDeque.takeFirst"
                + " org.apache.commons.pool2.impl.GenericObjectPool.borrowObject"
                + " org.apache.commons.dbcp2.PoolingDataSource.getConnection",
        "Commons Pool, org.apache.commons.pool2.impl.GenericObjectPool.borrowObject",
        "Tomcat JDBC, org.apache.tomcat.jdbc.pool.FairBlockingQueue.poll"
                + " org.apache.tomcat.jdbc.pool.ConnectionPool.borrowConnection",
        "shop.Sessions, shop.Sessions.lease shop.Sessions.withSession"
    })
    void aPoolIsNamedWithItsCaller(String name, String frames) {
        ResourcePool pool = at("jdk.internal.misc.Unsafe.park " + frames + " shop.Orders.load")
                .orElseThrow();
        assertThat(pool.describe()).startsWith(name + ", called from Orders.load");
    }

    @Test
    void aThreadThatOpensAConnectionOrWaitsForAnAnswerIsInNoLine() {
        assertThat(at("sun.nio.ch.Net.poll java.sql.DriverManager.getConnection shop.Orders.getConnection"))
                .isEmpty();
        assertThat(at("jdk.internal.misc.Unsafe.park shop.Client.awaitAnswer shop.Orders.load"))
                .isEmpty();
    }
}
