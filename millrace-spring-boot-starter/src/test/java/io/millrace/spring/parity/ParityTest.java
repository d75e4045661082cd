package io.millrace.spring.parity;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.micrometer.core.instrument.MeterRegistry;
import io.millrace.spring.parity.Shop.BackOffice;
import io.millrace.spring.parity.Shop.Database;
import io.millrace.spring.parity.Shop.Heartbeat;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

/** One application, healthy and in trouble, must do the same with the starter as without it. */
class ParityTest {
    @Nested
    class WithoutTheStarter extends Expectations {
        WithoutTheStarter() {
            super(false);
        }
    }

    @Nested
    class WithTheStarter extends Expectations {
        WithTheStarter() {
            super(true);
        }
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class Expectations {
        private static final int BOOTS_THREADS = 8;

        private final boolean starter;
        private RunningShop shop;
        private Database database;
        private int reindexed;

        Expectations(boolean starter) {
            this.starter = starter;
        }

        @BeforeAll
        void start() {
            shop = new RunningShop(starter);
            database = shop.bean(Database.class);
        }

        @AfterEach
        void recover() {
            database.unlock();
            // Not the executor's gauges, in which a task that has just left the queue is nowhere.
            until(() -> database.count("index") == reindexed);
        }

        @AfterAll
        void aBacklogIsWorkedOffBeforeTheDatabaseCloses() throws InterruptedException {
            int before = database.count("index");
            backlog(30);
            Thread closing = new Thread(shop::close);
            closing.start();
            until(() -> !shop.context.isRunning() || closing.getState() == Thread.State.TIMED_WAITING);
            database.unlock();
            closing.join();

            JdbcTemplate afterwards = new JdbcTemplate(new DriverManagerDataSource(shop.databaseUrl, "sa", ""));
            // Boot stops waiting the moment that none runs, though more may be queued.
            assertThat(afterwards.queryForObject("select count(*) from entries where kind = 'index'", Integer.class))
                    .isBetween(before + (starter ? 30 : BOOTS_THREADS), before + 30);
        }

        @Test
        void anOrderIsConfirmedAfterItsTransaction() {
            int before = database.count("confirmation");
            assertThat(shop.post("/orders")).isEqualTo("placed");
            until(() -> database.count("confirmation") == before + 1);
        }

        @Test
        void anAsyncRequestKnowsItsUser() {
            assertThat(shop.get("/receipt")).isEqualTo("for ada");
        }

        @Test
        void aMethodThatThrowsRollsBackAndFailsItsFuture() {
            assertThat(shop.post("/refund")).isEqualTo("declined");
            assertThat(database.count("refund")).isZero();
        }

        @Test
        void theTraceFollowsACallOnlyWithTheStarter() {
            assertThat(shop.get("/trace")).isEqualTo(starter ? "same" : "none");
        }

        @Test
        void dashboardsFindTheirMeters() {
            backlog(20);
            MeterRegistry meters = shop.bean(MeterRegistry.class);
            assertThat(meters.get("executor.queued").gauges())
                    .extracting(gauge -> gauge.getId().getTag("name"))
                    .containsExactlyInAnyOrder("applicationTaskExecutor", "taskScheduler");
            assertThat(meters.get("executor.queued")
                            .tag("name", "applicationTaskExecutor")
                            .gauge()
                            .value())
                    .isEqualTo(20 - BOOTS_THREADS);
        }

        @Test
        void aSlowDatabaseLosesNoCallAndLeavesConnectionsForRequests() {
            int before = database.count("index");
            backlog(400);

            assertThat(shop.get("/orders")).containsOnlyDigits();
            assertThat(shop.bean(HikariDataSource.class).getHikariPoolMXBean().getThreadsAwaitingConnection())
                    .isZero();
            assertThat(database.hanging).hasValue(BOOTS_THREADS);

            database.unlock();
            until(() -> database.count("index") == before + 400);
        }

        @Test
        void aBacklogDoesNotStopScheduledJobs() {
            backlog(400);
            AtomicInteger beats = shop.bean(Heartbeat.class).beats;
            int before = beats.get();
            until(() -> beats.get() >= before + 5);
        }

        @Test
        void backgroundWorkCannotChangeWhoIsSignedIn() {
            assertThat(shop.post("/export")).isEqualTo("nobody");
            assertThat(shop.get("/me")).isEqualTo("ada");
            assertThat(shop.send("GET", "/admin").statusCode()).isEqualTo(403);
        }

        @Test
        void aRecurringJobDoesNotRunAsTheRequestThatScheduledIt() {
            assertThat(shop.post("/watch")).isEqualTo("nobody none");
        }

        /** A submitter that waited for room would hold a connection until the database was unlocked. */
        @Test
        void aFullQueueDoesNotHoldUpTransactions() {
            try (RunningShop bounded = new RunningShop(
                    starter,
                    "spring.task.execution.pool.max-size=8",
                    "spring.task.execution.pool.queue-capacity=5",
                    "logging.level.org.springframework.transaction=off")) {
                Database locked = bounded.bean(Database.class);
                locked.lock();
                try {
                    for (int i = 0; i < 20; i++) {
                        assertThat(bounded.post("/orders")).isEqualTo("placed");
                    }
                    assertThat(bounded.get("/orders")).isEqualTo("20");
                } finally {
                    locked.unlock();
                }
                until(() -> locked.count("confirmation") == BOOTS_THREADS + 5);
            }
        }

        private void backlog(int calls) {
            database.lock();
            reindexed += calls;
            for (int i = 0; i < calls; i++) {
                shop.bean(BackOffice.class).reindex();
            }
            ThreadPoolTaskExecutor executor = shop.bean(ThreadPoolTaskExecutor.class);
            until(() -> database.hanging.get() == BOOTS_THREADS && executor.getQueueSize() == calls - BOOTS_THREADS);
        }

        private static void until(Callable<Boolean> condition) {
            await().pollInSameThread()
                    .pollInterval(Duration.ofMillis(5))
                    .atMost(Duration.ofSeconds(60))
                    .until(condition);
        }
    }
}
