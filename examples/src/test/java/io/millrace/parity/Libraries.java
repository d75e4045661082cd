package io.millrace.parity;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.AsyncLoadingCache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.JdkFutureAdapters;
import com.google.common.util.concurrent.ListenableFuture;
import com.google.common.util.concurrent.ListeningExecutorService;
import com.google.common.util.concurrent.MoreExecutors;
import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SubmissionPublisher;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.apache.commons.compress.archivers.zip.ParallelScatterZipCreator;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipArchiveOutputStream;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** Real libraries, each handed the pool. */
final class Libraries {
    static final List<Program> PROGRAMS = List.of(
            new Program("Commons Compress writes a zip", trial -> zip(trial, trial.fixed(4), 3000)),
            new Program("Guava gathers results and handles failures", Libraries::guavaFutures),
            new Program("Guava runs tasks in sequence", Libraries::guavaSequence),
            new Program("Caffeine loads what the pool's own tasks wait for", Libraries::caffeine),
            new Program("Reactor fans out and keeps the order", Libraries::reactor),
            new Program("a SubmissionPublisher feeds its subscribers", Libraries::publisher),
            new Program("the JDK's HTTP server and client share the pool", Libraries::http));

    private Libraries() {}

    /** The entries come out in order only if each thread starts its tasks oldest first. */
    private static void zip(Trial trial, ExecutorService pool, int entries) throws Exception {
        ParallelScatterZipCreator creator = new ParallelScatterZipCreator(pool);
        for (int i = 0; i < entries; i++) {
            ZipArchiveEntry entry = new ZipArchiveEntry(Integer.toString(i));
            entry.setMethod(ZipEntry.DEFLATED);
            creator.addArchiveEntry(
                    entry, () -> new ByteArrayInputStream(entry.getName().getBytes(UTF_8)));
        }
        ByteArrayOutputStream archive = new ByteArrayOutputStream();
        try (ZipArchiveOutputStream out = new ZipArchiveOutputStream(archive)) {
            creator.writeTo(out);
        }
        List<Integer> contents = new ArrayList<>();
        try (ZipInputStream in = new ZipInputStream(new ByteArrayInputStream(archive.toByteArray()))) {
            while (in.getNextEntry() != null) {
                contents.add(Integer.valueOf(new String(in.readAllBytes(), UTF_8)));
            }
        }
        trial.count(Harm.LOST, entries - contents.size());
        trial.count(Harm.OUT_OF_ORDER, Work.misplaced(contents));
    }

    private static void guavaFutures(Trial trial) throws Exception {
        ExecutorService pool = trial.cached();
        ListeningExecutorService listening = MoreExecutors.listeningDecorator(pool);
        List<ListenableFuture<Integer>> results = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            String text = i % 10 == 0 ? "none" : "1";
            Callable<Integer> parse = () -> Integer.valueOf(text);
            ListenableFuture<Integer> parsed = i % 20 < 10
                    ? listening.submit(parse)
                    : JdkFutureAdapters.listenInPoolThread(pool.submit(parse), pool);
            results.add(Futures.catching(parsed, NumberFormatException.class, failure -> 0, pool));
        }
        int sum = Futures.allAsList(results).get().stream()
                .mapToInt(Integer::intValue)
                .sum();
        trial.expect(sum == 180, Harm.WRONG_RESULT);
        trial.expect(MoreExecutors.shutdownAndAwaitTermination(listening, Duration.ofHours(1)), Harm.WRONG_RESULT);
        trial.count(Harm.FALSE_ALARM, trial.failuresLogged());
    }

    private static void guavaSequence(Trial trial) throws InterruptedException {
        List<Integer> seen = new ArrayList<>();
        trial.runAll(MoreExecutors.newSequentialExecutor(trial.workStealing()), 50_000, seen::add);
        trial.count(Harm.OUT_OF_ORDER, Work.misplaced(seen));
    }

    private static void caffeine(Trial trial) throws InterruptedException {
        ExecutorService pool = trial.cached();
        AsyncLoadingCache<Integer, Integer> cache =
                Caffeine.newBuilder().executor(pool).maximumSize(100).buildAsync(key -> Work.call(2, -key));
        trial.runAll(pool, 600, key -> trial.expect(cache.get(key).get() == -key, Harm.WRONG_RESULT));
    }

    private static void reactor(Trial trial) {
        Scheduler scheduler = Schedulers.fromExecutorService(trial.scheduled(8));
        List<Integer> seen = Flux.range(0, 2000)
                .flatMapSequential(item -> Mono.fromCallable(() -> item)
                        .subscribeOn(scheduler)
                        .delayElement(Duration.ofMillis(item % 3), scheduler))
                .publishOn(scheduler)
                .collectList()
                .block();
        trial.count(Harm.LOST, 2000 - seen.size());
        trial.count(Harm.OUT_OF_ORDER, Work.misplaced(seen));
        scheduler.dispose();
    }

    private static void publisher(Trial trial) throws Exception {
        List<List<Integer>> inboxes =
                Stream.<List<Integer>>generate(ArrayList::new).limit(8).toList();
        List<CompletableFuture<Void>> subscribers;
        try (SubmissionPublisher<Integer> publisher = new SubmissionPublisher<>(trial.workStealing(), 64)) {
            subscribers =
                    inboxes.stream().map(inbox -> publisher.consume(inbox::add)).toList();
            IntStream.range(0, 5000).forEach(publisher::submit);
        }
        for (int i = 0; i < inboxes.size(); i++) {
            subscribers.get(i).get();
            trial.count(Harm.LOST, 5000 - inboxes.get(i).size());
            trial.count(Harm.OUT_OF_ORDER, Work.misplaced(inboxes.get(i)));
        }
    }

    private static void http(Trial trial) throws Exception {
        ExecutorService pool = trial.cached();
        InetAddress loopback = InetAddress.getLoopbackAddress();
        HttpServer server = HttpServer.create(new InetSocketAddress(loopback, 0), 100);
        server.setExecutor(pool);
        server.createContext("/", exchange -> {
            exchange.sendResponseHeaders(Work.call(2, 204), -1);
            exchange.close();
        });
        server.start();
        try {
            HttpClient client = HttpClient.newBuilder()
                    .proxy(HttpClient.Builder.NO_PROXY)
                    .executor(pool)
                    .build();
            URI uri = new URI(
                    "http", null, loopback.getHostAddress(), server.getAddress().getPort(), "/", null, null);
            HttpRequest request =
                    HttpRequest.newBuilder(uri).timeout(Duration.ofSeconds(20)).build();
            trial.runAll(pool, 60, index -> {
                int status = client.send(request, HttpResponse.BodyHandlers.discarding())
                        .statusCode();
                trial.expect(status == 204, Harm.WRONG_RESULT);
            });
        } finally {
            server.stop(0);
        }
    }
}
