package io.millrace.spring;

import io.millrace.Overflow;
import io.millrace.PoolBuilder;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;
import org.springframework.util.CustomizableThreadCreator;

/**
 * What a pool inherits from the executor or scheduler of Boot's that it replaces, as Boot's properties and customizers
 * left it. Pool customizers and {@code millrace.pools} are laid over this.
 *
 * @param meterName the name that dashboards know it by
 * @param threads the names, priority and group of its threads
 * @param factory the same object as {@code threads}, unless the application has a factory of its own
 * @param patience read at shutdown, as Spring reads its own
 */
record BootSettings(
        String meterName,
        BootLimits limits,
        Overflow whenFull,
        CustomizableThreadCreator threads,
        ThreadFactory factory,
        @Nullable TaskDecorator decorator,
        Supplier<Patience> patience) {

    void applyTo(PoolBuilder builder) {
        limits.applyTo(builder);
        builder.whenFull(whenFull).daemon(threads.isDaemon());
        if (!factory.equals(threads)) {
            builder.threadFactory(factory);
        }
    }

    /** Last of all, since a factory decides what {@code daemon} would have. */
    void nameThreads(PoolBuilder builder, String usualPrefix) {
        boolean usual = threads.getThreadNamePrefix().equals(usualPrefix)
                && threads.getThreadPriority() == Thread.NORM_PRIORITY
                && threads.getThreadGroup() == null;
        if (!usual && builder.toConfig().threadFactory().isEmpty()) {
            builder.threadFactory(uninheriting(builder.toConfig().daemon()));
        }
    }

    /** Spring's own factory would pass on the thread-locals and class loader of whoever starts the worker. */
    private ThreadFactory uninheriting(boolean daemon) {
        ClassLoader loader = Thread.currentThread().getContextClassLoader();
        AtomicLong made = new AtomicLong();
        return worker -> {
            String name = threads.getThreadNamePrefix() + made.incrementAndGet();
            Thread thread = new Thread(threads.getThreadGroup(), worker, name, 0, false);
            thread.setDaemon(daemon);
            thread.setPriority(threads.getThreadPriority());
            thread.setContextClassLoader(loader);
            return thread;
        };
    }
}
