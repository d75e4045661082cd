package io.millrace.cli.inspect;

import com.zaxxer.hikari.HikariDataSource;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.sql.Connection;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.tomcat.util.threads.TaskQueue;
import org.apache.tomcat.util.threads.TaskThreadFactory;
import org.apache.tomcat.util.threads.ThreadPoolExecutor;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/** A program that uses no Millrace, with pools that are sick and pools that only look it. It ends with its input. */
@SuppressWarnings("FutureReturnValueIgnored")
final class PlainPools {
    private static final int BACKLOG = 20_000;
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    /** For each busy pool, opens when all its threads have taken a task. */
    private static final List<CountDownLatch> STARTED = new CopyOnWriteArrayList<>();

    private PlainPools() {}

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            startSick();
            startHealthy();
            for (CountDownLatch started : STARTED) {
                started.await();
            }
        }
        System.out.println("ready");
        System.in.read();
        System.exit(0);
    }

    private static void startSick() throws Exception {
        feed(fixed("saturated", 4), 4, BACKLOG, PlainPools::slowCall);
        feed(forkJoin("blockedForks", 2), 2, BACKLOG, PlainPools::slowCall);
        feed(tomcat("tomcatFull", 4), 4, BACKLOG, PlainPools::slowCall);
        QueuedThreadPool jetty = new QueuedThreadPool(4, 4);
        jetty.setName("jettyFull");
        jetty.setReservedThreads(0);
        jetty.start();
        feed(jetty, 4, BACKLOG, PlainPools::slowCall);

        Object monitor = new Object();
        feed(fixed("monitor", 6), 6, BACKLOG, () -> {
            synchronized (monitor) {
                return slowCall();
            }
        });
        Semaphore permits = new Semaphore(2);
        feed(fixed("permits", 10), 10, BACKLOG, () -> {
            permits.acquire();
            slowCall();
            permits.release();
            return true;
        });
        HikariDataSource database = new HikariDataSource();
        database.setJdbcUrl("jdbc:h2:mem:");
        database.setMaximumPoolSize(2);
        database.setConnectionTimeout(0);
        database.getConnection().close();
        feed(tomcat("database", 10), 10, BACKLOG, () -> {
            try (Connection connection = database.getConnection()) {
                return slowCall() && connection.isReadOnly();
            }
        });

        ServerSocket silent = new ServerSocket(0, 10, LOOPBACK);
        BlockingQueue<Socket> sockets = new LinkedBlockingQueue<>();
        for (int i = 0; i < 3; i++) {
            sockets.add(new Socket(LOOPBACK, silent.getLocalPort()));
        }
        feed(fixed("sockets", 3), 3, 3, () -> sockets.remove().getInputStream().read() + silent.getLocalPort());
        ExecutorService nested = fixed("nested", 2);
        feed(nested, 2, 4, () -> nested.submit(() -> 1).get());

        ReentrantLock[] locks = {new ReentrantLock(), new ReentrantLock()};
        AtomicInteger turn = new AtomicInteger();
        CyclicBarrier both = new CyclicBarrier(2);
        feed(fixed("deadlock", 2), 2, 2, () -> {
            int mine = turn.getAndIncrement();
            locks[mine].lockInterruptibly();
            both.await();
            locks[1 - mine].lockInterruptibly();
            return true;
        });
    }

    private static void startHealthy() throws Exception {
        fixed("idle", 2).submit(() -> 1).get();
        forkJoin("idleForks", 2).submit(() -> 1).get();
        tomcat("tomcatIdle", 2).submit(() -> 1).get();
        QueuedThreadPool threads = new QueuedThreadPool(20, 4);
        threads.setName("jettyIdle");
        Server server = new Server(threads);
        ServerConnector connector = new ServerConnector(server, 1, 2);
        connector.setHost(LOOPBACK.getHostAddress());
        server.addConnector(connector);
        server.start();

        feed(fixed("longJobs", 1), 1, BACKLOG, PlainPools::slowCall);
        BlockingQueue<String> inbox = new LinkedBlockingQueue<>();
        feed(fixed("consumers", 3), 3, 3, inbox::take);
        ServerSocket listener = new ServerSocket();
        listener.bind(new InetSocketAddress(LOOPBACK, 0));
        feed(fixed("listeners", 2), 2, 2, listener::accept);
        feed(fixed("signal", 1), 1, 1, () -> new CountDownLatch(1).await(1, TimeUnit.DAYS));
        ExecutorService roomy = fixed("roomy", 6);
        feed(roomy, 3, 3, () -> new CountDownLatch(1).await(1, TimeUnit.DAYS));
        roomy.submit(() -> 1).get();
        Executors.newScheduledThreadPool(2, named("timers"))
                .scheduleAtFixedRate(() -> {}, 0, 50, TimeUnit.MILLISECONDS);
    }

    private static boolean slowCall() throws InterruptedException {
        Thread.sleep(100);
        return true;
    }

    private static void feed(Executor pool, int threads, int tasks, Callable<?> task) {
        CountDownLatch started = new CountDownLatch(threads);
        CountDownLatch allQueued = new CountDownLatch(1);
        STARTED.add(started);
        for (int i = 0; i < tasks; i++) {
            pool.execute(new FutureTask<>(() -> {
                allQueued.await();
                started.countDown();
                return task.call();
            }));
        }
        allQueued.countDown();
    }

    private static ExecutorService fixed(String name, int threads) {
        return Executors.newFixedThreadPool(threads, named(name));
    }

    private static ThreadFactory named(String name) {
        AtomicInteger count = new AtomicInteger();
        return task -> new Thread(task, name + "-" + count.incrementAndGet());
    }

    private static ExecutorService tomcat(String name, int threads) {
        return new ThreadPoolExecutor(
                threads, threads, 1, TimeUnit.HOURS, new TaskQueue(), new TaskThreadFactory(name + "-", true, 5));
    }

    private static ForkJoinPool forkJoin(String name, int threads) {
        AtomicInteger count = new AtomicInteger();
        return new ForkJoinPool(
                threads,
                pool -> {
                    ForkJoinWorkerThread thread = ForkJoinPool.defaultForkJoinWorkerThreadFactory.newThread(pool);
                    thread.setName(name + "-" + count.incrementAndGet());
                    return thread;
                },
                null,
                true,
                0,
                256,
                1,
                null,
                1,
                TimeUnit.HOURS);
    }
}
