package io.millrace.spring;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.scheduling.SchedulingAwareRunnable;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.Schedules;
import org.springframework.scheduling.config.ScheduledTaskHolder;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * The methods that have {@link TaskOptions}. It finds them as their beans are made, and stops the start-up if any could not
 * run as it says. It has no order, so it sees each bean inside its proxies, and before its jobs are scheduled.
 */
final class TaskMethods
        implements BeanPostProcessor, SmartInitializingSingleton, ApplicationListener<ContextRefreshedEvent> {
    private final ConfigurableListableBeanFactory beans;
    private final Map<Method, Optional<MethodOptions>> options = new ConcurrentHashMap<>();
    private final Map<Class<?>, Set<Method>> byClass = new ConcurrentHashMap<>();
    private final Set<Method> asyncMethods = ConcurrentHashMap.newKeySet();

    /** By the text of what Spring gives a scheduler, which is all that says which method that calls. */
    private final Map<String, Method> jobs = new ConcurrentHashMap<>();

    private final Set<String> jobsOnPools = ConcurrentHashMap.newKeySet();
    private volatile boolean started;

    TaskMethods(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    @Nullable
    MethodOptions of(Method method) {
        return options.computeIfAbsent(
                        method,
                        key -> Optional.ofNullable(find(method, TaskOptions.class))
                                .map(given -> new MethodOptions(method, given, beans)))
                .orElse(null);
    }

    /** Gives the dispatcher for each run of a job, or null if the job has no options. */
    @Nullable
    Supplier<Dispatcher> forJob(Runnable job, Dispatcher usual) {
        Method method = job instanceof SchedulingAwareRunnable spring ? jobs.get(spring.toString()) : null;
        if (method == null) {
            return null;
        }
        jobsOnPools.add(job.toString());
        MethodOptions given = Objects.requireNonNull(of(method));
        // A key keeps the next run from overlapping one that goes on after its timeout.
        Dispatcher placed = given.place(usual, StringUtils.hasText(((SchedulingAwareRunnable) job).getQualifier()))
                .with(view -> view.withKey(job));
        return () -> given.forCall(placed, new Object[0]);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        for (Method method : byClass.computeIfAbsent(AopProxyUtils.ultimateTargetClass(bean), this::annotatedMethods)) {
            if (isAsync(method)) { // If it is scheduled too, the options are those of the call that does the work.
                addAsync(method);
            } else {
                addJob(method, AopUtils.selectInvocableMethod(method, bean.getClass()));
            }
        }
        return bean;
    }

    private Set<Method> annotatedMethods(Class<?> type) {
        if (!AnnotationUtils.isCandidateClass(type, TaskOptions.class)
                || type.getName().startsWith("org.springframework.")) {
            return Set.of();
        }
        return MethodIntrospector.selectMethods(type, (ReflectionUtils.MethodFilter) method -> {
            if (find(method, TaskOptions.class) == null) {
                return false;
            }
            boolean isTask = isAsync(method) || isScheduled(method);
            if (!isTask && AnnotatedElementUtils.hasAnnotation(method, TaskOptions.class)) {
                throw Objects.requireNonNull(of(method))
                        .fault("it needs @Async on a method that a proxy can call, or @Scheduled");
            }
            return isTask;
        });
    }

    private void addAsync(Method method) {
        if (!AsyncInterceptor.supports(method)) {
            throw Objects.requireNonNull(of(method)).fault("the method must return void, Future or CompletableFuture");
        }
        if (asyncMethods.add(method) && started) {
            checkAsync(method);
        }
    }

    private void addJob(Method method, Method called) {
        Method other = jobs.put(called.getDeclaringClass().getName() + "." + called.getName(), method);
        MethodOptions given = Objects.requireNonNull(of(method));
        if (other != null && !Objects.equals(find(other, TaskOptions.class), find(method, TaskOptions.class))) {
            throw given.fault(
                    "it cannot be told from " + TaskNames.of(other) + " behind their interface. Use class proxies");
        } else if (method.getParameterCount() > 0 || isReactive(method)) {
            throw given.fault("a reactive or suspending job runs on no pool");
        }
    }

    private static boolean isReactive(Method method) {
        return ReactiveAdapterRegistry.getSharedInstance().getAdapter(method.getReturnType()) != null;
    }

    @Override
    public void afterSingletonsInstantiated() {
        started = true;
        asyncMethods.forEach(this::checkAsync);
    }

    private void checkAsync(Method method) {
        MethodOptions given = Objects.requireNonNull(of(method));
        AsyncInterceptor interceptor = beans.getBean(AsyncMethods.class).interceptor();
        if (interceptor != null) {
            interceptor.place(method, given);
        } else {
            // Not an error, since tests often leave out @EnableAsync to have calls made in line.
            LogFactory.getLog(TaskMethods.class)
                    .warn(given.fault("it has no effect without @EnableAsync in proxy mode")
                            .getMessage());
        }
    }

    /** Spring's post-processor listens too, and is told first; so by now the jobs have been scheduled. */
    @Override
    public void onApplicationEvent(ContextRefreshedEvent event) {
        if (jobs.isEmpty()
                || !event.getApplicationContext()
                        .getAutowireCapableBeanFactory()
                        .equals(beans)) {
            return;
        }
        for (ScheduledTaskHolder holder :
                beans.getBeansOfType(ScheduledTaskHolder.class, false, false).values()) {
            holder.getScheduledTasks().stream()
                    .map(task -> task.getTask().toString())
                    .filter(job -> !jobsOnPools.contains(job))
                    .map(jobs::get)
                    .filter(Objects::nonNull)
                    .forEach(method -> {
                        throw Objects.requireNonNull(of(method))
                                .fault("the job runs on a scheduler that is not Millrace's. Name a pool in @Scheduled");
                    });
        }
    }

    private static boolean isAsync(Method method) {
        return find(method, Async.class) != null && (method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC)) == 0;
    }

    private static boolean isScheduled(Method method) {
        return !AnnotatedElementUtils.getMergedRepeatableAnnotations(method, Scheduled.class, Schedules.class)
                .isEmpty();
    }

    private static <A extends Annotation> @Nullable A find(Method method, Class<A> type) {
        A own = AnnotatedElementUtils.findMergedAnnotation(method, type);
        return own != null ? own : AnnotatedElementUtils.findMergedAnnotation(method.getDeclaringClass(), type);
    }
}
