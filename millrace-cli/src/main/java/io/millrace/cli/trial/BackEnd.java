package io.millrace.cli.trial;

import io.millrace.cli.scenario.Resource;
import io.millrace.cli.scenario.Values;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;

/** A scenario's resource during one run. Its callers really block, so a pool sees what it would at a connection pool. */
final class BackEnd {
    private final Resource resource;
    private final Semaphore connections;
    private final AtomicInteger calls = new AtomicInteger();

    BackEnd(Resource resource) {
        this.resource = resource;
        connections = new Semaphore(resource.connections() == 0 ? Integer.MAX_VALUE : resource.connections(), true);
    }

    /** Takes a connection, and returns how many times longer this call takes for the crowd that it joins. */
    double connect() throws InterruptedException, TimeoutException {
        if (!connections.tryAcquire(resource.timeout(), TimeUnit.NANOSECONDS)) {
            throw new TimeoutException("none of the " + resource.connections() + " connections of " + resource.name()
                    + " was free within " + Values.showTime((double) resource.timeout()));
        }
        return resource.slowdown(calls.incrementAndGet());
    }

    void disconnect() {
        calls.decrementAndGet();
        connections.release();
    }
}
