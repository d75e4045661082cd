package io.millrace.groups;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.PoolObserver;
import io.millrace.PoolStats;
import io.millrace.TaskGroup;
import io.millrace.TaskInfo;
import io.millrace.TaskListener;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException.Reason;
import io.millrace.TaskTiming;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Test;

class GroupReportingTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final Queue<String> seen = new ConcurrentLinkedQueue<>();

    private void see(String event, TaskInfo task) {
        seen.add(event + " " + task.groupName().orElse("-"));
    }

    @Test
    void thePoolsStatsHoldThoseOfItsGroups() throws Exception {
        try (TaskPool pool = TaskPool.builder("orders").build()) {
            TaskGroup mail = pool.group("mail", g -> {});
            mail.execute(() -> {});
            pool.withTenant("acme").execute(() -> {});
            assertThat(pool.awaitIdle(PATIENCE)).isTrue();
            PoolStats before = pool.stats();
            pool.group("db\n", g -> g.limit(1)).execute(() -> {});
            mail.execute(() -> {});
            assertThat(pool.awaitIdle(PATIENCE)).isTrue();
            PoolStats after = pool.stats();

            assertThat(after.completed()).isEqualTo(4);
            assertThat(after.groups().keySet()).containsExactly("mail", "db\n");
            assertThat(after.groups().values()).extracting(PoolStats::completed).containsExactly(2L, 1L);
            assertThat(after.minus(before).groups().values())
                    .extracting(PoolStats::completed)
                    .containsExactly(1L, 1L);
            assertThat(after.toString())
                    .contains("group 'mail': busy 0, queued 0, completed 2")
                    .doesNotContain("\n");
            assertThat(mail.stats().groups()).isEmpty();
        }
    }

    @Test
    void listenersAndObserversAreToldTheGroup() {
        TaskListener listener = new TaskListener() {
            @Override
            public void onStart(TaskInfo task) {
                see("started", task);
            }
        };
        try (TaskPool pool = TaskPool.builder("orders").listener(listener).build()) {
            pool.observe(new PoolObserver() {
                @Override
                public void onTiming(TaskTiming timing) {
                    see("timed", timing);
                }

                @Override
                public void onRefused(TaskInfo task, Reason reason) {
                    see("refused", task);
                }
            });
            TaskGroup db = pool.group("db", g -> g.queueCapacity(1));
            db.pause();
            db.execute(() -> {});
            assertThat(db.tryExecute(() -> {})).isFalse();
            pool.withTenant("acme").execute(() -> {});
        }
        assertThat(seen).containsExactlyInAnyOrder("refused db", "started db", "timed db", "started -", "timed -");
    }

    @Test
    void aFailureNamesItsGroup() {
        Runnable failing = () -> {
            throw new IllegalStateException();
        };
        try (TaskPool pool = TaskPool.builder("orders")
                .onFailure(failure -> see("failed", failure))
                .build()) {
            pool.group("db", g -> {}).execute(failing);
            pool.group("mail", g -> {}).withName("send").execute(failing);
            pool.execute(failing);
        }
        assertThat(seen).containsExactlyInAnyOrder("failed db", "failed mail", "failed -");
    }
}
