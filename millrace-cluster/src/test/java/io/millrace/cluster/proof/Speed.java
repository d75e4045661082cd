package io.millrace.cluster.proof;

import io.millrace.TaskPool;
import io.millrace.cluster.Cluster;
import io.millrace.cluster.Handler;
import io.millrace.cluster.TaskType;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.QueueConfiguration;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.api.core.client.ActiveMQClient;
import org.apache.activemq.artemis.api.core.client.ClientMessage;
import org.apache.activemq.artemis.api.core.client.ClientProducer;
import org.apache.activemq.artemis.api.core.client.ClientSession;
import org.apache.activemq.artemis.api.core.client.ClientSessionFactory;
import org.apache.activemq.artemis.api.core.client.ServerLocator;

/**
 * Millrace beside Artemis's own listeners, in turns, on one broker that syncs its journal. This JVM has the broker and
 * both submitters, which reach it over TCP. Each of two more JVMs has a worker of each kind, with two threads.
 */
public final class Speed {
    /** The data is the milliseconds to sleep, on a node of full speed. */
    private static final TaskType<Integer, Integer> SHORT = TaskType.of("short", Integer.class, Integer.class);

    private static final TaskType<Integer, Integer> LONG = TaskType.of("long", Integer.class, Integer.class);
    private static final int THREADS = 2;
    private static final int SLOWDOWN = 10;
    private static final int UNDER_WAY = 1_000;
    private static final int WARM_UPS = 5;
    private static final int ROUNDS = 5;
    private static final Duration ROUND = Duration.ofMillis(1_200);
    private static final int SLOW_TASKS = 300;
    private static final int SLOW_MILLIS = 10;

    interface Contender {
        CompletableFuture<?> submit(int millis) throws Exception;
    }

    private Speed() {}

    /** The argument is a folder to work in. */
    public static void main(String[] arguments) throws Exception {
        try (TaskPool pool = TaskPool.builder("speed").build();
                Cluster broker = Cluster.builder("speed", pool)
                        .embedded(Path.of(arguments[0], "data"))
                        .listen(0)
                        .build();
                Cluster cluster =
                        Cluster.builder("speed", pool).connect(broker.url()).build();
                Listeners listeners = new Listeners(broker.url());
                Jvm fast = new Jvm(List.of(), Worker.class, broker.url(), 1);
                Jvm slow = new Jvm(List.of(), Worker.class, broker.url(), SLOWDOWN)) {
            fast.awaitReady();
            slow.awaitReady();
            Contender plain = millis -> cluster.submit(SHORT, millis);
            Contender keyed = millis ->
                    cluster.withKey(ThreadLocalRandom.current().nextInt(1_000)).submit(SHORT, millis);
            compareRates(listeners, plain, keyed);
            System.out.printf(
                    "Round trip: Artemis %.2f ms, Millrace %.2f ms%n", roundTrip(listeners), roundTrip(plain));
            compareSlowNode(listeners, plain, millis -> cluster.submit(LONG, millis));
        }
    }

    private static void compareRates(Contender... contenders) throws Exception {
        double[][] rates = new double[contenders.length][ROUNDS];
        for (int round = -WARM_UPS; round < ROUNDS; round++) {
            for (int i = 0; i < contenders.length; i++) {
                rates[i][Math.max(0, round)] = rate(contenders[i]);
            }
        }
        List<String> names = List.of("Artemis's listeners", "Millrace", "Millrace, 1,000 keys");
        for (int i = 0; i < contenders.length; i++) {
            double median = median(rates[i]);
            System.out.printf(
                    "Empty tasks, %-21s %,7.0f/s (%,.0f to %,.0f)  %.2fx%n",
                    names.get(i) + ":", median, rates[i][0], rates[i][ROUNDS - 1], median / median(rates[0]));
        }
    }

    private static void compareSlowNode(Contender listeners, Contender sameType, Contender ownType) throws Exception {
        double ideal = SLOW_TASKS * SLOW_MILLIS / 1e3 / (THREADS + (double) THREADS / SLOWDOWN);
        double[] steady = new double[3];
        double[] sudden = new double[3];
        for (int i = 0; i < steady.length; i++) {
            steady[i] = slowNode(ownType);
            rate(sameType);
            sudden[i] = slowNode(sameType);
        }
        BiConsumer<String, Double> print = (name, seconds) ->
                System.out.printf("Slow node, %-34s %.2f s  %.2fx the ideal%n", name + ":", seconds, seconds / ideal);
        print.accept("Artemis's listeners", slowNode(listeners));
        print.accept("Millrace", median(steady));
        print.accept("Millrace, just after empty tasks", median(sudden));
    }

    private static double rate(Contender contender) throws Exception {
        Semaphore room = new Semaphore(UNDER_WAY);
        long began = System.nanoTime();
        long tasks = 0;
        for (; System.nanoTime() - began < ROUND.toNanos(); tasks++) {
            acquire(room, 1);
            contender.submit(0).thenRun(room::release);
        }
        acquire(room, UNDER_WAY);
        return tasks * 1e9 / (System.nanoTime() - began);
    }

    private static void acquire(Semaphore room, int permits) throws InterruptedException {
        if (!room.tryAcquire(permits, 1, TimeUnit.MINUTES)) {
            throw new IllegalStateException("Tasks failed, or were lost");
        }
    }

    private static double roundTrip(Contender contender) throws Exception {
        double[] millis = new double[501];
        for (int i = 0; i < millis.length; i++) {
            long began = System.nanoTime();
            contender.submit(0).get();
            millis[i] = (System.nanoTime() - began) / 1e6;
        }
        return median(millis);
    }

    private static double slowNode(Contender contender) throws Exception {
        long began = System.nanoTime();
        CompletableFuture<?>[] futures = new CompletableFuture<?>[SLOW_TASKS];
        for (int i = 0; i < futures.length; i++) {
            futures[i] = contender.submit(SLOW_MILLIS);
        }
        CompletableFuture.allOf(futures).get();
        return (System.nanoTime() - began) / 1e9;
    }

    /** Sorts the values. */
    private static double median(double[] values) {
        Arrays.sort(values);
        return values[values.length / 2];
    }

    /** Artemis at its quickest: its default prefetch, sends that do not wait, and replies that are not stored. */
    private static final class Listeners implements Contender, AutoCloseable {
        private final Map<Long, CompletableFuture<Void>> open = new ConcurrentHashMap<>();
        private final ServerLocator locator;
        private final ClientSession session;
        private final ClientProducer producer;
        private long next;

        Listeners(String url) throws Exception {
            locator = connect(url).setConfirmationWindowSize(1 << 20);
            ClientSessionFactory factory = locator.createSessionFactory();
            session = factory.createSession();
            session.createQueue(QueueConfiguration.of("tasks").setRoutingType(RoutingType.ANYCAST));
            session.createQueue(QueueConfiguration.of("replies").setRoutingType(RoutingType.ANYCAST));
            producer = session.createProducer("tasks");
            ClientSession replies = factory.createSession(false, true, true, true);
            replies.createConsumer("replies")
                    .setMessageHandler(reply ->
                            open.remove(reply.getBodyBuffer().readLong()).complete(null));
            replies.start();
        }

        static ServerLocator connect(String url) throws Exception {
            return ActiveMQClient.createServerLocator(url).setBlockOnDurableSend(false);
        }

        @Override
        public CompletableFuture<?> submit(int millis) throws ActiveMQException {
            CompletableFuture<Void> future = new CompletableFuture<>();
            open.put(++next, future);
            ClientMessage task = session.createMessage(true);
            task.getBodyBuffer().writeLong(next);
            task.getBodyBuffer().writeInt(millis);
            producer.send(task);
            return future;
        }

        @Override
        public void close() {
            locator.close();
        }
    }

    /** The arguments are the broker's URL, and how many times slower this node is. */
    static final class Worker {
        private Worker() {}

        public static void main(String[] arguments) throws Exception {
            int slowdown = Integer.parseInt(arguments[1]);
            Handler<Integer, Integer> work = millis -> {
                if (millis > 0) {
                    Thread.sleep((long) millis * slowdown);
                }
                return millis;
            };
            try (TaskPool pool = TaskPool.builder("worker").threads(THREADS).build();
                    ServerLocator locator = Listeners.connect(arguments[0]);
                    Cluster cluster = Cluster.builder("speed", pool)
                            .connect(arguments[0])
                            .handle(SHORT, work)
                            .handle(LONG, work)
                            .build()) {
                ClientSessionFactory factory = locator.createSessionFactory();
                for (int i = 0; i < THREADS; i++) {
                    listen(factory.createSession(), work);
                }
                Jvm.serveUntilDismissed();
            }
        }

        private static void listen(ClientSession session, Handler<Integer, Integer> work) throws ActiveMQException {
            ClientProducer replies = session.createProducer("replies");
            session.createConsumer("tasks").setMessageHandler(task -> {
                try {
                    ClientMessage reply = session.createMessage(false);
                    reply.getBodyBuffer().writeLong(task.getBodyBuffer().readLong());
                    work.handle(task.getBodyBuffer().readInt());
                    replies.send(reply);
                    task.acknowledge();
                } catch (Exception e) {
                    throw new IllegalStateException(e);
                }
            });
            session.start();
        }
    }
}
