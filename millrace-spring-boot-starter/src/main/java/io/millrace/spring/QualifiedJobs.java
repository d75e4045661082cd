package io.millrace.spring;

import io.millrace.TaskPool;
import java.util.Optional;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanNotOfRequiredTypeException;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.beans.factory.annotation.BeanFactoryAnnotationUtils;
import org.springframework.core.Ordered;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.config.TaskSchedulerRouter;

/**
 * Has {@code @Scheduled(scheduler = ...)} reach a pool through a {@link JobScheduler}. Spring's own adapter would hide
 * the job's name and its failures.
 */
final class QualifiedJobs implements SchedulingConfigurer, Ordered {
    private final BeanFactory beans;

    QualifiedJobs(BeanFactory beans) {
        this.beans = beans;
    }

    /** First, so that a scheduler that the application sets replaces this one. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void configureTasks(ScheduledTaskRegistrar registrar) {
        if (registrar.getScheduler() instanceof TaskSchedulerRouter springs) {
            Router router = new Router(springs);
            router.setBeanFactory(beans);
            registrar.setTaskScheduler(router);
        }
    }

    private <T> Optional<T> find(Class<T> type, String qualifier) {
        try {
            return Optional.of(BeanFactoryAnnotationUtils.qualifiedBeanOfType(beans, type, qualifier));
        } catch (NoSuchBeanDefinitionException | BeanNotOfRequiredTypeException none) {
            return Optional.empty();
        }
    }

    private final class Router extends TaskSchedulerRouter {
        private final TaskScheduler springs;

        Router(TaskScheduler springs) {
            this.springs = springs;
        }

        @Override
        protected TaskScheduler determineQualifiedScheduler(String qualifier) {
            return find(TaskScheduler.class, qualifier)
                    .or(() -> find(TaskPool.class, qualifier).map(beans.getBean(Pools.class)::schedulerOn))
                    .orElse(springs);
        }

        @Override
        protected TaskScheduler determineDefaultScheduler() {
            return springs;
        }
    }
}
