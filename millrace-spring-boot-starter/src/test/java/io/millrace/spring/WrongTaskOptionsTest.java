package io.millrace.spring;

import static io.millrace.spring.Apps.app;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

class WrongTaskOptionsTest {
    public record Order(String id, String customer) {}

    static class UnknownGroup {
        @Async
        @TaskOptions(group = "bd")
        public void call() {}
    }

    static class GroupOfAnotherPool {
        @Async("reports")
        @TaskOptions(group = "db")
        public void call() {}
    }

    static class AmbiguousGroup {
        @Async
        @TaskOptions(group = "pdf")
        public void call() {}
    }

    static class UnknownGroupOfAJob {
        @Scheduled(fixedDelay = 60_000)
        @TaskOptions(group = "bd")
        public void call() {}
    }

    static class UnknownParameter {
        @Async
        @TaskOptions(key = "'k' + #ordr.id")
        public void call(Order order) {}
    }

    static class NoHash {
        @Async
        @TaskOptions(key = "order.id")
        public void call(Order order) {}
    }

    static class UnknownProperty {
        @Async
        @TaskOptions(tenant = "#order.custmer")
        public void call(Order order) {}
    }

    static class UnknownBean {
        @Async
        @TaskOptions(tenant = "@nobody.of(#p0)")
        public void call(Order order) {}
    }

    static class Malformed {
        @Async
        @TaskOptions(key = "#order.(")
        public void call(Order order) {}
    }

    static class BadTime {
        @Async
        @TaskOptions(runTimeout = "soon")
        public void call() {}
    }

    static class NoAttempts {
        @Async
        @TaskOptions(attempts = 0)
        public void call() {}
    }

    static class BackoffAlone {
        @Async
        @TaskOptions(backoff = "1s")
        public void call() {}
    }

    static class NoTask {
        @TaskOptions(group = "db")
        public void call() {}
    }

    static class OwnExecutor {
        @Async("own")
        @TaskOptions(runTimeout = "1s")
        public void call() {}
    }

    static class OwnScheduler {
        @Scheduled(fixedDelay = 60_000, scheduler = "own")
        @TaskOptions(runTimeout = "1s")
        public void call() {}
    }

    static Stream<Arguments> faults() {
        return Stream.of(
                arguments(UnknownGroup.class, "no group 'bd'"),
                arguments(GroupOfAnotherPool.class, "no group 'db'"),
                arguments(AmbiguousGroup.class, "several pools"),
                arguments(UnknownGroupOfAJob.class, "no group 'bd'"),
                arguments(UnknownParameter.class, "#ordr is not a parameter. They are #order"),
                arguments(NoHash.class, "order is not a parameter"),
                arguments(UnknownProperty.class, "Order has no property 'custmer'"),
                arguments(UnknownBean.class, "no bean @nobody"),
                arguments(Malformed.class, "key is"),
                arguments(BadTime.class, "'soon' is not a time"),
                arguments(NoAttempts.class, "attempts is 0"),
                arguments(BackoffAlone.class, "need more attempts"),
                arguments(NoTask.class, "it needs @Async"),
                arguments(OwnExecutor.class, "executor that is not Millrace's"),
                arguments(OwnScheduler.class, "scheduler that is not Millrace's"));
    }

    @ParameterizedTest
    @MethodSource("faults")
    void startUpStopsAndNamesTheMethodAndTheFault(Class<?> bean, String fault) {
        app(
                        "millrace.pools.application.groups.db=",
                        "millrace.pools.reports.groups.pdf=",
                        "millrace.pools.exports.groups.pdf=")
                .withBean(
                        "own",
                        ThreadPoolTaskScheduler.class,
                        ThreadPoolTaskScheduler::new,
                        own -> ((AbstractBeanDefinition) own).setDefaultCandidate(false))
                .withBean(bean)
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasStackTraceContaining("@TaskOptions on " + bean.getSimpleName() + ".call: ")
                        .hasStackTraceContaining(fault));
    }
}
