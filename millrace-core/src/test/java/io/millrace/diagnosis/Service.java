package io.millrace.diagnosis;

import io.millrace.PoolBuilder;
import io.millrace.Submitter;
import io.millrace.TaskPool;
import io.millrace.testing.Waits;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** What one program of the corpus runs in: a pool with the default times of diagnosis, and threads that feed it. */
final class Service implements AutoCloseable {
    private static final int CLIENTS = 9;

    private final List<TaskPool> pools = new CopyOnWriteArrayList<>();
    private final List<Thread> threads = new CopyOnWriteArrayList<>();
    private final List<AutoCloseable> resources = new CopyOnWriteArrayList<>();
    private final String name;
    private final long began = System.nanoTime();
    private volatile boolean closed;

    /** Code that may throw. */
    interface Work {
        void run() throws Exception;
    }

    Service(String name) {
        this.name = name;
    }

    /** The pool that is diagnosed: the first that the program built. */
    TaskPool diagnosed() {
        return pools.get(0);
    }

    TaskPool pool() {
        return pool(b -> {});
    }

    TaskPool pool(Consumer<PoolBuilder> settings) {
        return pool("", settings);
    }

    TaskPool pool(String suffix, Consumer<PoolBuilder> settings) {
        PoolBuilder builder = TaskPool.builder(name + suffix).logStalls(false).onFailure(expected -> {});
        settings.accept(builder);
        TaskPool pool = builder.build();
        pools.add(pool);
        return pool;
    }

    boolean hasRunFor(int seconds) {
        return System.nanoTime() - began > TimeUnit.SECONDS.toNanos(seconds);
    }

    /** Submits the work again and again, with a pause between, as a stream of requests does. */
    void feed(Submitter to, long gapMillis, Work work) {
        every(gapMillis, () -> submit(to, 1, work));
    }

    /** Like {@link #feed}, from so few clients that even a machine which stalls cannot make a backlog of them. */
    void serve(Submitter to, long gapMillis, Work work) {
        Semaphore clients = new Semaphore(CLIENTS);
        every(gapMillis, () -> {
            clients.acquire();
            submit(to, 1, () -> {
                try {
                    work.run();
                } finally {
                    clients.release();
                }
            });
        });
    }

    static void submit(Submitter to, int times, Work work) {
        for (int i = 0; i < times; i++) {
            to.submit(() -> {
                work.run();
                return null;
            });
        }
    }

    void every(long gapMillis, Work work) {
        thread(() -> {
            while (!closed) {
                try {
                    work.run();
                } catch (RejectedExecutionException refused) {
                    // The diagnosis is to tell of it.
                }
                Thread.sleep(gapMillis);
            }
        });
    }

    void thread(Work work) {
        Thread thread = new Thread(
                () -> {
                    try {
                        work.run();
                    } catch (Exception failure) {
                        if (!closed) {
                            throw new AssertionError(name, failure);
                        }
                    }
                },
                name + "-client-" + threads.size());
        threads.add(thread);
        thread.start();
    }

    static Work call(long millis) {
        return () -> Thread.sleep(millis);
    }

    static void hang() throws InterruptedException {
        new CountDownLatch(1).await();
    }

    /** Stays runnable, but leaves the CPU to the other programs. */
    @SuppressWarnings("ThreadPriorityCheck")
    Work compute(long millis) {
        return () -> {
            long start = System.nanoTime();
            while (!closed && System.nanoTime() - start < TimeUnit.MILLISECONDS.toNanos(millis)) {
                Thread.yield();
            }
        };
    }

    /** A read from a socket whose peer never answers, which gives up after so long; zero for never. */
    Work socketRead(int timeoutMillis) {
        return () -> {
            try (DatagramSocket socket = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
                resources.add(socket);
                socket.setSoTimeout(timeoutMillis);
                if (!closed) {
                    socket.receive(new DatagramPacket(new byte[1], 1));
                }
            } catch (SocketTimeoutException noAnswer) {
                // The call is over.
            }
        };
    }

    @Override
    public void close() throws Exception {
        closed = true;
        threads.forEach(Thread::interrupt);
        pools.forEach(TaskPool::shutdownNow);
        for (AutoCloseable resource : resources) {
            resource.close();
        }
        for (Thread thread : threads) {
            thread.join(Waits.PATIENCE.toMillis());
        }
        Waits.until(name + " ends", () -> pools.stream().allMatch(TaskPool::isTerminated));
    }
}
