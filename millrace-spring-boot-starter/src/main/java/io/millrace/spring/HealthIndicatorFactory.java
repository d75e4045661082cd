package io.millrace.spring;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.util.ClassUtils;

/**
 * Makes the health indicator {@code millrace}. Boot 3 and 4 keep the same health classes in different packages, so
 * those are found by name.
 */
final class HealthIndicatorFactory implements FactoryBean<Object> {
    private static final List<String> PACKAGES =
            List.of("org.springframework.boot.health.contributor", "org.springframework.boot.actuate.health");

    private final Class<?> indicator;
    private final Supplier<PoolHealth> health;

    HealthIndicatorFactory(Class<?> indicator, Supplier<PoolHealth> health) {
        this.indicator = indicator;
        this.health = health;
    }

    static Optional<Class<?>> indicatorType(@Nullable ClassLoader loader) {
        return PACKAGES.stream()
                .map(name -> name + ".HealthIndicator")
                .filter(name -> ClassUtils.isPresent(name, loader))
                .findFirst()
                .map(name -> ClassUtils.resolveClassName(name, loader));
    }

    @Override
    public Class<?> getObjectType() {
        return indicator;
    }

    @Override
    public Object getObject() {
        return Proxy.newProxyInstance(indicator.getClassLoader(), new Class<?>[] {indicator}, this::answer);
    }

    private Object answer(Object proxy, Method method, Object[] arguments) throws Throwable {
        if (method.isDefault()) {
            return InvocationHandler.invokeDefault(proxy, method, arguments);
        }
        return switch (method.getName()) {
            case "equals" -> proxy == arguments[0];
            case "hashCode" -> System.identityHashCode(proxy);
            case "toString" -> "millraceHealthIndicator";
            default -> build(method.getReturnType(), health.get());
        };
    }

    private static Object build(Class<?> type, PoolHealth pools) throws ReflectiveOperationException {
        Object builder = type.getMethod(pools.up() ? "up" : "down").invoke(null);
        builder.getClass().getMethod("withDetails", Map.class).invoke(builder, pools.details());
        return builder.getClass().getMethod("build").invoke(builder);
    }
}
