package io.millrace.servers;

import io.millrace.TaskPool;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.apache.catalina.Container;
import org.apache.catalina.Engine;
import org.apache.catalina.Lifecycle;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ValveBase;
import org.jspecify.annotations.Nullable;

/**
 * Runs Tomcat's requests on a pool, and answers 503 when the pool has no room. Add it to the engine before Tomcat
 * starts; it then becomes the executor of each connector that the engine's service has at the start.
 *
 * <pre>{@code
 * tomcat.getEngine().getPipeline().addValve(new TomcatAdapter(pool));
 * }</pre>
 */
public final class TomcatAdapter extends ValveBase {
    private final TaskPool pool;
    private final Gate gate;
    private @Nullable Connector unsupported;

    /**
     * Creates the adapter.
     *
     * @param pool runs the requests; the caller closes it after Tomcat has stopped
     */
    public TomcatAdapter(TaskPool pool) {
        super(true);
        this.pool = pool;
        gate = new Gate(pool, Gate.HTTP_REQUEST);
    }

    /** {@return the requests answered with 503 so far} */
    public long refusedRequests() {
        return gate.refusals();
    }

    @Override
    public void setContainer(@Nullable Container container) {
        if (container instanceof Engine engine) {
            if (engine.getState().isAvailable()) {
                throw new IllegalStateException("TomcatAdapter must be added before Tomcat starts");
            }
            engine.addLifecycleListener(event -> {
                if (Lifecycle.BEFORE_START_EVENT.equals(event.getType()) && engine.equals(getContainer())) {
                    takeOverConnectors(engine);
                }
            });
        } else if (container != null) {
            throw new IllegalArgumentException("TomcatAdapter must be added to the engine, not to " + container);
        }
        super.setContainer(container);
    }

    private void takeOverConnectors(Engine engine) {
        for (Connector connector : engine.getService().findConnectors()) {
            if (connector.getProtocolHandlerClassName().endsWith("Nio2Protocol")) {
                unsupported = connector;
            } else if (!(connector.getProtocolHandler().getExecutor() instanceof TomcatExecutor)) {
                TomcatExecutor executor = new TomcatExecutor(pool, gate);
                connector.getProtocolHandler().setExecutor(executor);
                connector.addLifecycleListener(executor);
            }
        }
    }

    /** Fails here and not in the engine's listener, which would leave an engine that cannot be stopped. */
    @Override
    protected void startInternal() throws LifecycleException {
        if (unsupported != null) {
            throw new LifecycleException("TomcatAdapter needs NIO connectors, but " + unsupported
                    + " uses NIO2, which runs requests on its I/O threads");
        }
        super.startInternal();
    }

    @Override
    public void invoke(Request request, Response response) throws IOException, ServletException {
        boolean admittedBefore = request.isAsync() || request.isAsyncDispatching();
        if (admittedBefore || !gate.isRefusing()) {
            getNext().invoke(request, response);
            return;
        }
        gate.countRefusal();
        response.setStatus(HttpServletResponse.SC_SERVICE_UNAVAILABLE);
        response.setHeader("Retry-After", Gate.RETRY_AFTER_SECONDS);
        response.setContentType("text/plain");
        response.getWriter().print(Gate.REFUSAL);
    }
}
