package io.millrace.spring;

import io.millrace.Submitter;
import java.lang.reflect.Method;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.annotation.AnnotationAsyncExecutionInterceptor;
import org.springframework.scheduling.annotation.AsyncConfigurer;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Submits an {@code @Async} method as a task of its own, if the executor that Spring chooses has a pool behind it.
 * Spring's interceptor would hand over an anonymous task that never fails, with a future that the pool cannot reach.
 */
final class AsyncInterceptor extends AnnotationAsyncExecutionInterceptor {
    private final BeanFactory beans;

    AsyncInterceptor(BeanFactory beans) {
        super(null);
        this.beans = beans;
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
        Class<?> returns = method.getReturnType();
        boolean hasFuture = returns == CompletableFuture.class || returns == Future.class;
        if (!(determineAsyncExecutor(method) instanceof Dispatcher.Source executor)
                || !(hasFuture || returns == void.class)) {
            return super.invoke(invocation);
        }
        String name = TaskNames.of(method);
        try {
            if (hasFuture) {
                return executor.dispatcher().call(name, () -> result(invocation), returns == Future.class);
            }
            executor.dispatcher().run(name, () -> runAndHandle(invocation, method));
            return null;
        } catch (RejectedExecutionException refused) {
            throw new TaskRejectedException(name + " was not accepted. " + refused.getMessage(), refused);
        }
    }

    private static @Nullable Object result(MethodInvocation invocation) throws Exception {
        try {
            return invocation.proceed() instanceof Future<?> future ? future.get() : null;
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
            try {
                handleError(failure, method, invocation.getArguments());
            } catch (Exception onlyForFutures) {
                throw new IllegalStateException(onlyForFutures);
            }
            return failure;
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
