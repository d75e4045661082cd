package io.millrace.spring;

import io.millrace.Priority;
import io.millrace.Retry;
import io.millrace.Submitter;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.spring.PoolRegistry.Member;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;

/** One method's {@link TaskOptions}, read and checked. */
final class MethodOptions {
    private final Method method;
    private final ConfigurableBeanFactory beans;
    private final @Nullable String group;
    private final Priority priority;
    private final @Nullable Duration queueTimeout;
    private final @Nullable Duration runTimeout;
    private final @Nullable Retry retry;
    private final @Nullable ArgumentExpression key;
    private final @Nullable ArgumentExpression tenant;

    private volatile @Nullable TaskPool groupsPool;

    MethodOptions(Method method, TaskOptions given, ConfigurableBeanFactory beans) {
        this.method = method;
        this.beans = beans;
        group = read("group", given.group(), text -> text);
        priority = given.priority();
        queueTimeout = read("queueTimeout", given.queueTimeout(), MethodOptions::timeout);
        runTimeout = read("runTimeout", given.runTimeout(), MethodOptions::timeout);
        key = read("key", given.key(), text -> new ArgumentExpression(text, method, beans));
        tenant = read("tenant", given.tenant(), text -> new ArgumentExpression(text, method, beans));
        retry = readRetry(given);
    }

    private <T> @Nullable T read(String attribute, String written, Function<String, @Nullable T> parser) {
        try {
            String text = Objects.requireNonNullElse(beans.resolveEmbeddedValue(written), "")
                    .strip();
            return text.isEmpty() ? null : parser.apply(text);
        } catch (IllegalArgumentException bad) {
            throw fault(attribute + " is \"" + written + "\", but " + bad.getMessage());
        }
    }

    private static @Nullable Duration timeout(String text) {
        Duration timeout = Durations.parse(text);
        if (timeout != null && (timeout.isNegative() || timeout.isZero())) {
            throw new IllegalArgumentException("must be more than zero");
        }
        return timeout;
    }

    private @Nullable Retry readRetry(TaskOptions given) {
        Duration first = read("backoff", given.backoff(), Durations::parse);
        Duration longest = read("maxBackoff", given.maxBackoff(), Durations::parse);
        List<Class<? extends Throwable>> retried = List.of(given.retryOn());
        if (given.attempts() == 1) {
            if (first != null || longest != null || !retried.isEmpty()) {
                throw fault("backoff, maxBackoff and retryOn need more attempts than 1");
            }
            return null;
        }
        try {
            Retry usual = Retry.upTo(given.attempts());
            if (longest == null) {
                longest = Collections.max(
                        List.of(usual.longestBackoff(), Objects.requireNonNullElse(first, Duration.ZERO)));
            }
            Retry timed = usual.backoff(
                    first != null ? first : Collections.min(List.of(usual.firstBackoff(), longest)), longest);
            return retried.isEmpty()
                    ? timed
                    : timed.when(failure -> retried.stream().anyMatch(type -> type.isInstance(failure)));
        } catch (IllegalArgumentException bad) {
            throw fault(String.valueOf(bad.getMessage()));
        }
    }

    /**
     * Gives the dispatcher with the options that are the same for every call.
     *
     * @param usual what would run the method without them; null if that is not Millrace's
     * @param named whether the method itself names that
     */
    Dispatcher place(@Nullable Dispatcher usual, boolean named) {
        Dispatcher base = group == null ? usual : inGroup(group, usual, named);
        if (base == null) {
            throw fault("the method runs on an executor that is not Millrace's. Name a pool in @Async, or a group");
        }
        return base.with(view -> {
            Submitter changed = priority == Priority.NORMAL ? view : view.withPriority(priority);
            changed = queueTimeout == null ? changed : changed.withQueueTimeout(queueTimeout);
            changed = runTimeout == null ? changed : changed.withRunTimeout(runTimeout);
            return retry == null ? changed : changed.withRetry(retry);
        });
    }

    private Dispatcher inGroup(String name, @Nullable Dispatcher usual, boolean named) {
        TaskPool pool = groupsPool;
        if (pool == null || pool.isShutdown()) { // An executor that is initialized again has a new pool.
            pool = findPool(name, usual == null ? null : usual.pool(), named);
            groupsPool = pool;
        }
        return new Dispatcher(
                pool.group(name),
                pool,
                usual != null ? usual.context() : beans.getBean(Pools.class).sharedContext());
    }

    private TaskPool findPool(String name, @Nullable TaskPool usual, boolean named) {
        if (usual != null && DeclaredGroups.find(usual, name).isPresent()) {
            return usual;
        } else if (named && usual == null) {
            throw fault("it has a group, so @Async must name a pool or nothing");
        }
        List<TaskPool> searched = named && usual != null ? List.of(usual) : allPools();
        List<TaskPool> found = searched.stream()
                .filter(pool -> DeclaredGroups.find(pool, name).isPresent())
                .toList();
        if (found.size() == 1) {
            return found.get(0);
        }
        throw fault(
                found.isEmpty()
                        ? "there is no group '" + name + "'. Declare it under " + MillraceProperties.POOLS
                                + ".<pool>.groups. The groups are " + groupsByPool(searched)
                        : "several pools have a group '" + name + "', so @Async or @Scheduled must name one of "
                                + groupsByPool(found).keySet());
    }

    private List<TaskPool> allPools() {
        // A method may be called while beans are still being made.
        beans.getBean(Pools.class).properties().pools().forEach((pool, given) -> {
            if (given.groups().containsKey(group)) {
                beans.getBean(PoolBeans.beanName(pool));
            }
        });
        return beans.getBean(PoolRegistry.class).members().stream()
                .map(Member::pool)
                .toList();
    }

    private static Map<String, List<String>> groupsByPool(List<TaskPool> pools) {
        Map<String, List<String>> names = new TreeMap<>();
        pools.forEach(pool -> names.put(
                pool.config().name(),
                pool.groups().stream().map(TaskGroup::name).toList()));
        return names;
    }

    /** Adds the key and the tenant of one call. */
    Dispatcher forCall(Dispatcher placed, @Nullable Object[] arguments) {
        return placed.with(view -> {
            Object whose = tenant == null ? null : tenant.evaluate(arguments);
            Submitter changed = whose == null ? view : view.withTenant(whose);
            if (key == null) {
                return changed;
            }
            Object order = key.evaluate(arguments);
            if (order == null) {
                throw new IllegalArgumentException("The key of this call of " + TaskNames.of(method) + " is null");
            }
            return changed.withKey(order);
        });
    }

    IllegalStateException fault(String why) {
        return new IllegalStateException("@TaskOptions on " + TaskNames.of(method) + ": " + why);
    }
}
