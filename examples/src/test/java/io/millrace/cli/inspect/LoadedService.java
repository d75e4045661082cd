package io.millrace.cli.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.Overflow;
import io.millrace.Priority;
import io.millrace.Submitter;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import io.millrace.examples.ChildJvm;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.zip.Deflater;

/**
 * A service to record, which compresses text and waits for a back end. It times its tasks itself: for each line of
 * input it prints the throughput, p50 and p99 in milliseconds since the last. It ends with its input.
 */
public final class LoadedService {
    private static final long MILLI = 1_000_000;
    private static final byte[] TEXT = text();
    private static final Queue<Long> LATENCIES = new ConcurrentLinkedQueue<>();

    enum Traffic {
        /** Cache hits and misses, urgent checkouts and slow reports, at random. */
        MIXED,
        /** Computation that keeps the cores over half busy. */
        COMPUTING,
        /** A consumer that polls 40 messages every 200 ms, for four threads. */
        BATCHES,
        /** Four threads, and every five seconds a rush of mail that they cannot keep up with. */
        RUSHES,
        /** So many tasks that the monitor samples them. */
        FLOOD,
        /** A database group near its limit, and a partner group in which one tenant asks for more than it may have. */
        GROUPS
    }

    private LoadedService() {}

    static Process start(Traffic traffic) throws IOException {
        Process process = new ProcessBuilder(
                        ChildJvm.java(List.of("-XX:TieredStopAtLevel=4"), LoadedService.class, traffic.name()))
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        process.inputReader(UTF_8).readLine();
        return process;
    }

    public static void main(String[] args) throws IOException {
        Traffic traffic = Traffic.valueOf(args[0]);
        TaskPool pool = traffic == Traffic.BATCHES || traffic == Traffic.RUSHES
                ? TaskPool.builder("shop").threads(4).build()
                : TaskPool.builder("shop").build();
        if (traffic == Traffic.GROUPS) {
            pool.group("db", g -> g.limit(4));
            pool.group(
                    "partner",
                    g -> g.limit(8).limitPerTenant(2).queueCapacity(20).whenFull(Overflow.reject()));
        }
        Thread clients = new Thread(() -> send(traffic, pool));
        clients.setDaemon(true);
        clients.start();
        System.out.println("serving");
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (long since = System.nanoTime(); in.readLine() != null; since = System.nanoTime()) {
            double seconds = (System.nanoTime() - since) / 1e9;
            double[] millis = LATENCIES.stream()
                    .mapToDouble(nanos -> nanos / 1e6)
                    .sorted()
                    .toArray();
            LATENCIES.clear();
            System.out.println(
                    millis.length / seconds + " " + millis[millis.length / 2] + " " + millis[millis.length * 99 / 100]);
        }
        System.exit(0);
    }

    private static void send(Traffic traffic, TaskPool pool) {
        Random random = new Random(1);
        long start = System.nanoTime();
        for (long due = start; ; ) {
            LockSupport.parkNanos(due - System.nanoTime());
            boolean rush = (due - start) / MILLI % 5_000 >= 4_400;
            double rate = switch (traffic) {
                case MIXED -> mixed(pool, random.nextDouble());
                case COMPUTING -> submit(pool.withName("render"), 20_000 + random.nextInt(40_000), 0, 1_300);
                case BATCHES -> batch(pool);
                case RUSHES ->
                    rush && random.nextBoolean()
                            ? submit(pool.withName("mail"), 2_000, 25, 400)
                            : submit(pool.withName("page"), 4_000, 5, rush ? 400 : 200);
                case FLOOD -> submit(pool.withName("ping"), 0, 2, 12_000);
                case GROUPS -> grouped(pool, random);
            };
            due += (long) ((traffic == Traffic.BATCHES ? 1 : random.nextExponential()) * 1e9 / rate);
        }
    }

    private static double mixed(TaskPool pool, double draw) {
        if (draw < 0.8) {
            return submit(pool.withName("lookup"), 4_000, draw < 0.2 ? 30 : 3, 500);
        }
        return draw < 0.95
                ? submit(pool.withName("checkout").withPriority(Priority.HIGH), 16_000, 15, 500)
                : submit(pool.withName("report").withPriority(Priority.LOW), 60_000, 100, 500);
    }

    private static double grouped(TaskPool pool, Random random) {
        double draw = random.nextDouble();
        if (draw < 0.5) {
            return submit(pool.group("db").withName("query"), 2_000, 10, 500);
        }
        try {
            Object tenant = draw < 0.8 ? "acme" : "shop " + random.nextInt(30);
            return submit(pool.group("partner").withTenant(tenant).withName("quote"), 2_000, 20, 500);
        } catch (TaskRejectedException full) {
            return 500;
        }
    }

    private static double batch(TaskPool pool) {
        for (int i = 0; i < 40; i++) {
            submit(pool.withName("consume"), 2_000, 10, 0);
        }
        return 5;
    }

    /** Returns {@code rate}, which is that of the arrivals at this time. */
    private static double submit(Submitter view, int bytes, double medianMillis, double rate) {
        long submitted = System.nanoTime();
        view.execute(() -> {
            compress(bytes);
            long end = System.nanoTime()
                    + (long) (medianMillis
                            * MILLI
                            * Math.exp(0.4 * ThreadLocalRandom.current().nextGaussian()));
            while (System.nanoTime() < end) {
                LockSupport.parkNanos(end - System.nanoTime());
            }
            LATENCIES.add(System.nanoTime() - submitted);
        });
        return rate;
    }

    private static void compress(int bytes) {
        if (bytes > 0) {
            Deflater deflater = new Deflater();
            deflater.setInput(TEXT, 0, bytes);
            deflater.finish();
            byte[] out = new byte[4096];
            while (!deflater.finished()) {
                deflater.deflate(out);
            }
            deflater.end();
        }
    }

    private static byte[] text() {
        StringBuilder text = new StringBuilder();
        new Random(2).ints(64_000, 'a', 'z').forEach(text::appendCodePoint);
        return text.toString().getBytes(UTF_8);
    }
}
