package io.millrace.cluster.spring;

import static java.util.Objects.requireNonNull;

import io.millrace.Submitter;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.cluster.ClusterBuilder;
import io.millrace.cluster.ClusterTask;
import io.millrace.cluster.Codec;
import io.millrace.cluster.HandlerOptions;
import io.millrace.cluster.TaskType;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the methods marked {@link TaskHandler}. It looks at the types of beans and creates none with a handler, since
 * such a bean often needs the node that is being built.
 */
final class HandlerMethods {
    private final ConfigurableListableBeanFactory beans;
    private final ClusterProperties properties;
    private final Codec codec;
    private final TaskPool pool;

    HandlerMethods(ConfigurableListableBeanFactory beans, ClusterProperties properties, Codec codec, TaskPool pool) {
        this.beans = beans;
        this.properties = properties;
        this.codec = codec;
        this.pool = pool;
    }

    void addTo(ClusterBuilder builder) {
        for (String bean : beans.getBeanNamesForType(Object.class, true, false)) {
            Class<?> found =
                    ScopedProxyUtils.isScopedTarget(bean) ? null : AutoProxyUtils.determineTargetClass(beans, bean);
            if (found != null && AnnotationUtils.isCandidateClass(found, TaskHandler.class)) {
                Class<?> type = ClassUtils.getUserClass(found);
                MethodIntrospector.MetadataLookup<TaskHandler> lookup =
                        method -> AnnotatedElementUtils.findMergedAnnotation(method, TaskHandler.class);
                MethodIntrospector.selectMethods(type, lookup).forEach((method, mark) -> {
                    try {
                        add(builder, bean, type, method, mark);
                    } catch (IllegalArgumentException e) {
                        throw new IllegalArgumentException(
                                "@TaskHandler on " + type.getName() + "." + method.getName() + ": " + e.getMessage(),
                                e);
                    }
                });
            }
        }
    }

    @SuppressWarnings("NullAway") // It does not see that this handler's result is nullable.
    private void add(ClusterBuilder builder, String bean, Class<?> owner, Method method, TaskHandler mark) {
        require(method.getParameterCount() == 1, "it must have one parameter, the task's data or a ClusterTask");
        require(!Modifier.isPrivate(method.getModifiers()), "it must not be private");
        Class<?> returned = method.getReturnType();
        require(
                !Future.class.isAssignableFrom(returned) && !CompletionStage.class.isAssignableFrom(returned),
                "it must return its result and not a future, since the task ends when it returns");

        boolean wantsTask = method.getParameterTypes()[0] == ClusterTask.class;
        Type data = GenericTypeResolver.resolveType(method.getGenericParameterTypes()[0], owner);
        if (wantsTask) {
            require(data instanceof ParameterizedType, "its ClusterTask must name the type of the data");
            data = ((ParameterizedType) data).getActualTypeArguments()[0];
        }
        Type result = returned == void.class
                ? Void.class
                : GenericTypeResolver.resolveType(method.getGenericReturnType(), owner);
        TaskType<Object, @Nullable Object> type = TaskType.ofGeneric(resolve(mark.value()), data, result);
        builder.handleTask(
                type.withCodec(codec),
                task -> invoke(beans.getBean(bean), method, wantsTask ? task : task.data()),
                options -> configure(options, mark));
    }

    private void configure(HandlerOptions options, TaskHandler mark) {
        Submitter place = placeOf(mark);
        options.attempts(properties.attempts())
                .backoff(properties.firstBackoff(), properties.longestBackoff())
                .runOn(place);
        ClusterProperties.text(resolve(mark.attempts())).map(Integer::valueOf).ifPresent(options::attempts);
        List<Class<? extends Throwable>> hopeless = List.of(mark.noRetryFor());
        Predicate<Throwable> hopeful = failure -> hopeless.stream().noneMatch(kind -> kind.isInstance(failure));
        options.retryWhen(
                place.retry().map(retry -> hopeful.and(retry.condition())).orElse(hopeful));
    }

    private Submitter placeOf(TaskHandler mark) {
        Submitter named = ClusterProperties.text(resolve(mark.runOn()))
                .map(name -> beans.getBean(name, Submitter.class))
                .orElse(pool);
        Optional<String> group = ClusterProperties.text(resolve(mark.group()));
        if (group.isEmpty()) {
            return named;
        }
        require(named instanceof TaskPool, "with a group, its runOn must name a TaskPool");
        // A group that is a bean is declared only when the bean is made.
        beans.getBeansOfType(TaskGroup.class, false, false);
        return ((TaskPool) named).group(group.get());
    }

    private static @Nullable Object invoke(Object bean, Method method, Object argument) throws Exception {
        Method invocable = AopUtils.selectInvocableMethod(method, bean.getClass());
        ReflectionUtils.makeAccessible(invocable);
        try {
            return invocable.invoke(bean, argument);
        } catch (InvocationTargetException e) {
            ReflectionUtils.rethrowException(e.getTargetException());
            throw e;
        }
    }

    private String resolve(String text) {
        return requireNonNull(beans.resolveEmbeddedValue(text));
    }

    private static void require(boolean valid, String rule) {
        if (!valid) {
            throw new IllegalArgumentException(rule);
        }
    }
}
