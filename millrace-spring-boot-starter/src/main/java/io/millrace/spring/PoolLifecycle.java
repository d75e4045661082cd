package io.millrace.spring;

import io.millrace.spring.PoolRegistry.Member;
import io.millrace.spring.PoolRegistry.Role;
import java.time.Duration;
import java.util.List;
import org.apache.commons.logging.LogFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ApplicationContextEvent;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.ContextRefreshedEvent;

/**
 * Drains every pool when the context closes: after the web server has stopped, and before beans are destroyed. A
 * context that is only stopped can start again, so then the pools are paused.
 */
final class PoolLifecycle implements SmartLifecycle, ApplicationListener<ApplicationContextEvent> {
    /** The phase of Spring's own executors. The web server's phases are higher, and so stop earlier. */
    private static final int PHASE = Integer.MAX_VALUE / 2;

    private static final long POLL_MILLIS = 5;

    private final ApplicationContext context;
    private final PoolRegistry registry;
    private final RecurringJobs jobs;
    private volatile boolean running;
    private volatile boolean refreshed;
    private volatile boolean closing;

    PoolLifecycle(ApplicationContext context, PoolRegistry registry, RecurringJobs jobs) {
        this.context = context;
        this.registry = registry;
        this.jobs = jobs;
    }

    @Override
    public int getPhase() {
        return PHASE;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public void start() {
        registry.addSingletons();
        pausable().forEach(member -> member.pool().resume());
        running = true;
    }

    @Override
    public void onApplicationEvent(ApplicationContextEvent event) {
        if (!event.getApplicationContext().equals(context)) {
            return;
        }
        if (event instanceof ContextRefreshedEvent) {
            refreshed = true;
        } else if (event instanceof ContextClosedEvent) {
            closing = true;
            jobs.cancelAll();
            if (!running) {
                drain();
            }
        }
    }

    @Override
    public void stop() {
        running = false;
        if (closing) {
            drain();
        } else if (!refreshed) {
            // Start-up has failed, as when the port is in use.
            drain();
            registry.drain().finish(registry.members());
        } else {
            pause();
        }
    }

    private void drain() {
        jobs.cancelAll();
        registry.drain().beforeBeansAreDestroyed(registry.members());
    }

    private List<Member> pausable() {
        return registry.members().stream()
                .filter(member -> member.role() != Role.SERVER && member.role() != Role.USERS)
                .toList();
    }

    /** As Boot's executors do, this waits for the tasks that are running, and keeps the rest for the next start. */
    private void pause() {
        List<Member> members = pausable();
        members.forEach(member -> member.pool().pause());
        long began = System.nanoTime();
        try {
            for (Member member : members) {
                awaitRunningTasks(member, began);
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void awaitRunningTasks(Member member, long began) throws InterruptedException {
        Duration grace = registry.drain().grace(member);
        while (member.pool().stats().busyThreads() > 0) {
            if (Duration.ofNanos(System.nanoTime() - began).compareTo(grace) >= 0) {
                LogFactory.getLog(PoolLifecycle.class)
                        .warn("Pool " + member.name() + " still runs tasks, " + PoolReport.time(grace)
                                + " after the context was stopped");
                return;
            }
            Thread.sleep(POLL_MILLIS);
        }
    }
}
