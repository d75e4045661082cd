package io.millrace.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.Overflow;
import io.millrace.Priority;
import io.millrace.TaskPool;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** The pool as a scheduler of Reactor. */
class ReactorTest {
    // Reactor submits from threads that must not block, so a full pool has to refuse.
    @AutoClose
    private final TaskPool pool =
            TaskPool.builder("reactor").whenFull(Overflow.reject()).build();

    private final Scheduler scheduler = Schedulers.fromExecutorService(pool.unowned());

    private static String thread() {
        return Thread.currentThread().getName();
    }

    @Test
    void workAndTimersRunOnThePoolAndKeepTheirOrder() {
        List<Integer> squares = Flux.range(1, 100)
                .flatMapSequential(n -> Mono.fromCallable(() -> n * n).subscribeOn(scheduler))
                .publishOn(scheduler)
                .collectList()
                .block();
        List<String> ticks = Flux.range(1, 3)
                .delayElements(Duration.ofMillis(1), scheduler)
                .map(tick -> thread())
                .collectList()
                .block();

        assertThat(squares).hasSize(100).isSorted().endsWith(10_000);
        assertThat(ticks).hasSize(3).allMatch(name -> name.startsWith("reactor-worker-"));
    }

    @Test
    void aViewGivesAPipelineAPriority() {
        pool.pause();
        var result = Mono.fromCallable(ReactorTest::thread)
                .subscribeOn(Schedulers.fromExecutor(pool.withPriority(Priority.HIGH)))
                .toFuture();
        assertThat(pool.stats().queued(Priority.HIGH)).isEqualTo(1);
        pool.resume();

        assertThat(result.join()).startsWith("reactor-worker-");
    }

    @Test
    void aRefusalArrivesAsAnErrorSignal() {
        pool.reconfigure(settings -> settings.queueCapacity(0));
        pool.pause();

        assertThatThrownBy(Mono.just(1).hide().subscribeOn(scheduler)::block)
                .isInstanceOf(RejectedExecutionException.class);
    }

    @Test
    void disposingOfTheSchedulerLeavesThePoolRunning() {
        Mono.delay(Duration.ofDays(1), scheduler).subscribe();
        assertThat(pool.stats().pendingTimers()).isEqualTo(1);

        scheduler.dispose();

        assertThat(pool.stats().pendingTimers()).isZero();
        assertThat(pool.submit(() -> "still here").join()).isEqualTo("still here");
    }
}
