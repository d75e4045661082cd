package io.millrace.spring;

import io.millrace.Submitter;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.annotation.AnnotationAsyncExecutionInterceptor;
import org.springframework.scheduling.annotation.AsyncConfigurer;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Submits an {@code @Async} method as a task of its own, if the executor that Spring chooses has a pool behind it.
 * Spring's interceptor would hand over an anonymous task that never fails, with a future that the pool cannot reach.
 */
final class AsyncInterceptor extends AnnotationAsyncExecutionInterceptor {
    private final BeanFactory beans;
    private final SingletonSupplier<TaskMethods> methods;
    private final Map<Method, String> names = new ConcurrentHashMap<>();

    AsyncInterceptor(BeanFactory beans) {
        super(null);
        this.beans = beans;
        methods = SingletonSupplier.of(() -> beans.getBean(TaskMethods.class));
        setBeanFactory(beans);
        Supplier<AsyncConfigurer> configurer = SingletonSupplier.of(
                () -> beans.getBeanProvider(AsyncConfigurer.class).getIfAvailable(() -> new AsyncConfigurer() {}));
        configure(
                () -> adapt(configurer.get().getAsyncExecutor()),
                () -> configurer.get().getAsyncUncaughtExceptionHandler());
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Object target = invocation.getThis();
        Method method = BridgeMethodResolver.getMostSpecificMethod(
                invocation.getMethod(), target == null ? null : AopUtils.getTargetClass(target));
        MethodOptions options = methods.obtain().of(method);
        Dispatcher dispatcher =
                options == null ? usualFor(method) : options.forCall(place(method, options), invocation.getArguments());
        if (dispatcher == null || !supports(method)) {
            return super.invoke(invocation);
        }
        String name = names.computeIfAbsent(method, TaskNames::of);
        try {
            if (method.getReturnType() != void.class) {
                return dispatcher.call(name, () -> result(invocation), method.getReturnType() == Future.class);
            } else if (options == null && !dispatcher.retries()) {
                dispatcher.run(name, () -> runAndHandle(invocation, method));
            } else {
                var unused = dispatcher.runToEnd(
                        name, () -> result(invocation), failure -> handle(failure, method, invocation));
            }
            return null;
        } catch (RejectedExecutionException refused) {
            throw new TaskRejectedException(name + " was not accepted. " + refused.getMessage(), refused);
        }
    }

    static boolean supports(Method method) {
        Class<?> returns = method.getReturnType();
        return returns == void.class || returns == CompletableFuture.class || returns == Future.class;
    }

    private @Nullable Dispatcher usualFor(Method method) {
        return determineAsyncExecutor(method) instanceof Dispatcher.Source executor ? executor.dispatcher() : null;
    }

    Dispatcher place(Method method, MethodOptions options) {
        return options.place(usualFor(method), StringUtils.hasText(getExecutorQualifier(method)));
    }

    /** An invocation goes down its chain once, so each attempt needs a copy to get its own transaction and the like. */
    private static @Nullable Object result(MethodInvocation invocation) throws Exception {
        try {
            MethodInvocation attempt =
                    invocation instanceof ProxyMethodInvocation once ? once.invocableClone() : invocation;
            return attempt.proceed() instanceof Future<?> future ? future.get() : null;
        } catch (Throwable thrown) {
            ReflectionUtils.rethrowException(unwrap(thrown));
            return null;
        }
    }

    private @Nullable Throwable runAndHandle(MethodInvocation invocation, Method method) {
        try {
            invocation.proceed();
            return null;
        } catch (Throwable thrown) {
            Throwable failure = unwrap(thrown);
            handle(failure, method, invocation);
            return failure;
        }
    }

    private void handle(Throwable failure, Method method, MethodInvocation invocation) {
        try {
            handleError(failure, method, invocation.getArguments());
        } catch (Exception onlyForFutures) {
            throw new IllegalStateException(onlyForFutures);
        }
    }

    private static Throwable unwrap(Throwable thrown) {
        return thrown instanceof ExecutionException && thrown.getCause() != null ? thrown.getCause() : thrown;
    }

    @Override
    protected @Nullable Executor findQualifiedExecutor(@Nullable BeanFactory factory, String qualifier) {
        return adapt(super.findQualifiedExecutor(factory, qualifier));
    }

    @Override
    protected @Nullable Executor getDefaultExecutor(@Nullable BeanFactory factory) {
        if (beans.containsBean(PoolBeans.ASYNC_EXECUTOR)) {
            return beans.getBean(PoolBeans.ASYNC_EXECUTOR, Executor.class);
        }
        return adapt(super.getDefaultExecutor(factory));
    }

    private @Nullable Executor adapt(@Nullable Executor executor) {
        return executor instanceof Submitter submitter
                ? new SubmitterExecutor(submitter, beans.getBean(Pools.class).sharedContext())
                : executor;
    }
}
