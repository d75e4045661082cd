package io.millrace.groups;

import static io.millrace.testing.Waits.result;
import static io.millrace.testing.Waits.stays;
import static io.millrace.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.Retry;
import io.millrace.Submitter;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.testing.Pools;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Guarantees 24 and 29, for holders that wait for a task which looks like any backlog. */
class RecursiveCallsTest {
    private static final int LIMIT = 2;

    @RegisterExtension
    final Pools pools = new Pools();

    /** A back end that answers when the test says so. */
    private static final class Server {
        final Queue<Runnable> unanswered = new ConcurrentLinkedQueue<>();
        final AtomicInteger open = new AtomicInteger();
        final AtomicInteger mostOpen = new AtomicInteger();

        /** Sends the call only once its callbacks are in place, so that they run on the thread that answers. */
        <T> CompletableFuture<T> call(Function<CompletableFuture<Integer>, CompletableFuture<T>> chain) {
            CompletableFuture<Integer> answer = new CompletableFuture<>();
            CompletableFuture<T> result = chain.apply(answer);
            send(() -> answer.complete(1));
            return result;
        }

        void send(Runnable onAnswer) {
            mostOpen.accumulateAndGet(open.incrementAndGet(), Math::max);
            unanswered.add(onAnswer);
        }

        void answerAll() {
            for (int left = unanswered.size(); left > 0; left--) {
                open.decrementAndGet();
                unanswered.remove().run();
            }
        }
    }

    private interface Listener {
        void onResponse();
    }

    private record Client(Submitter group, Server server) {
        CompletableFuture<Integer> pages(int left) {
            return group.submitAsync(() -> server.call(answer -> answer.thenCompose(
                    one -> left == 1 ? answer : pages(left - 1).thenApply(rest -> rest + one))));
        }

        CompletableFuture<Integer> pagesThatBlock(int left) {
            return group.submit(() -> server.call(answer -> answer.thenCompose(
                            one -> left == 1 ? answer : pagesThatBlock(left - 1).thenApply(rest -> rest + one)))
                    .join());
        }

        CompletableFuture<Integer> pagesThatFailOnce(int left, Set<Integer> tried) {
            Retry retry = Retry.upTo(2).backoff(Duration.ofMillis(1), Duration.ofMillis(1));
            return group.withRetry(retry)
                    .submitAsync(() -> left == 2 && tried.add(left)
                            ? CompletableFuture.failedFuture(new IllegalStateException("try again"))
                            : server.call(answer -> answer.thenCompose(one -> left == 1
                                    ? answer
                                    : pagesThatFailOnce(left - 1, tried).thenApply(rest -> rest + one))));
        }

        CompletableFuture<Integer> tree(int depth) {
            return group.submitAsync(() -> server.call(answer -> answer.thenCompose(one -> {
                List<CompletableFuture<Integer>> links = IntStream.range(0, depth == 0 ? 0 : 5)
                        .mapToObj(link -> tree(depth - 1))
                        .toList();
                return CompletableFuture.allOf(links.toArray(CompletableFuture<?>[]::new))
                        .thenApply(all -> one
                                + links.stream()
                                        .mapToInt(CompletableFuture::join)
                                        .sum());
            })));
        }

        CompletableFuture<Integer> parsedAfterAListener() {
            return group.submitAsync(() -> {
                CompletableFuture<Integer> parsed = new CompletableFuture<>();
                Listener listener = new Listener() {
                    @Override
                    public void onResponse() {
                        group.execute(() -> parsed.complete(1));
                    }
                };
                server.send(listener::onResponse);
                return parsed;
            });
        }

        CompletableFuture<Integer> once() {
            return group.submitAsync(() -> server.call(answer -> answer));
        }
    }

    /** They run side by side, since each first stands still for some seconds. */
    @Test
    void recursionsEndAndABacklogFromACallbackKeepsTheLimit() {
        TaskPool pool = pools.create();
        List<Server> servers = new ArrayList<>();
        Supplier<Client> newClient = () -> {
            servers.add(new Server());
            return new Client(pool.group("g" + servers.size(), g -> g.limit(LIMIT)), servers.get(servers.size() - 1));
        };
        Client stalled = new Client(pool.group("stalled", g -> g.limit(LIMIT)), new Server());
        CompletableFuture<Integer> trigger = new CompletableFuture<>();
        List<CompletableFuture<Integer>> backlog = times(6, () -> trigger.thenCompose(one -> stalled.once()));
        trigger.complete(1);

        Client pager = newClient.get();
        Client blocker = newClient.get();
        Client retrier = newClient.get();
        Client crawler = newClient.get();
        Client listener = newClient.get();
        List<CompletableFuture<Integer>> pages = times(20, () -> pager.pages(4));
        List<CompletableFuture<Integer>> blocking = times(LIMIT, () -> blocker.pagesThatBlock(3));
        List<CompletableFuture<Integer>> retried =
                times(4, () -> retrier.pagesThatFailOnce(3, ConcurrentHashMap.newKeySet()));
        List<CompletableFuture<Integer>> trees = times(LIMIT, () -> crawler.tree(2));
        List<CompletableFuture<Integer>> parsed = times(10, listener::parsedAfterAListener);
        until("every group is full", () -> servers.stream().allMatch(server -> server.unanswered.size() == LIMIT));

        until("every call has ended", () -> {
            servers.forEach(Server::answerAll);
            return Stream.of(pages, blocking, retried, trees, parsed)
                    .flatMap(List::stream)
                    .allMatch(CompletableFuture::isDone);
        });

        assertThat(pages).allSatisfy(future -> assertThat(result(future)).isEqualTo(4));
        assertThat(blocking).allSatisfy(future -> assertThat(result(future)).isEqualTo(3));
        assertThat(retried).allSatisfy(future -> assertThat(result(future)).isEqualTo(3));
        assertThat(trees).allSatisfy(future -> assertThat(result(future)).isEqualTo(1 + 5 + 25));
        assertThat(stalled.server.mostOpen).hasValue(LIMIT);
        until("the backlog has ended", () -> {
            stalled.server.answerAll();
            return backlog.stream().allMatch(CompletableFuture::isDone);
        });
        assertThat(pager.server.mostOpen).hasValue(LIMIT);

        // The links of a page do not pass one loan on from each to the next.
        List<CompletableFuture<Integer>> last = times(LIMIT, () -> crawler.tree(1));
        until("both pages are asked for", () -> crawler.server.unanswered.size() == LIMIT);
        crawler.server.answerAll();
        until("links are asked for", () -> crawler.server.open.get() >= LIMIT);
        stays(() -> assertThat(crawler.server.open).hasValueLessThan(5 * LIMIT));
        until("the last trees have ended", () -> {
            crawler.server.answerAll();
            return last.stream().allMatch(CompletableFuture::isDone);
        });
    }

    @Test
    void aCrawlWhoseOnlyIoThreadFindsTheQueueFullEnds() {
        TaskGroup group = pools.create().group("crawl", g -> g.limit(LIMIT).queueCapacity(8));
        Server server = new Server();
        AtomicInteger fetched = new AtomicInteger();
        class Crawler {
            void fetch(int depth) {
                CompletableFuture<?> unused = group.submitAsync(() -> server.call(answer -> answer.thenRun(() -> {
                    IntStream.range(0, depth == 0 ? 0 : 12).forEach(link -> fetch(depth - 1));
                    fetched.incrementAndGet();
                })));
            }
        }

        new Crawler().fetch(2);

        until("every page is fetched", () -> {
            server.answerAll();
            return fetched.get() == 1 + 12 + 144;
        });
        assertThat(server.mostOpen).hasValue(LIMIT);
    }

    private static List<CompletableFuture<Integer>> times(int count, Supplier<CompletableFuture<Integer>> call) {
        return Stream.generate(call).limit(count).toList();
    }
}
