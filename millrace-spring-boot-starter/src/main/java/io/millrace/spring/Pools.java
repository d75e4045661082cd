package io.millrace.spring;

import io.millrace.Overflow;
import io.millrace.PoolBuilder;
import io.millrace.PoolConfig;
import io.millrace.Sizing;
import io.millrace.TaskPool;
import io.millrace.spring.PoolRegistry.Member;
import io.millrace.spring.PoolRegistry.Role;
import java.time.Clock;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.env.Environment;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.CompositeTaskDecorator;
import org.springframework.scheduling.TaskScheduler;

/** Builds the pools that the properties declare, and keeps them in step with the environment. */
final class Pools {
    /** Less than Tomcat's 8,192 connections, so that overload meets a 503 before it meets a full accept queue. */
    private static final int SERVER_QUEUE_CAPACITY = 4_096;

    private static final Log LOG = LogFactory.getLog(Pools.class);

    private static final int USUAL_MAX_THREADS =
            TaskPool.builder("usual").toConfig().maxThreads();

    /**
     * A pool, and how its settings came about.
     *
     * @param base the defaults, what Boot's settings gave and what customizers set: all that properties are laid over
     * @param inherited the limits of the executor or scheduler of Boot's that the pool replaces
     */
    private record Built(
            TaskPool pool, PoolConfig base, @Nullable BootLimits inherited, PoolProperties applied) {}

    private final MillraceProperties atStart;
    private final PoolRegistry registry;
    private final ObjectProvider<TaskDecorator> decorators;
    private final ObjectProvider<TaskPoolCustomizer> customizers;
    private final TaskMethods methods;
    private final RecurringJobs recurringJobs = new RecurringJobs();
    private final Map<String, Built> built = new ConcurrentHashMap<>();

    Pools(
            MillraceProperties atStart,
            PoolRegistry registry,
            ObjectProvider<TaskDecorator> decorators,
            ObjectProvider<TaskPoolCustomizer> customizers,
            TaskMethods methods) {
        this.methods = methods;
        this.atStart = atStart;
        this.registry = registry;
        this.decorators = decorators;
        this.customizers = customizers;
    }

    static String threadPrefix(String pool) {
        return pool + "-worker-";
    }

    MillraceProperties properties() {
        return atStart;
    }

    RecurringJobs recurringJobs() {
        return recurringJobs;
    }

    /** The last in order is the outermost, as in Boot's own executors. */
    TaskDecorator decoratorBeans() {
        return new CompositeTaskDecorator(decorators.orderedStream().toList());
    }

    TaskContext context(@Nullable TaskDecorator decorator) {
        return new TaskContext(atStart.propagateContext(), decorator);
    }

    /** For every pool but the two for which Boot chooses the decorator. */
    TaskContext sharedContext() {
        return context(decoratorBeans());
    }

    TaskScheduler schedulerOn(TaskPool pool) {
        return schedulerOn(pool, sharedContext(), Clock::systemDefaultZone);
    }

    JobScheduler schedulerOn(TaskPool pool, TaskContext context, Supplier<Clock> clock) {
        return new JobScheduler(pool, context, recurringJobs, methods, clock);
    }

    /** The pool of a bean. Spring makes each bean once, so no two threads build the same pool. */
    TaskPool get(String name) {
        Built known = built.get(name);
        if (known != null) {
            return known.pool();
        }
        PoolBuilder builder = TaskPool.builder(name).whenFull(Overflow.reject());
        PoolSettings.chooseThreads(atStart.pool(name), false, builder);
        if (atStart.isServerPool(name)) {
            // As the servers' own pools do: a request should not wait until blocked workers are noticed.
            return build(builder.sizing(Sizing.eager()).queueCapacity(SERVER_QUEUE_CAPACITY), Role.SERVER, null);
        }
        return build(builder.propagate(sharedContext()), Role.NAMED, null);
    }

    /** Builds the pool behind Boot's executor or scheduler. */
    TaskPool inherit(String name, BootSettings boots) {
        PoolBuilder builder = TaskPool.builder(name).propagate(context(boots.decorator()));
        PoolSettings.chooseThreads(atStart.pool(name), boots.virtualThreads(), builder);
        boots.applyTo(builder);
        return build(builder, name.equals(MillraceProperties.DEFAULT_POOL) ? Role.EXECUTOR : Role.SCHEDULER, boots);
    }

    private TaskPool build(PoolBuilder builder, Role role, @Nullable BootSettings boots) {
        String name = builder.toConfig().name();
        builder.propertyPrefix(MillraceProperties.POOLS + "." + name);
        customizers.orderedStream().forEach(customizer -> customizer.customize(name, builder));
        PoolConfig base = builder.toConfig();
        PoolProperties properties = atStart.pool(name);
        BootLimits inherited = boots == null ? null : boots.limits();
        PoolBuilder settings = layOver(name, base, inherited, properties);
        PoolSettings.set(name, "daemon", properties.daemon(), settings::daemon);
        if (boots != null) {
            boots.nameThreads(settings, threadPrefix(name));
        }
        TaskPool pool = settings.build();
        built.put(name, new Built(pool, base, inherited, properties));
        registry.add(new Member(
                pool,
                PoolBeans.beanName(name),
                boots == null ? name : boots.meterName(),
                role,
                boots == null ? () -> Patience.USUAL : boots.patience()));
        DeclaredGroups.update(pool, Map.of(), properties.groups());
        return pool;
    }

    /** Boot's core size is a limit only for as long as the properties do not ask for a size or a way to find one. */
    private static PoolBuilder layOver(
            String name, PoolConfig base, @Nullable BootLimits inherited, PoolProperties given) {
        PoolBuilder builder = base.toBuilder();
        if (inherited != null && base.maxThreads() == inherited.threads() && given.maxThreads() == null) {
            int max = given.sizing() == null ? base.maxThreads() : inherited.threadsWhenSelfSized(USUAL_MAX_THREADS);
            int min = Math.min(Objects.requireNonNullElse(given.minThreads(), 0), BootLimits.MOST_THREADS);
            builder.threads(Math.min(base.minThreads(), max), Math.max(max, min));
            if (name.equals(MillraceProperties.DEFAULT_POOL)) {
                addThreadsForGroups(builder, given);
            }
        }
        return PoolSettings.apply(given, builder);
    }

    /** Groups with a limit get threads beside Boot's, as pools of their own would. Other calls stay at Boot's size while the queue has no bound. */
    private static void addThreadsForGroups(PoolBuilder builder, PoolProperties given) {
        PoolConfig boots = builder.toConfig();
        long limits = given.groups().values().stream()
                .mapToLong(group -> GroupSettings.workers(boots, group))
                .sum();
        if (limits > 0
                && !boots.virtualThreads()
                && boots.queueCapacity().isEmpty()
                && boots.sizing().equals(Sizing.eager())
                && given.queueCapacity() == null
                && given.sizing() == null) {
            builder.threads(boots.minThreads(), (int) Math.min(boots.maxThreads() + limits, BootLimits.MOST_THREADS))
                    .sizing(Sizing.whenQueueFull(boots.maxThreads()));
        }
    }

    /** Follows a change that the application makes to Boot's executor or scheduler. Properties still win. */
    synchronized void rebase(String name, BootLimits limits, Consumer<PoolBuilder> change) {
        Built old = Objects.requireNonNull(built.get(name));
        PoolBuilder changed = old.base().toBuilder();
        change.accept(changed);
        PoolConfig base = changed.toConfig();
        PoolConfig config = layOver(name, base, limits, old.applied()).toConfig();
        old.pool().reconfigure(builder -> PoolSettings.copy(config, builder));
        built.put(name, new Built(old.pool(), base, limits, old.applied()));
    }

    void finish(TaskPool pool) {
        recurringJobs.cancelAll();
        registry.finish(pool);
    }

    /** Applies the environment's current settings to every pool whose settings have changed, or to none. */
    synchronized void refresh(Environment environment) {
        MillraceProperties latest;
        Map<String, PoolConfig> changes;
        try {
            latest = PropertyReader.read(environment);
            changes = plan(latest);
        } catch (RuntimeException invalid) {
            Throwable cause = NestedExceptionUtils.getMostSpecificCause(invalid);
            String detail = cause.equals(invalid) ? "" : ": " + cause.getMessage();
            LOG.error("No pool was changed by the refresh. " + invalid.getMessage() + detail);
            return;
        }
        changes.forEach((name, config) -> {
            Built old = Objects.requireNonNull(built.get(name));
            old.pool().reconfigure(builder -> PoolSettings.copy(config, builder));
            DeclaredGroups.update(
                    old.pool(), old.applied().groups(), latest.pool(name).groups());
            built.put(name, new Built(old.pool(), old.base(), old.inherited(), latest.pool(name)));
            LOG.info("Refreshed " + old.pool().config());
        });
        warnOfWhatNeedsARestart(latest);
    }

    private Map<String, PoolConfig> plan(MillraceProperties latest) {
        Map<String, PoolConfig> changes = new LinkedHashMap<>();
        built.forEach((name, old) -> {
            PoolProperties next = latest.pool(name);
            if (!next.equals(old.applied()) && !isWithdrawn(name, latest)) {
                requireSame(name, "daemon", old.applied().daemon(), next.daemon());
                requireSame(name, "virtual-threads", old.applied().virtualThreads(), next.virtualThreads());
                DeclaredGroups.check(old.pool(), old.applied().groups(), next.groups());
                changes.put(
                        name, layOver(name, old.base(), old.inherited(), next).toConfig());
            }
        });
        return changes;
    }

    private static boolean isWithdrawn(String name, MillraceProperties latest) {
        return !latest.pools().containsKey(name) && !MillraceProperties.isDefaultPool(name);
    }

    static void requireSame(String pool, String setting, @Nullable Boolean before, @Nullable Boolean after) {
        if (Boolean.TRUE.equals(before) != Boolean.TRUE.equals(after)) {
            throw PoolSettings.invalid(pool, setting, after, "it is fixed at start-up");
        }
    }

    private void warnOfWhatNeedsARestart(MillraceProperties latest) {
        for (String name : latest.pools().keySet()) {
            if (!built.containsKey(name)) {
                LOG.warn(MillraceProperties.POOLS + "." + name + " is a new pool, which needs a restart");
            }
        }
        for (String name : built.keySet()) {
            if (isWithdrawn(name, latest)) {
                LOG.warn(MillraceProperties.POOLS + "." + name + " is gone; the pool stays as it is until a restart");
            }
        }
        if (!latest.server().equals(atStart.server())
                || latest.propagateContext() != atStart.propagateContext()
                || !Objects.equals(latest.shutdownGrace(), atStart.shutdownGrace())) {
            LOG.warn("A change to millrace.server.pool, propagate-context or shutdown-grace needs a restart");
        }
    }
}
