package io.millrace.servers;

import io.millrace.PoolStats;
import io.millrace.TaskPool;
import java.time.Duration;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.io.Connection;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.component.LifeCycle;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/**
 * Runs Jetty's requests on a pool, and answers 503 when the pool has no room.
 *
 * <pre>{@code
 * Server server = new JettyAdapter(pool).newServer();
 * }</pre>
 *
 * <p>Acceptors and selectors get threads of their own, outside the pool, so a pool of any size will do. The gauges
 * count the pool's workers only. This is a {@link QueuedThreadPool} because monitoring reads busy threads and queued
 * jobs from that class alone; it uses none of that class's threads, nor its queue.
 */
public final class JettyAdapter extends QueuedThreadPool {
    private final TaskPool pool;
    private final Gate gate;
    private final JettyLoops loops;
    private final InFlight inFlight = new InFlight();
    private final boolean constructed;

    /**
     * Creates the adapter.
     *
     * @param pool runs the requests; the caller closes it after the server has stopped
     */
    public JettyAdapter(TaskPool pool) {
        super(1, 0, 0, 0, null, null);
        this.pool = pool;
        gate = new Gate(pool, Gate.HTTP_REQUEST);
        loops = new JettyLoops(this, pool.config());
        setName(pool.config().name());
        setThreadPoolBudget(loops);
        constructed = true;
    }

    /** {@return a new server, without connectors or a handler, that runs on the pool} */
    public Server newServer() {
        Server server = new Server(this);
        guard(server);
        return server;
    }

    /**
     * Has a server answer 503 to the requests that find no room. Needed only for a server that someone else made with
     * this thread pool, which will not start without it.
     *
     * @param server a server that has not started; its handler may be set before or after
     */
    public void guard(Server server) {
        loops.allow(server);
        server.addEventListener(new LifeCycle.Listener() {
            @Override
            public void lifeCycleStarting(LifeCycle event) {
                if (!(server.getHandler() instanceof Refusals)) {
                    server.insertHandler(new Refusals(gate));
                }
            }
        });
    }

    /** {@return the requests answered with 503 so far} */
    public long refusedRequests() {
        return gate.refusals();
    }

    @Override
    public void execute(Runnable task) {
        if (loops.startIfLoop(task)) {
            return;
        }
        // A connection resubmits itself to read the request that follows an asynchronous one.
        if (JettyLoops.isLoopThread() || task instanceof Connection || gate.isRefusing()) {
            gate.admit(inFlight.track(task));
        } else {
            gate.resume(inFlight.track(task));
        }
    }

    @Override
    protected void doStart() throws Exception {
        inFlight.start();
        super.doStart();
    }

    /** As Jetty's own pool does, interrupts the handlers that still run halfway through the stop timeout. */
    @Override
    protected void doStop() throws Exception {
        Duration half = Duration.ofMillis(getStopTimeout() / 2);
        inFlight.stop(half, half);
        super.doStop();
    }

    /** Always false: Jetty would pass its selector to a worker, and run the request on the selector's thread. */
    @Override
    public boolean tryExecute(Runnable task) {
        return false;
    }

    /** Does nothing, since {@link #tryExecute} needs no threads. */
    @Override
    public void setReservedThreads(int threads) {
        super.setReservedThreads(0);
    }

    @Override
    public int getThreads() {
        return pool.stats().threads();
    }

    @Override
    public int getIdleThreads() {
        return pool.stats().idleThreads();
    }

    @Override
    public int getBusyThreads() {
        return pool.stats().busyThreads();
    }

    @Override
    public int getUtilizedThreads() {
        return getBusyThreads();
    }

    @Override
    public int getQueueSize() {
        return (int) Math.min(Integer.MAX_VALUE, pool.stats().queued());
    }

    @Override
    public boolean isLowOnThreads() {
        PoolStats stats = pool.stats();
        return getMaxThreads() - stats.busyThreads() - stats.queued() <= getLowThreadsThreshold();
    }

    @Override
    public int getMinThreads() {
        return pool.config().minThreads();
    }

    @Override
    public int getMaxThreads() {
        return pool.config().maxConcurrency();
    }

    @Override
    public int getIdleTimeout() {
        Duration longest = Duration.ofMillis(Integer.MAX_VALUE);
        Duration keepAlive = pool.config().keepAlive();
        return keepAlive.compareTo(longest) > 0 ? Integer.MAX_VALUE : (int) keepAlive.toMillis();
    }

    // The superclass's constructor calls these three setters, and must not resize the pool.

    @Override
    public void setMinThreads(int min) {
        if (constructed && !pool.config().virtualThreads()) {
            pool.reconfigure(settings -> settings.threads(min, Math.max(min, getMaxThreads())));
        }
    }

    @Override
    public void setMaxThreads(int max) {
        if (constructed) {
            pool.reconfigure(settings -> settings.threads(Math.min(max, getMinThreads()), max));
        }
    }

    @Override
    public void setIdleTimeout(int millis) {
        if (constructed) {
            pool.reconfigure(settings -> settings.keepAlive(Duration.ofMillis(millis)));
        }
    }

    @Override
    public String toString() {
        return "JettyAdapter[" + getName() + "]{" + getState() + "}";
    }

    private static final class Refusals extends Handler.Wrapper {
        private final Gate gate;

        Refusals(Gate gate) {
            this.gate = gate;
        }

        @Override
        public boolean handle(Request request, Response response, Callback callback) throws Exception {
            if (!gate.isRefusing()) {
                return super.handle(request, response, callback);
            }
            gate.countRefusal();
            response.setStatus(HttpStatus.SERVICE_UNAVAILABLE_503);
            response.getHeaders().put(HttpHeader.RETRY_AFTER, Gate.RETRY_AFTER_SECONDS);
            response.getHeaders().put(HttpHeader.CONTENT_TYPE, "text/plain");
            Content.Sink.write(response, true, Gate.REFUSAL, callback);
            return true;
        }
    }
}
