package io.millrace.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.TaskPool;
import java.time.Duration;
import org.eclipse.jetty.ee11.servlet.ServletContextHandler;
import org.eclipse.jetty.ee11.servlet.ServletHolder;
import org.eclipse.jetty.http2.server.HTTP2CServerConnectionFactory;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;

class JettyAdapterTest extends HttpServerContract {
    private JettyAdapter adapter;
    private Server server;
    private ServerConnector connector;
    private boolean guarded = true;

    @Override
    int startServer() throws Exception {
        adapter = new JettyAdapter(pool);
        adapter.setStopTimeout(200);
        server = guarded ? adapter.newServer() : new Server(adapter);
        HttpConfiguration http = new HttpConfiguration();
        connector = new ServerConnector(
                server, 1, 2, new HttpConnectionFactory(http), new HTTP2CServerConnectionFactory(http));
        connector.setHost(LOOPBACK);
        server.addConnector(connector);
        ServletHolder servlet = new ServletHolder(application);
        servlet.setAsyncSupported(true);
        ServletContextHandler context = new ServletContextHandler();
        context.addServlet(servlet, "/*");
        server.setHandler(context);
        server.start();
        return connector.getLocalPort();
    }

    @Override
    void stopServer() throws Exception {
        server.stop();
        server.join();
        until(() -> ioThreads() == 0);
    }

    @Override
    long refusedRequests() {
        return adapter.refusedRequests();
    }

    @Override
    int threadsGauge() {
        return server.getThreadPool().getThreads();
    }

    @Override
    int busyGauge() {
        return adapter.getBusyThreads();
    }

    private static long ioThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith("web-io-"))
                .count();
    }

    @Test
    void oneWorkerIsEnoughBecauseAcceptorsAndSelectorsAreOutsideThePool() throws Exception {
        start(small().threads(1));
        assertThat(get("/").get().body()).isEqualTo("web-worker-1");
        assertThat(ioThreads()).isEqualTo(3);
        assertThat(pool.awaitIdle(Duration.ofSeconds(60))).isTrue();
    }

    @Test
    void theServerCanStartAgain() throws Exception {
        start(small());
        connector.setPort(connector.getLocalPort());
        stopServer();
        server.start();

        var admitted = fill();
        assertThat(adapter.getQueueSize()).isEqualTo(CAPACITY);
        assertThat(adapter.isLowOnThreads()).isTrue();
        assertThat(get("/").get().statusCode()).isEqualTo(503);
        assertServed(admitted);
    }

    @Test
    void itIsLowOnThreadsOnceNoMoreThanTheThresholdAreFree() throws Exception {
        start(small());
        adapter.setLowThreadsThreshold(1);
        assertThat(adapter.isLowOnThreads()).isFalse();

        pool.execute(application.release::acquireUninterruptibly);
        until(() -> adapter.getBusyThreads() == THREADS - 1 && adapter.getQueueSize() == 0);

        assertThat(adapter.isLowOnThreads()).isTrue();
    }

    @Test
    void jettysSettersResizeThePool() throws Exception {
        start(small());
        assertThat(pool.config().maxThreads()).isEqualTo(THREADS);
        adapter.setMaxThreads(9);
        adapter.setMinThreads(4);
        adapter.setIdleTimeout(1500);

        assertThat(pool.config().toString()).contains("threads 4..9", "keepAlive 1.5s");
        assertThat(server.dump()).contains("JettyAdapter[web]");
    }

    @Test
    @EnabledForJreRange(minVersion = 21)
    void aPoolOfVirtualThreadsHasNoMinimumToSet() {
        pool = TaskPool.builder("virtual").virtualThreads().build();
        JettyAdapter onVirtual = new JettyAdapter(pool);
        server = onVirtual.newServer();
        onVirtual.setMinThreads(4);

        assertThat(onVirtual.getMinThreads()).isZero();
        assertThat(onVirtual.getMaxThreads()).isEqualTo(100_000);
    }

    @Test
    void aServerThatCouldNotRefuseDoesNotStart() {
        guarded = false;
        assertThatThrownBy(() -> start(small())).hasMessageContaining("JettyAdapter.guard(server)");
    }
}
