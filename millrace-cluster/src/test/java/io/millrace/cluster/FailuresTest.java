package io.millrace.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Priority;
import io.millrace.Retry;
import io.millrace.TaskPool;
import io.millrace.cluster.DeadLetter.Reason;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.activemq.artemis.api.core.client.ClientProducer;
import org.apache.activemq.artemis.api.core.client.ClientSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Retries and dead letters. */
class FailuresTest extends Rig {
    private static final Duration SOON = Duration.ofMillis(1);
    private static final Duration NEVER = Duration.ofHours(1);

    @Test
    void aTaskIsTriedAgainAndKeepsItsKeyMeanwhile() throws Exception {
        Cluster node = start(host().handleTask(
                        ECHO,
                        task -> {
                            record(task.data() + task.attempt());
                            if (task.data().equals("a") && task.attempt() < 3) {
                                throw new IOException("not yet");
                            }
                            return task.id();
                        },
                        options -> options.backoff(SOON, SOON)));
        ClusterFuture<String> first = node.withKey("k").submit(ECHO, "a");

        get(node.withKey("k").submit(ECHO, "b"));

        assertThat(get(first)).isEqualTo(first.id());
        assertThat(ran).containsExactly("a1", "a2", "a3", "b1");
        assertThat(node.stats().retried()).isEqualTo(2);
    }

    @Test
    void aTaskThatKeepsFailingIsListedAndCanBeSentAgainOnce() throws Exception {
        AtomicBoolean broken = new AtomicBoolean(true);
        Cluster node = start(host().handleTask(
                        ECHO,
                        task -> {
                            if (task.data().equals("bad") && broken.get()) {
                                throw new StackOverflowError("too deep");
                            }
                            return record(task.id() + " " + task.attempt());
                        },
                        options -> options.backoff(SOON, SOON)));

        assertThat(failureOf(node.withId("7").withKey("k").submit(ECHO, "bad")))
                .isInstanceOfSatisfying(TaskFailedException.class, failure -> {
                    assertThat(failure.reason()).isEqualTo(Reason.FAILED);
                    assertThat(failure).hasMessage("Task 'echo' 7 failed: java.lang.StackOverflowError: too deep");
                    assertThat(failure.remoteTrace()).contains("FailuresTest");
                });
        List<DeadLetter> letters = node.deadLetters().list(10);
        assertThat(letters).singleElement().satisfies(letter -> {
            assertThat(letter).hasToString("echo 7 FAILED: java.lang.StackOverflowError: too deep");
            assertThat(letter.key()).contains("k");
            assertThat(letter.data()).asString(UTF_8).isEqualTo("\"bad\"");
        });

        broken.set(false);
        assertThat(node.deadLetters().resend(letters)).isEqualTo(1);
        assertThat(node.deadLetters().resend(letters)).isZero();
        get(node.withId("8").withKey("k").submit(ECHO, "good"));
        assertThat(ran).containsExactly("7 1", "8 1");
        assertThat(node.deadLetters().count()).isZero();
    }

    @Test
    void onlyChosenFailuresAreRetriedAndLettersCanBeDiscarded() throws Exception {
        Cluster node = start(host().handle(
                        ECHO,
                        data -> {
                            record(data);
                            throw data.equals("timeout") ? new TimeoutException() : new IllegalArgumentException();
                        },
                        options ->
                                options.attempts(2).backoff(SOON, SOON).retryWhen(TimeoutException.class::isInstance)));

        assertThat(failureOf(node.submit(ECHO, "timeout"))).isInstanceOf(TaskFailedException.class);
        assertThat(failureOf(node.submit(ECHO, "argument"))).isInstanceOf(TaskFailedException.class);

        assertThat(ran).containsExactly("timeout", "timeout", "argument");
        assertThat(node.deadLetters().discard(node.deadLetters().list(1))).isEqualTo(1);
        assertThat(node.deadLetters().list(10))
                .extracting(DeadLetter::message)
                .containsExactly("java.lang.IllegalArgumentException");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRetryOfTheCoreSetsTheAttemptsWithNoBudgetAndThePoolAddsNone(boolean onView) throws Exception {
        TaskPool pool = pool(2);
        Retry retry = Retry.upTo(4).backoff(Duration.ZERO, SOON).when(IOException.class::isInstance);
        Cluster node = start(host(pool)
                .handleTask(
                        ECHO,
                        task -> {
                            record(task.data() + task.attempt());
                            throw task.data().equals("final") ? new IllegalStateException() : new IOException();
                        },
                        options -> {
                            if (onView) {
                                options.runOn(pool.withRetry(retry));
                            } else {
                                options.retry(retry);
                            }
                        }));

        failureOf(node.submit(ECHO, "final"));
        failureOf(node.submit(ECHO, "io"));
        assertThat(ran).containsExactly("final1", "io1", "io2", "io3", "io4");

        Stream.generate(() -> node.submit(ECHO, "")).limit(100).toList().forEach(Rig::failureOf);
        assertThat(ran).hasSize(405);
    }

    record Before(String name, int dropped) {}

    record After(String name, int added, boolean flag) {}

    @Test
    void dataThatOlderCodeStoredIsReadAfterFieldsWereAddedAndDropped() throws Exception {
        Cluster node = start(host().handle(TaskType.of("t", After.class, After.class), data -> data));

        assertThat(get(node.submit(TaskType.of("t", Before.class, After.class), new Before("a", 1))))
                .isEqualTo(new After("a", 0, false));
    }

    @Test
    void aTaskBetweenAttemptsHoldsNoThreadAndItsAttemptsFollowItToTheNextNode() throws Exception {
        Handler<ClusterTask<String>, String> failing = task -> {
            throw new IOException(record("attempt " + task.attempt()));
        };
        Cluster hub = hub();
        ClusterFuture<String> future = null;
        for (int attempt = 1; attempt <= 3; attempt++) {
            Cluster worker = start(guest(hub.url(), pool(1))
                    .handle(OTHER, data -> data)
                    .handleTask(ECHO, failing, options -> options.backoff(NEVER, NEVER)));
            future = future == null ? hub.submit(ECHO, "") : future;
            await().until(() -> worker.stats().retried() + worker.stats().deadLettered() == 1);
            get(hub.submit(OTHER, ""));
            worker.close();
        }

        assertThat(failureOf(future)).hasMessageContaining("attempt 3");
        assertThat(ran).containsExactly("attempt 1", "attempt 2", "attempt 3");
    }

    @Test
    void whatCannotBeReadIsSetAsideAndTakesNothingWithIt() throws Exception {
        TaskType<List<Integer>, String> misdeclared = TaskType.ofGeneric("echo", List.class, String.class);
        Cluster node = start(host().listen(0).handle(ECHO, this::record));
        ClientSession raw = rawSession(node.url());
        ClientProducer foreign = raw.createProducer(NAMES.tasks("echo", Priority.NORMAL));
        foreign.send(Envelope.message(true, new byte[] {1, 2, 3}));
        foreign.send(Envelope.message(true, new byte[3 << 20]));
        foreign.send(new Envelope("t", null, "other", Priority.NORMAL, null, null, 0, 0, 0, new byte[0]).toMessage());
        ClusterFuture<String> wrong = node.withKey("k").submit(misdeclared, List.of(1));

        get(node.withKey("k").submit(ECHO, "keyed"));
        get(node.submit(ECHO, "plain"));

        assertThat(((TaskFailedException) failureOf(wrong)).reason()).isEqualTo(Reason.UNREADABLE);
        assertThat(ran).containsExactly("keyed", "plain");
        assertThat(node.deadLetters().list(10)).hasSize(4).allMatch(letter -> letter.reason() == Reason.UNREADABLE);
    }

    @Test
    void aResultThatCannotTravelFailsTheFutureAndIsNotRunAgain() throws Exception {
        TaskType<String, Integer> misdeclared = TaskType.of("echo", String.class, Integer.class);
        Cluster node = start(host().handle(ECHO, data -> record(data).equals("big") ? "x".repeat(300_000) : data));

        assertThat(failureOf(node.submit(ECHO, "big"))).hasMessageContaining("limit is 262144");
        assertThat(((TaskFailedException) failureOf(node.submit(misdeclared, "word"))).reason())
                .isEqualTo(Reason.BAD_RESULT);
        assertThat(ran).containsExactly("big", "word");
        assertThat(node.deadLetters().count()).isZero();
    }

    @Test
    void backoffDoublesUpToItsLimitWithJitter() {
        HandlerOptions options = new HandlerOptions(pool(1)).backoff(Duration.ofSeconds(1), Duration.ofSeconds(5));
        Registration<String, String> handler = new Registration<>(ECHO, ClusterTask::data, options);

        Map.of(1, 1_000L, 2, 2_000L, 3, 4_000L, 4, 5_000L, Integer.MAX_VALUE, 5_000L)
                .forEach((failures, full) -> assertThat(Stream.generate(() -> handler.backoffMillis(failures))
                                .limit(100)
                                .collect(Collectors.toSet()))
                        .hasSizeGreaterThan(1)
                        .allMatch(millis -> millis >= full / 2 && millis <= full));
    }
}
