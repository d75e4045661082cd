package io.millrace.diagnosis;

import static io.millrace.Finding.Kind.ALL_THREADS_BLOCKED;
import static io.millrace.Finding.Kind.BUSY_WITHOUT_RESULT;
import static io.millrace.Finding.Kind.CANNOT_START_THREADS;
import static io.millrace.Finding.Kind.DEADLOCK;
import static io.millrace.Finding.Kind.GROWING_BACKLOG;
import static io.millrace.Finding.Kind.HOT_KEY;
import static io.millrace.Finding.Kind.LATE_TIMERS;
import static io.millrace.Finding.Kind.LEAKED_POOLS;
import static io.millrace.Finding.Kind.LOCK_CONTENTION;
import static io.millrace.Finding.Kind.NO_PROGRESS;
import static io.millrace.Finding.Kind.PAUSED_WITH_WORK;
import static io.millrace.Finding.Kind.PERIODIC_TASK_DIED;
import static io.millrace.Finding.Kind.REFUSALS;
import static io.millrace.Finding.Kind.RESOURCE_CONTENTION;
import static io.millrace.Finding.Kind.SHUTDOWN_STUCK;
import static io.millrace.Finding.Kind.SLOW_DOWNSTREAM;
import static io.millrace.Finding.Kind.SLOW_TASK;
import static io.millrace.Finding.Kind.STANDING_BACKLOG;
import static io.millrace.Finding.Kind.STARVED_PRIORITY;
import static io.millrace.Finding.Kind.STUCK_TASK;
import static io.millrace.Finding.Kind.SUBMITTERS_BLOCKED;
import static io.millrace.Finding.Kind.TASKS_EXPIRING;
import static io.millrace.Finding.Kind.TASKS_FAILING;
import static io.millrace.Finding.Kind.TASKS_TIMING_OUT;
import static io.millrace.Finding.Kind.THREAD_CHURN;
import static io.millrace.Finding.Kind.WAITING_ON_OWN_KEY;
import static io.millrace.Finding.Kind.WORK_AFTER_SHUTDOWN;
import static io.millrace.diagnosis.Program.sick;
import static io.millrace.diagnosis.Service.call;
import static io.millrace.diagnosis.Service.submit;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.Overflow;
import io.millrace.Priority;
import io.millrace.Sizing;
import io.millrace.Submitter;
import io.millrace.TaskPool;
import io.millrace.testing.Pools;
import io.millrace.testing.Waits;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;

/**
 * Programs that each have one thing wrong, by a margin that a busy machine does not take away. No call is so short that
 * the machine could make it four times as long, which would be a slow downstream.
 */
final class SickPrograms {
    private static final String RAISE_MAXIMUM = "raise the maximum";
    private static final String NO_MORE_THREADS = "ore threads will not help";
    private static final String ADD_CORES = "add cores";

    private SickPrograms() {}

    static List<Program> all() {
        return Stream.of(outcomes(), overload(), lines(), stalls(), singleTasks(), timers(), life())
                .flatMap(List::stream)
                .toList();
    }

    private static List<Program> outcomes() {
        return List.of(
                sick("every task throws", TASKS_FAILING, s -> {
                            TaskPool pool = s.pool();
                            s.every(50, () -> pool.execute(SickPrograms::connect));
                        })
                        .showing("IllegalStateException: connection refused", "SickPrograms.connect")
                        .advising(NO_MORE_THREADS),
                sick("one kind of task in three throws", TASKS_FAILING, s -> {
                            TaskPool pool = s.pool();
                            s.every(100, () -> {
                                submit(pool, 2, () -> {});
                                submit(pool.withName("invoice"), 1, SickPrograms::connect);
                            });
                        })
                        .showing("'invoice'"),
                sick("a database refuses a fifth connection", TASKS_FAILING, s -> {
                            Semaphore connections = new Semaphore(4);
                            s.feed(s.pool(), 20, () -> {
                                if (!connections.tryAcquire()) {
                                    throw new IOException("too many connections");
                                }
                                Thread.sleep(800);
                                connections.release();
                            });
                        })
                        .showing("too many connections")
                        .advising("send it less at once"),
                sick(
                                "every task passes its run timeout",
                                TASKS_TIMING_OUT,
                                s -> s.feed(
                                        s.pool().withName("quote").withRunTimeout(Duration.ofMillis(300)),
                                        50,
                                        call(60_000)))
                        .showing("'quote'")
                        .advising("raise the timeout")
                        .avoiding(RAISE_MAXIMUM),
                sick("every future passes orTimeout", TASKS_TIMING_OUT, s -> {
                    TaskPool pool = s.pool(b -> b.sizing(Sizing.eager()));
                    s.every(
                            200,
                            () -> pool.submit(() -> LockSupport.parkNanos(3_000_000_000L))
                                    .orTimeout(1_500, MILLISECONDS));
                }),
                sick(
                                "nine tasks in ten expire in the queue",
                                TASKS_EXPIRING,
                                s -> s.feed(
                                        s.pool(b -> b.threads(1)).withQueueTimeout(Duration.ofMillis(300)),
                                        20,
                                        call(400)))
                        .advising(RAISE_MAXIMUM)
                        .avoiding(ADD_CORES),
                sick("a downstream slows, and the pool grows", SLOW_DOWNSTREAM, s -> callSlowingPartner(s, s.pool()))
                        .showing("up from", "askPartner")
                        .advising("has slowed")
                        .avoiding(RAISE_MAXIMUM),
                sick(
                                "a downstream slows, and a small pool falls behind",
                                SLOW_DOWNSTREAM,
                                s -> callSlowingPartner(s, s.pool(b -> b.threads(6))))
                        .with(GROWING_BACKLOG)
                        .avoiding(RAISE_MAXIMUM));
    }

    private static void connect() {
        throw new IllegalStateException("connection refused");
    }

    /** The client makes up for a stall of the machine, so that the load is the same before and after. */
    private static void callSlowingPartner(Service service, TaskPool pool) {
        long began = System.nanoTime();
        AtomicInteger sent = new AtomicInteger();
        AtomicInteger asked = new AtomicInteger();
        service.every(10, () -> {
            int due = (int) ((System.nanoTime() - began) / MILLISECONDS.toNanos(40));
            submit(pool, due - sent.getAndSet(due), () -> askPartner(asked.incrementAndGet()));
        });
    }

    private static void askPartner(int call) throws InterruptedException {
        Thread.sleep(call > 225 ? 1_500 : 40);
    }

    private static List<Program> overload() {
        return List.of(
                sick(
                                "too few threads for blocking calls",
                                GROWING_BACKLOG,
                                s -> s.feed(s.pool(b -> b.threads(2)), 20, call(400)))
                        .advising(RAISE_MAXIMUM)
                        .avoiding(ADD_CORES),
                sick(
                                "too few threads for socket reads",
                                GROWING_BACKLOG,
                                s -> s.feed(s.pool(b -> b.threads(0, 3).sizing(Sizing.eager())), 20, s.socketRead(600)))
                        .showing("native code")
                        .advising(RAISE_MAXIMUM, "blocked at Service")
                        .avoiding(ADD_CORES),
                sick("more computing than cores", GROWING_BACKLOG, s -> {
                            TaskPool pool = s.pool(b -> b.threads(Pools.CORES));
                            s.every(40, () -> submit(pool, Pools.CORES, s.compute(400)));
                        })
                        .advising(ADD_CORES)
                        .avoiding(RAISE_MAXIMUM),
                sick(
                                "a sizing that waits for an unbounded queue to fill",
                                GROWING_BACKLOG,
                                s -> s.feed(
                                        s.pool(b -> b.threads(0, 50)
                                                .sizing(Sizing.whenQueueFull(2))
                                                .unboundedQueue()),
                                        20,
                                        call(400)))
                        .advising("Sizing.adaptive()")
                        .avoiding(RAISE_MAXIMUM),
                sick(
                                "an overloaded pool that properties configure",
                                GROWING_BACKLOG,
                                s -> s.feed(s.pool(b -> b.threads(2).propertyPrefix("app.mail")), 20, call(400)))
                        .advising("raise app.mail.max-threads", "app.mail.shedding-target"),
                sick("a long queue stands behind a full pool", STANDING_BACKLOG, s -> standingQueue(s, 1))
                        .showing("More keep arriving")
                        .advising(RAISE_MAXIMUM),
                sick("a long queue drains too slowly", STANDING_BACKLOG, s -> standingQueue(s, 2))
                        .showing("to drain")
                        .advising(RAISE_MAXIMUM),
                sick("request threads wait for room", SUBMITTERS_BLOCKED, s -> {
                            TaskPool pool = s.pool(b -> b.threads(2).queueCapacity(50));
                            for (int client = 0; client < 10; client++) {
                                s.feed(pool, 1, call(100));
                            }
                        })
                        .advising(RAISE_MAXIMUM, "whenFull"),
                sick(
                                "a full queue refuses all the time",
                                REFUSALS,
                                s -> s.feed(
                                        s.pool(b ->
                                                b.threads(2).queueCapacity(5).whenFull(Overflow.reject())),
                                        20,
                                        call(400)))
                        .advising(RAISE_MAXIMUM)
                        .avoiding("queueCapacity"),
                sick("bursts overflow a short queue", REFUSALS, s -> {
                            TaskPool pool =
                                    s.pool(b -> b.threads(2).queueCapacity(4).whenFull(Overflow.reject()));
                            s.every(3_000, () -> submit(pool, 50, call(150)));
                        })
                        .advising("Raise queueCapacity")
                        .avoiding(RAISE_MAXIMUM),
                sick("urgent work starves the rest", STARVED_PRIORITY, s -> {
                            TaskPool pool = s.pool(b -> b.threads(1).aging(Duration.ofHours(1)));
                            Submitter urgent = pool.withPriority(Priority.HIGH);
                            submit(urgent, 2, new Service.Work() {
                                @Override
                                public void run() throws InterruptedException {
                                    Thread.sleep(150);
                                    submit(urgent, 1, this);
                                }
                            });
                            submit(pool.withPriority(Priority.LOW), 5, call(20));
                        })
                        .showing("LOW")
                        .advising("aging"),
                sick("one key has all the load", HOT_KEY, s -> s.feed(s.pool().withKey("customer 7"), 20, call(400)))
                        .with(GROWING_BACKLOG)
                        .showing("'customer 7'")
                        .advising(NO_MORE_THREADS));
    }

    /** A client sends a new request for every so many that end, so the queue follows the pool's pace on any machine. */
    private static void standingQueue(Service service, int endsToARequest) {
        TaskPool pool = service.pool(b -> b.threads(4));
        Semaphore ended = new Semaphore(0);
        Service.Work request = () -> {
            Thread.sleep(100);
            ended.release();
        };
        pool.pause();
        submit(pool, 3_000, request);
        pool.resume();
        service.every(0, () -> {
            ended.acquire(endsToARequest);
            submit(pool, 1, request);
        });
    }

    private static List<Program> lines() {
        return List.of(
                sick(
                                "a line at a semaphore",
                                RESOURCE_CONTENTION,
                                s -> s.feed(s.pool(), 20, Connections.withPermit(new Semaphore(2, true), 300)))
                        .with(GROWING_BACKLOG)
                        .showing("Semaphore@", "withPermit")
                        .advising(NO_MORE_THREADS, "g.limit(")
                        .avoiding(RAISE_MAXIMUM, "minimum"),
                sick(
                                "a line at a connection pool with one queue",
                                RESOURCE_CONTENTION,
                                s -> s.feed(s.pool(), 20, new Connections.SharedQueue(3, 60_000).query(400)))
                        .showing("Connections$SharedQueue", "SharedQueue.borrow")
                        .advising("g.limit("),
                sick(
                                "a line at a connection pool with a latch for each borrower",
                                RESOURCE_CONTENTION,
                                s -> s.feed(s.pool(b -> b.threads(12)), 20, new Connections.LatchEach(3).query(400)))
                        .showing("Connections$LatchEach")
                        .advising("g.limit(", "about 3"),
                sick(
                                "a line at a connection pool that waits on a monitor",
                                RESOURCE_CONTENTION,
                                s -> s.feed(s.pool(b -> b.threads(12)), 20, new Connections.OnMonitor(3).query(400)))
                        .showing("Connections$OnMonitor"),
                sick("a line of threads at a connection pool, and no queue", RESOURCE_CONTENTION, s -> {
                            TaskPool pool = s.pool(b -> b.sizing(Sizing.eager()));
                            Service.Work query = Connections.withPermit(new Semaphore(2, true), 100);
                            submit(pool, 16, () -> repeat(pool, query));
                        })
                        .advising("g.limit("),
                sick(
                                "borrowers time out in line",
                                RESOURCE_CONTENTION,
                                s -> s.feed(
                                        s.pool(b -> b.sizing(Sizing.eager())),
                                        40,
                                        new Connections.SharedQueue(2, 1_000).query(700)))
                        .with(TASKS_FAILING)
                        .showing("Connection is not available"),
                sick("a lock is held across a call", LOCK_CONTENTION, s -> {
                            Lock lock = new ReentrantLock(true);
                            s.feed(s.pool(b -> b.threads(6)), 20, () -> holding(lock, call(150)));
                        })
                        .with(GROWING_BACKLOG)
                        .showing("ReentrantLock")
                        .advising(NO_MORE_THREADS)
                        .avoiding(RAISE_MAXIMUM),
                sick("a task hangs while it holds a lock", LOCK_CONTENTION, s -> {
                            TaskPool pool = s.pool(b -> b.threads(8));
                            Lock lock = new ReentrantLock();
                            submit(pool.withName("refresh"), 1, () -> holding(lock, Service::hang));
                            Waits.until("the lock is taken", ((ReentrantLock) lock)::isLocked);
                            submit(pool.withName("lookup"), 4, () -> holding(lock, () -> {}));
                        })
                        .with(STUCK_TASK)
                        .showing("'refresh'", "Service.hang"));
    }

    private static void repeat(Submitter pool, Service.Work work) throws Exception {
        work.run();
        submit(pool, 1, () -> repeat(pool, work));
    }

    private static void holding(Lock lock, Service.Work work) throws Exception {
        lock.lockInterruptibly();
        try {
            work.run();
        } finally {
            lock.unlock();
        }
    }

    private static List<Program> stalls() {
        return List.of(
                sick(
                                "every worker hangs on a socket",
                                ALL_THREADS_BLOCKED,
                                s -> s.feed(s.pool(b -> b.threads(3)), 20, s.socketRead(0)))
                        .with(STUCK_TASK, GROWING_BACKLOG)
                        .showing("native code")
                        .advising("time limit")
                        .avoiding(ADD_CORES),
                sick("connections are never given back", ALL_THREADS_BLOCKED, s -> {
                            Connections.LatchEach connections = new Connections.LatchEach(2);
                            s.feed(s.pool(b -> b.threads(4)), 20, connections::getConnection);
                        })
                        .with(RESOURCE_CONTENTION)
                        .advising("does not give back")
                        .avoiding(RAISE_MAXIMUM),
                sick("parents wait for children that have no thread", ALL_THREADS_BLOCKED, s -> {
                            TaskPool pool = s.pool(b -> b.threads(2));
                            CountDownLatch bothRun = new CountDownLatch(2);
                            submit(pool, 2, () -> {
                                bothRun.countDown();
                                bothRun.await();
                                CountDownLatch child = new CountDownLatch(1);
                                pool.execute(child::countDown);
                                child.await();
                            });
                        })
                        .advising("thenCompose"),
                sick(
                                "a sizing adds no thread for hung workers",
                                NO_PROGRESS,
                                s -> submit(
                                        s.pool(b -> b.threads(0, 20).sizing(Sizing.whenQueueFull(2))),
                                        5,
                                        Service::hang))
                        .advising("Sizing.adaptive()"),
                sick(
                                "no thread can be started",
                                CANNOT_START_THREADS,
                                s -> s.feed(s.pool(b -> b.threadFactory(body -> null)), 200, () -> {}))
                        .advising("thread factory"),
                sick("two locks are taken in two orders", DEADLOCK, s -> {
                            TaskPool pool = s.pool(b -> b.threads(4));
                            Lock accounts = new ReentrantLock();
                            Lock ledger = new ReentrantLock();
                            CountDownLatch bothHeld = new CountDownLatch(2);
                            for (List<Lock> order : List.of(List.of(accounts, ledger), List.of(ledger, accounts))) {
                                submit(
                                        pool,
                                        1,
                                        () -> holding(order.get(0), () -> {
                                            bothHeld.countDown();
                                            bothHeld.await();
                                            holding(order.get(1), () -> {});
                                        }));
                            }
                            bothHeld.await();
                            s.feed(pool, 50, () -> holding(ledger, () -> {}));
                        })
                        .with(ALL_THREADS_BLOCKED)
                        .advising("one order"),
                sick(
                                "the only worker spins",
                                BUSY_WITHOUT_RESULT,
                                s -> submit(s.pool(b -> b.threads(1)), 2, s.compute(600_000)))
                        .with(SLOW_TASK)
                        .advising("loop"));
    }

    private static List<Program> singleTasks() {
        return List.of(
                sick("one call hangs in a busy pool", STUCK_TASK, s -> {
                            TaskPool pool = s.pool();
                            submit(pool.withName("export"), 1, s.socketRead(0));
                            s.serve(pool, 50, call(150));
                        })
                        .showing("'export'")
                        .advising("time limit of its own"),
                sick("jobs run for just over the threshold", STUCK_TASK, s -> {
                    TaskPool pool = s.pool(b -> b.slowTaskThreshold(Duration.ofSeconds(1)));
                    submit(pool.withName("sync"), 1, () -> repeat(pool.withName("sync"), call(2_500)));
                }),
                sick(
                                "a hung task holds its key",
                                STUCK_TASK,
                                s -> s.feed(s.pool().withKey("order 9"), 20, Service::hang))
                        .with(HOT_KEY)
                        .showing("Its key holds back")
                        .avoiding(RAISE_MAXIMUM),
                sick("a task waits for a later one of its key", WAITING_ON_OWN_KEY, s -> {
                            Submitter account = s.pool().withKey("account 3");
                            submit(account, 1, () -> {
                                CountDownLatch posted = new CountDownLatch(1);
                                account.execute(posted::countDown);
                                posted.await();
                            });
                        })
                        .showing("'account 3'")
                        .advising("without the key"),
                sick("a task waits for its own key with a time limit", WAITING_ON_OWN_KEY, s -> {
                    Submitter account = s.pool().withKey("account 4");
                    submit(account, 1, () -> account.submit(() -> {}).get(10, TimeUnit.MINUTES));
                }));
    }

    private static List<Program> timers() {
        return List.of(
                sick(
                                "a failure ends a schedule",
                                PERIODIC_TASK_DIED,
                                s -> s.pool()
                                        .withName("heartbeat")
                                        .scheduleAtFixedRate(
                                                SickPrograms::connect, Duration.ZERO, Duration.ofSeconds(1)))
                        .showing("'heartbeat'", "connection refused")
                        .advising("CONTINUE_AFTER_FAILURE"),
                sick("a long job keeps a heartbeat waiting", LATE_TIMERS, s -> {
                            TaskPool pool = s.pool(b -> b.threads(1));
                            pool.scheduleWithFixedDelay(
                                    () -> LockSupport.parkNanos(4_000_000_000L), 0, 1, MILLISECONDS);
                            pool.scheduleWithFixedDelay(() -> {}, 0, 100, MILLISECONDS);
                        })
                        .advising(RAISE_MAXIMUM),
                sick(
                                "a fixed-rate task takes longer than its period",
                                LATE_TIMERS,
                                s -> s.pool()
                                        .withName("poll")
                                        .scheduleAtFixedRate(
                                                () -> LockSupport.parkNanos(500_000_000),
                                                Duration.ZERO,
                                                Duration.ofMillis(100)))
                        .showing("'poll'", "behind its schedule")
                        .advising(NO_MORE_THREADS, "scheduleWithFixedDelay"));
    }

    private static List<Program> life() {
        return List.of(
                sick("a pause is forgotten", PAUSED_WITH_WORK, s -> {
                            TaskPool pool = s.pool(b -> b.queueCapacity(10).whenFull(Overflow.reject()));
                            pool.pause();
                            s.feed(pool, 50, () -> {});
                        })
                        .with(REFUSALS)
                        .advising("resume()"),
                sick("a closed pool is still used", WORK_AFTER_SHUTDOWN, s -> {
                            TaskPool pool = s.pool();
                            pool.close();
                            s.feed(pool, 200, () -> {});
                        })
                        .advising("unowned()"),
                sick("a shutdown waits for a task that never ends", SHUTDOWN_STUCK, s -> {
                            TaskPool pool = s.pool();
                            submit(pool.withName("consumer"), 1, Service::hang);
                            pool.shutdown();
                        })
                        .showing("'consumer'")
                        .advising("shutdownWithin"),
                sick("a pool is built for each request", LEAKED_POOLS, s -> {
                            for (int request = 0; request < 24; request++) {
                                s.pool();
                            }
                        })
                        .showing("24 pools", "Service.pool")
                        .advising("one pool"),
                sick(
                                "workers end between any two tasks",
                                THREAD_CHURN,
                                s -> s.feed(s.pool(b -> b.keepAlive(Duration.ZERO)), 200, () -> {}))
                        .advising("keepAlive"));
    }
}
