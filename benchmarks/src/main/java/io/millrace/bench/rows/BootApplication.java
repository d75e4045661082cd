package io.millrace.bench.rows;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;

/** A Spring Boot application with no settings but the one that turns the starter on or off. */
@Configuration(proxyBeanMethods = false)
@EnableAutoConfiguration
@EnableAsync
class BootApplication {
    /** A bean with an asynchronous method. */
    static class Prices {
        @Async
        CompletableFuture<Integer> price() {
            return CompletableFuture.completedFuture(1);
        }
    }

    @Bean
    Prices prices() {
        return new Prices();
    }

    @Bean
    MeterRegistry meters() {
        return new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    }

    /** The application's task executor. Stopping it closes the application. */
    static ExecutorService executor(Contender contender) {
        ConfigurableApplicationContext application = start(contender);
        return new PlainService(application.getBean("applicationTaskExecutor", Executor.class), application::close);
    }

    /** Calls the asynchronous method many times, then gets each result. */
    static Workload asyncCalls(Contender contender, int calls) {
        ConfigurableApplicationContext application = start(contender);
        Prices prices = application.getBean(Prices.class);
        return new Workload() {
            @Override
            public void round(int caller) throws InterruptedException, ExecutionException {
                Waits.check(Futures.sum(calls, index -> prices.price()) == calls, "wrong results");
            }

            @Override
            public void close() {
                application.close();
            }
        };
    }

    private static ConfigurableApplicationContext start(Contender contender) {
        return new SpringApplicationBuilder(BootApplication.class)
                .web(WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                .registerShutdownHook(false)
                .properties("millrace.enabled=" + contender.isMillrace())
                .run();
    }
}
