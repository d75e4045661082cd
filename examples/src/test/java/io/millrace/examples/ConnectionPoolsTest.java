package io.millrace.examples;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import com.zaxxer.hikari.HikariDataSource;
import io.millrace.TaskPool;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.apache.commons.dbcp2.BasicDataSource;
import org.apache.hc.client5.http.classic.methods.HttpGet;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.core5.http.HttpResponse;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * A batch of jobs on a pool with no settings, in front of real connection pools. Whether a job gives up waiting for a
 * connection depends on how many stand in line before it, so that is what is checked, and not the time.
 */
class ConnectionPoolsTest {
    private static final int CONNECTIONS = 8;
    private static final int JOBS = 300;
    private static final Duration HOLD = Duration.ofMillis(50);
    private static final Duration TIMEOUT = Duration.ofMinutes(1);
    private static final String URL = "jdbc:h2:mem:jobs";

    /** Generous, for a machine on which the first connections take seconds. */
    private static final int MOST_AT_ONCE =
            4 * CONNECTIONS + Runtime.getRuntime().availableProcessors();

    @AutoClose
    private final TaskPool pool = TaskPool.builder("batch").build();

    private final AtomicInteger holding = new AtomicInteger();
    private final AtomicInteger mostHolding = new AtomicInteger();

    @Test
    void hikari() throws Exception {
        try (HikariDataSource source = new HikariDataSource()) {
            source.setJdbcUrl(URL);
            source.setMaximumPoolSize(CONNECTIONS);
            source.setConnectionTimeout(TIMEOUT.toMillis());
            runBatch(() -> query(source), 1);
        }
    }

    @Test
    void commonsDbcp() throws Exception {
        try (BasicDataSource source = new BasicDataSource()) {
            source.setUrl(URL);
            source.setMaxTotal(CONNECTIONS);
            source.setMaxWait(TIMEOUT);
            runBatch(() -> query(source), 1);
        }
    }

    @Test
    void tomcatJdbc() throws Exception {
        var source = new org.apache.tomcat.jdbc.pool.DataSource();
        source.setDriverClassName("org.h2.Driver");
        source.setUrl(URL);
        source.setInitialSize(1);
        source.setMinIdle(1);
        source.setMaxIdle(CONNECTIONS);
        source.setMaxActive(CONNECTIONS);
        source.setMaxWait((int) TIMEOUT.toMillis());
        try {
            runBatch(() -> query(source), 1);
        } finally {
            source.close();
        }
    }

    @Test
    void apacheHttpClient() throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        var connections = PoolingHttpClientConnectionManagerBuilder.create()
                .setMaxConnPerRoute(CONNECTIONS)
                .build();
        try (TaskPool handlers = TaskPool.builder("server").threads(CONNECTIONS).build();
                CloseableHttpClient client =
                        HttpClients.custom().setConnectionManager(connections).build()) {
            server.setExecutor(handlers);
            server.createContext("/", exchange -> {
                try (exchange) {
                    hold();
                    exchange.sendResponseHeaders(204, -1);
                } catch (InterruptedException stopped) {
                    Thread.currentThread().interrupt();
                }
            });
            server.start();
            InetSocketAddress bound = server.getAddress();
            URI address = new URI("http", null, bound.getHostString(), bound.getPort(), "/", null, null);
            runBatch(() -> client.execute(new HttpGet(address), HttpResponse::getCode), 204);
        } finally {
            server.stop(0);
        }
    }

    private int query(DataSource source) throws Exception {
        try (Connection connection = source.getConnection();
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery("select 1")) {
            hold();
            return rows.next() ? rows.getInt(1) : 0;
        }
    }

    private void hold() throws InterruptedException {
        mostHolding.accumulateAndGet(holding.incrementAndGet(), Math::max);
        Thread.sleep(HOLD.toMillis());
        holding.decrementAndGet();
    }

    private void runBatch(Callable<Integer> job, int expected) throws Exception {
        for (Future<Integer> result : pool.invokeAll(Collections.nCopies(JOBS, job), 2, MINUTES)) {
            assertThat(result.get()).isEqualTo(expected);
        }
        assertThat(mostHolding).as("the connections in use at once").hasValue(CONNECTIONS);
        assertThat(pool.stats().peakThreads()).isLessThanOrEqualTo(MOST_AT_ONCE);
    }
}
