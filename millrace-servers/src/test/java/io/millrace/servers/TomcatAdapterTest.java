package io.millrace.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.logging.Level;
import java.util.logging.Logger;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.apache.catalina.Context;
import org.apache.catalina.LifecycleState;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;
import org.apache.coyote.http2.Http2Protocol;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TomcatAdapterTest extends HttpServerContract {
    private static final Logger TOMCAT_LOG = Logger.getLogger("org.apache");

    @TempDir
    static Path home;

    private final Tomcat tomcat = new Tomcat();
    private String protocol = "HTTP/1.1";
    private TomcatAdapter adapter;

    @Override
    int startServer() throws Exception {
        TOMCAT_LOG.setLevel(Level.SEVERE);
        tomcat.setBaseDir(home.toString());
        adapter = new TomcatAdapter(pool);
        tomcat.getEngine().getPipeline().addValve(adapter);
        Connector connector = new Connector(protocol);
        connector.setPort(0);
        connector.setProperty("bindOnInit", "false");
        connector.setProperty("address", LOOPBACK);
        connector.addUpgradeProtocol(new Http2Protocol());
        tomcat.setConnector(connector);
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "application", application).setAsyncSupported(true);
        context.addServletMapping("/*", "application");
        tomcat.start();
        return connector.getLocalPort();
    }

    @Override
    void stopServer() throws Exception {
        if (tomcat.getServer().getState() != LifecycleState.DESTROYED) {
            tomcat.stop();
            tomcat.destroy();
        }
    }

    @Override
    long refusedRequests() {
        return adapter.refusedRequests();
    }

    @Override
    int threadsGauge() throws Exception {
        return gauge("currentThreadCount");
    }

    @Override
    int busyGauge() throws Exception {
        return gauge("currentThreadsBusy");
    }

    private static int gauge(String attribute) throws Exception {
        MBeanServer beans = ManagementFactory.getPlatformMBeanServer();
        var names = beans.queryNames(new ObjectName("Tomcat:type=ThreadPool,name=*"), null);
        assertThat(names).hasSize(1);
        return (Integer) beans.getAttribute(names.iterator().next(), attribute);
    }

    @Test
    void anNio2ConnectorStopsTheStart() {
        protocol = "org.apache.coyote.http11.Http11Nio2Protocol";
        assertThatThrownBy(() -> start(small())).hasStackTraceContaining("needs NIO connectors");
    }

    @Test
    void itBelongsOnAnEngineThatHasNotStarted() throws Exception {
        start(small());
        TomcatAdapter second = new TomcatAdapter(pool);
        assertThatThrownBy(() -> tomcat.getEngine().getPipeline().addValve(second))
                .hasMessageContaining("before Tomcat starts");
        assertThatThrownBy(() -> tomcat.getHost().getPipeline().addValve(second))
                .hasMessageContaining("to the engine");
    }
}
