package io.millrace.groups;

import static io.millrace.testing.Waits.await;
import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Overflow;
import io.millrace.Submitter;
import io.millrace.TaskFuture;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.testing.Gate;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Phaser;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Guarantee 29: tasks that hold every permit and wait for their own group do not deadlock. */
class GroupWaitsTest {
    @RegisterExtension
    final Pools pools = new Pools();

    enum Wait {
        JOIN(group -> group.submit(() -> {}).join()),
        FORK(group -> group.fork(() -> {}).join()),
        STAGES(group -> group.submit(() -> 1)
                .thenApplyAsync(one -> one + 1, group)
                .thenApplyAsync(two -> two + 1, group)
                .join()),
        TIMED(group -> result(group.submit(() -> {}))),
        ALL_OF(group -> CompletableFuture.allOf(group.submit(() -> {}), group.submit(() -> {}))
                .join()),
        PLAIN_CHAIN(group -> CompletableFuture.supplyAsync(() -> 1, group)
                .thenApplyAsync(one -> one + 1, group)
                .join()),
        KEYED(group -> {
            group.withKey("key").execute(() -> {});
            group.withKey("key").submit(() -> {}).join();
        }),
        LOOP(group -> group.forEach(0, 50, i -> {}).join());

        @SuppressWarnings("ImmutableEnumChecker")
        final Consumer<Submitter> action;

        Wait(Consumer<Submitter> action) {
            this.action = action;
        }
    }

    @ParameterizedTest
    @EnumSource
    void parentsThatHoldEveryPermitGetTheirChildrenRun(Wait wait) {
        assertParentsEnd(pools.create().group("db", g -> g.limit(3)), wait.action, 20);
    }

    @ParameterizedTest
    @EnumSource
    void soDoThoseThatHoldAllOfTheirTenantsPermits(Wait wait) {
        assertParentsEnd(pools.create().group("db", g -> g.limitPerTenant(1)).withTenant("a"), wait.action, 5);
    }

    @ParameterizedTest
    @EnumSource(names = {"JOIN", "FORK", "STAGES", "KEYED", "LOOP"})
    void soDoThoseThatHoldEveryThreadAsWell(Wait wait) {
        assertParentsEnd(pools.create(b -> b.threads(2)).group("db", g -> g.limit(2)), wait.action, 20);
    }

    @Test
    void parentsThatWaitOnALatchDoToo() {
        assertParentsEnd(
                pools.create().group("db", g -> g.limit(2)),
                group -> {
                    CountDownLatch done = new CountDownLatch(1);
                    group.execute(done::countDown);
                    await(done);
                },
                8);
    }

    private static void assertParentsEnd(Submitter group, Consumer<Submitter> wait, int parents) {
        List<TaskFuture<?>> futures = Stream.<TaskFuture<?>>generate(() -> group.submit(() -> wait.accept(group)))
                .limit(parents)
                .toList();
        futures.forEach(Waits::result);
    }

    @Test
    void aTreeOfJoinsNeverHasMoreThanTheLimitAtWork() {
        TaskGroup group = pools.create().group("db", g -> g.limit(2));
        AtomicInteger atWork = new AtomicInteger();
        AtomicInteger most = new AtomicInteger();
        Runnable work = () -> {
            most.accumulateAndGet(atWork.incrementAndGet(), Math::max);
            Thread.yield();
            atWork.decrementAndGet();
        };

        assertThat(result(group.submit(() -> leaves(group, 6, work)))).isEqualTo(64);

        assertThat(most.get()).isLessThanOrEqualTo(2);
    }

    private static int leaves(TaskGroup group, int depth, Runnable work) {
        work.run();
        if (depth == 0) {
            return 1;
        }
        TaskFuture<Integer> left = group.submit(() -> leaves(group, depth - 1, work));
        TaskFuture<Integer> right = group.submit(() -> leaves(group, depth - 1, work));
        int count = left.join();
        work.run();
        return count + right.join();
    }

    @Test
    void oneHolderThatIsBlockedOnSomethingElseDoesNotDisableTheRescue() {
        TaskGroup group = pools.create().group("db", g -> g.limit(2));
        Gate gate = pools.occupy(group, 1);

        assertThat(result(group.submit(() -> group.submit(() -> "ran").join()))).isEqualTo("ran");

        gate.open();
    }

    @Test
    void aHolderThatWaitsForSomethingElseKeepsItsPermitToItself() {
        TaskGroup group = pools.create().group("db", g -> g.limit(1));
        Gate gate = pools.gate();
        CompletableFuture<TaskFuture<?>> followUp = new CompletableFuture<>();

        group.execute(() -> {
            followUp.complete(group.submit(() -> {}));
            gate.spin();
        });

        stays(() -> assertThat(result(followUp)).isNotDone());
        gate.open();
    }

    @Test
    void norIsABriefWaitForAnotherFutureTakenForAWaitForItsChild() {
        TaskGroup group = pools.create().group("db", g -> g.limit(1));
        CompletableFuture<Void> reply = new CompletableFuture<>();
        CompletableFuture<Long> childBegan = new CompletableFuture<>();
        long began = System.nanoTime();

        group.execute(() -> {
            CompletableFuture<?> unused =
                    CompletableFuture.runAsync(() -> childBegan.complete(System.nanoTime()), group);
            reply.join();
        });

        // After a second it may lend, so on a machine that slow this passes.
        stays(
                Duration.ofMillis(100),
                () -> assertThat(childBegan.getNow(began + 1_000_000_000) - began)
                        .isGreaterThanOrEqualTo(1_000_000_000));
        reply.complete(null);
    }

    @Test
    void aFollowUpThatEndedACallWithNoLoanEarnsItsClassNone() {
        TaskGroup group = pools.create().group("db", g -> g.limit(2));
        Function<Runnable, Future<?>> fromCallback = work -> {
            CompletableFuture<Integer> trigger = new CompletableFuture<>();
            CompletableFuture<Future<?>> submitted = trigger.thenApply(one -> group.submit(() -> work.run()));
            trigger.complete(1);
            return submitted.join();
        };
        CompletableFuture<Integer> first = new CompletableFuture<>();
        CompletableFuture<Integer> later = new CompletableFuture<>();
        TaskFuture<Integer> call = group.submitAsync(() -> first);
        Gate gate = pools.occupy(group, 1);
        until("the call is open", () -> first.getNumberOfDependents() > 0);
        Future<?> followUp = fromCallback.apply(() -> first.complete(1));
        gate.open();
        result(followUp);
        result(call);

        long began = System.nanoTime();
        group.submitAsync(() -> later);
        group.submitAsync(() -> later);
        until("both places are taken", () -> later.getNumberOfDependents() == 2);
        AtomicLong startedAfter = new AtomicLong(Long.MAX_VALUE);
        Future<?> unrelated = fromCallback.apply(() -> startedAfter.set(System.nanoTime() - began));

        // After a second it may be tried, so on a machine that slow this passes.
        stays(() -> assertThat(startedAfter).hasValueGreaterThanOrEqualTo(1_000_000_000));
        later.complete(2);
        result(unrelated);
    }

    @ParameterizedTest
    @EnumSource(names = {"JOIN", "ALL_OF"})
    void twoGroupsThatWaitForEachOtherGoOn(Wait wait) {
        TaskPool pool = pools.create();
        TaskGroup first = pool.group("first", g -> g.limit(1));
        TaskGroup second = pool.group("second", g -> g.limit(1));
        Phaser both = new Phaser(2);

        Stream.of(
                        first.submit(() -> {
                            both.arriveAndAwaitAdvance();
                            wait.action.accept(second);
                        }),
                        second.submit(() -> {
                            both.arriveAndAwaitAdvance();
                            wait.action.accept(first);
                        }))
                .forEach(Waits::result);
    }

    @Test
    void parentsInNoGroupCannotFillThePoolAndLeaveTheirChildrenQueued() {
        TaskPool pool = pools.create();
        TaskGroup group = pool.group("db", g -> g.limit(2));

        assertParentsEnd(pool, unused -> Wait.ALL_OF.action.accept(group), 600);
    }

    @Test
    void aGroupThatFeedsItselfDoesNotDeadlockOnItsOwnQueue() {
        TaskPool pool = pools.create();
        TaskGroup group = pool.group("crawl", g -> g.limit(3).queueCapacity(2).whenFull(Overflow.block()));
        LongAdder pages = new LongAdder();

        group.execute(() -> crawl(group, 6, pages));

        until("all pages are visited", () -> pages.sum() == 1093);
    }

    private static void crawl(TaskGroup group, int depth, LongAdder pages) {
        pages.increment();
        for (int i = 0; depth > 0 && i < 3; i++) {
            group.execute(() -> crawl(group, depth - 1, pages));
        }
    }

    @Test
    void aProducerInsideTheGroupGetsBackPressure() {
        TaskGroup group = pools.create().group("db", g -> g.limit(2).queueCapacity(3));
        Gate gate = pools.gate();

        TaskFuture<?> producer = group.submit(() -> IntStream.range(0, 50).forEach(i -> group.execute(gate)));

        until("the queue is full", () -> gate.arrivals() == 1 && group.stats().queued() == 3);
        stays(() -> assertThat(group.stats().queued()).isEqualTo(3));
        gate.open();
        result(producer);
    }

    enum Stage {
        OWN_FUTURE((group, io) -> group.submit(() -> 1)),
        OWN_STAGES((group, io) -> group.submit(() -> 1).thenApplyAsync(one -> one, group)),
        PLAIN_FUTURE((group, io) -> CompletableFuture.supplyAsync(() -> 1, group)),
        ALL_OF((group, io) -> CompletableFuture.allOf(group.submit(() -> 1), group.submit(() -> 1))
                .thenApply(done -> 1)),
        AFTER_IO((group, io) -> io.thenApplyAsync(one -> one, group));

        @SuppressWarnings("ImmutableEnumChecker")
        final BiFunction<Submitter, CompletableFuture<Integer>, CompletableFuture<Integer>> make;

        Stage(BiFunction<Submitter, CompletableFuture<Integer>, CompletableFuture<Integer>> make) {
            this.make = make;
        }
    }

    @ParameterizedTest
    @EnumSource
    void asynchronousCallsWhoseStagesNeedTheirOwnGroupEnd(Stage stage) {
        TaskGroup group = pools.create().group("db", g -> g.limit(2));
        BlockingQueue<CompletableFuture<Integer>> calls = new LinkedBlockingQueue<>();
        List<TaskFuture<Integer>> results = IntStream.range(0, 20)
                .mapToObj(i -> group.submitAsync(() -> {
                    CompletableFuture<Integer> io = new CompletableFuture<>();
                    CompletableFuture<Integer> made = stage.make.apply(group, io);
                    calls.add(io);
                    return made;
                }))
                .toList();

        answer(calls, results.size());

        assertThat(results).allSatisfy(future -> assertThat(result(future)).isOne());
    }

    @Test
    void holdersThatJoinAStageWhichAnIoThreadSubmitsEnd() {
        TaskGroup group = pools.create().group("db", g -> g.limit(2));
        BlockingQueue<CompletableFuture<Integer>> calls = new LinkedBlockingQueue<>();
        List<TaskFuture<Integer>> results = IntStream.range(0, 4)
                .mapToObj(i -> group.submit(() -> {
                    CompletableFuture<Integer> io = new CompletableFuture<>();
                    CompletableFuture<Integer> parsed = io.thenApplyAsync(one -> one, group);
                    calls.add(io);
                    return parsed.join();
                }))
                .toList();

        answer(calls, results.size());

        assertThat(results).allSatisfy(future -> assertThat(result(future)).isOne());
    }

    @Test
    void holdersWhoseCallbacksSubmitToTheirGroupEnd() {
        TaskPool pool = pools.create();
        List<BiFunction<Submitter, CompletableFuture<Integer>, CompletableFuture<Integer>>> shapes = List.of(
                (group, io) -> io.thenCompose(one -> group.submit(() -> one)),
                (group, io) -> io.thenComposeAsync(one -> group.submit(() -> one), pool),
                (group, io) -> io.thenCompose(one -> CompletableFuture.supplyAsync(() -> one, group)),
                (group, io) -> io.thenCompose(one -> group.submitAsync(() -> CompletableFuture.completedFuture(one))),
                (group, io) -> {
                    CompletableFuture<Integer> parsed = new CompletableFuture<>();
                    CompletableFuture<?> unused = io.thenAccept(one -> group.execute(() -> parsed.complete(one)));
                    return parsed;
                });
        List<CompletableFuture<Integer>> calls = new CopyOnWriteArrayList<>();
        List<TaskFuture<Integer>> results = new ArrayList<>();
        for (int i = 0; i <= shapes.size(); i++) {
            var shape = shapes.get(i % shapes.size());
            Submitter group = i < shapes.size()
                    ? pool.group("db" + i, g -> g.limit(2))
                    : pool.group("db", g -> g.limitPerTenant(2)).withTenant("a");
            for (int call = 0; call < 10; call++) {
                results.add(group.submitAsync(() -> {
                    CompletableFuture<Integer> io = new CompletableFuture<>();
                    CompletableFuture<Integer> made = shape.apply(group, io);
                    calls.add(io);
                    return made;
                }));
            }
        }

        until("every call has ended", () -> {
            calls.forEach(io -> io.complete(1));
            return results.stream().allMatch(TaskFuture::isDone);
        });

        assertThat(results).allSatisfy(future -> assertThat(result(future)).isOne());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aChildIsLentAPlaceAlthoughOneWasFreeWhenItWasSubmitted(boolean perTenant) {
        TaskPool pool = pools.create(b -> b.threads(4));
        Submitter db = pool.group("db", perTenant ? g -> g.limitPerTenant(2) : g -> g.limit(2))
                .withTenant("a");
        Gate gate = pools.gate();
        Runnable nothing = () -> {};
        result(CompletableFuture.runAsync(nothing, db));
        until(
                "every thread sleeps",
                () -> Thread.getAllStackTraces().keySet().stream()
                        .filter(thread -> Pools.owns(pool, thread))
                        .allMatch(Waits::isWaiting));

        result(db.submit(() -> {
            db.execute(gate);
            CompletableFuture.runAsync(nothing, db).join();
        }));

        gate.open();
    }

    private static void answer(BlockingQueue<CompletableFuture<Integer>> calls, int count) {
        for (int i = 0; i < count; i++) {
            Waits.until("a call is made", () -> !calls.isEmpty());
            calls.remove().complete(1);
        }
    }

    enum SlowCall {
        LOCK,
        TIMED_SEMAPHORE,
        JDK_CLIENT,
        ANOTHER_GROUP
    }

    @Test
    void aHolderThatOnlyMakesASlowCallKeepsItsPlaceFromItsFollowUp() throws Exception {
        TaskPool pool = pools.create();
        ReentrantLock lock = new ReentrantLock();
        Semaphore semaphore = new Semaphore(0);
        CountDownLatch end = new CountDownLatch(1);
        CountDownLatch calling = new CountDownLatch(SlowCall.values().length);
        Set<SlowCall> followedUp = ConcurrentHashMap.newKeySet();
        TaskGroup other = pool.group("other", g -> g.limit(1));
        AtomicInteger stalledCalls = new AtomicInteger();
        CompletableFuture<Integer> answer = new CompletableFuture<>();
        lock.lock();
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + silent.getLocalPort()))
                    .build();
            HttpClient client =
                    HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();
            for (SlowCall call : SlowCall.values()) {
                TaskGroup group = pool.group(call.name(), g -> g.limit(1));
                group.submit(() -> {
                            CompletableFuture.runAsync(() -> followedUp.add(call), group);
                            calling.countDown();
                            return switch (call) {
                                case LOCK -> {
                                    lock.lock();
                                    try {
                                        yield true;
                                    } finally {
                                        lock.unlock();
                                    }
                                }
                                case TIMED_SEMAPHORE -> semaphore.tryAcquire(1, TimeUnit.HOURS);
                                case JDK_CLIENT -> client.send(request, HttpResponse.BodyHandlers.discarding());
                                case ANOTHER_GROUP ->
                                    other.submit(() -> Waits.await(end)).get(1, TimeUnit.HOURS);
                            };
                        })
                        .handle((value, failure) -> true);
            }
            TaskGroup stalled = pool.group("stalled", g -> g.limit(1));
            Runnable callAgain = () -> stalled.submitAsync(() -> {
                stalledCalls.incrementAndGet();
                return answer;
            });
            callAgain.run();
            until("a call is open", () -> stalledCalls.get() == 1);
            // Neither more of the holder's work from a callback, nor other work from elsewhere, gets its place.
            CompletableFuture<Void> trigger = new CompletableFuture<>();
            CompletableFuture<?> unused = trigger.thenRun(callAgain);
            trigger.complete(null);
            stalled.execute(stalledCalls::incrementAndGet);
            Waits.await(calling);

            Waits.stays(Duration.ofMillis(1_500), () -> {
                assertThat(followedUp).isEmpty();
                assertThat(stalledCalls).hasValue(1);
            });
        } finally {
            answer.complete(1);
            lock.unlock();
            semaphore.release();
            end.countDown();
        }
        Waits.until("all follow-ups have run", () -> followedUp.size() == SlowCall.values().length);
    }
}
