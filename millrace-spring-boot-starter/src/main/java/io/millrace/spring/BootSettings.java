package io.millrace.spring;

import io.millrace.Overflow;
import io.millrace.PoolBuilder;
import io.millrace.TaskInfo;
import io.millrace.TaskListener;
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
 * @param factory null or the same object as {@code threads}, unless the application has a factory of its own
 * @param patience read at shutdown, as Spring reads its own
 */
record BootSettings(
        String meterName,
        BootLimits limits,
        Overflow whenFull,
        CustomizableThreadCreator threads,
        @Nullable ThreadFactory factory,
        boolean virtualThreads,
        @Nullable TaskDecorator decorator,
        Supplier<Patience> patience) {

    void applyTo(PoolBuilder builder) {
        limits.applyTo(builder);
        // Boot's virtual threads keep no JVM alive.
        builder.whenFull(whenFull).daemon(virtualThreads || threads.isDaemon());
        if (virtualThreads && builder.toConfig().virtualThreads()) {
            builder.inheritThreadLocals();
        }
        if (factory != null && !factory.equals(threads)) {
            builder.threadFactory(factory);
        }
    }

    /** Last of all, since a factory decides what {@code daemon} would have. */
    void nameThreads(PoolBuilder builder, String usualPrefix) {
        boolean usual = threads.getThreadNamePrefix().equals(usualPrefix)
                && threads.getThreadPriority() == Thread.NORM_PRIORITY
                && threads.getThreadGroup() == null;
        if (builder.toConfig().virtualThreads()) {
            if (!threads.getThreadNamePrefix().equals(usualPrefix)) {
                builder.listener(renaming());
            }
        } else if (!usual && builder.toConfig().threadFactory().isEmpty()) {
            builder.threadFactory(uninheriting(builder.toConfig().daemon()));
        }
    }

    /** Virtual threads come from no factory. A caller that runs a task itself keeps its name. */
    private TaskListener renaming() {
        AtomicLong made = new AtomicLong();
        return new TaskListener() {
            @Override
            public void onStart(TaskInfo task) {
                if (Thread.currentThread().getName().startsWith(task.poolName() + "-virtual")) {
                    Thread.currentThread().setName(threads.getThreadNamePrefix() + made.incrementAndGet());
                }
            }
        };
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
