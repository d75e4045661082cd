package io.millrace.diagnosis;

import static io.millrace.Finding.Kind.ALL_THREADS_BLOCKED;
import static io.millrace.Finding.Kind.GROUP_AT_LIMIT;
import static io.millrace.Finding.Kind.GROUP_STARVED;
import static io.millrace.Finding.Kind.GROWING_BACKLOG;
import static io.millrace.Finding.Kind.HOT_KEY;
import static io.millrace.Finding.Kind.PAUSED_WITH_WORK;
import static io.millrace.Finding.Kind.REFUSALS;
import static io.millrace.Finding.Kind.RESOURCE_CONTENTION;
import static io.millrace.Finding.Kind.SLOW_TASK;
import static io.millrace.Finding.Kind.STUCK_TASK;
import static io.millrace.Finding.Kind.TASKS_FAILING;
import static io.millrace.Finding.Kind.TENANT_FLOODING;
import static io.millrace.Finding.Kind.WORK_AFTER_SHUTDOWN;
import static io.millrace.diagnosis.Program.healthy;
import static io.millrace.diagnosis.Program.sick;
import static io.millrace.diagnosis.Service.call;
import static io.millrace.diagnosis.Service.submit;

import io.millrace.GroupBuilder;
import io.millrace.Overflow;
import io.millrace.PoolBuilder;
import io.millrace.TaskGroup;
import io.millrace.TaskPool;
import io.millrace.testing.Waits;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** The programs of the corpus that use groups, tenants or virtual threads. */
final class GroupPrograms {
    private static final String RAISE_MAXIMUM = "raise the maximum";

    private GroupPrograms() {}

    static List<Program> all() {
        return Stream.of(limits(), neighbours(), tenants(), bulkheads(), virtual())
                .flatMap(List::stream)
                .toList();
    }

    private static void query() throws InterruptedException {
        Thread.sleep(400);
    }

    private static List<Program> limits() {
        return List.of(
                sick("a group's limit is too low", GROUP_AT_LIMIT, s -> {
                            TaskPool pool = s.pool();
                            s.feed(pool.group("db", g -> g.limit(2)), 20, GroupPrograms::query);
                            s.serve(pool, 100, call(150));
                        })
                        .with(GROWING_BACKLOG)
                        .showing("Group 'db' is at its limit of 2", "blocked at GroupPrograms.query")
                        .advising("raise the limit of group 'db'")
                        .avoiding(RAISE_MAXIMUM),
                sick("a group that properties configure refuses tasks", GROUP_AT_LIMIT, s -> {
                            TaskPool pool = s.pool(b -> b.propertyPrefix("app"));
                            s.feed(
                                    pool.group(
                                            "db",
                                            g -> g.limit(2).queueCapacity(5).whenFull(Overflow.reject())),
                                    20,
                                    call(400));
                        })
                        .with(REFUSALS)
                        .advising("raise app.groups.db.limit"),
                sick(
                                "mail comes faster than its rate",
                                GROUP_AT_LIMIT,
                                s -> s.feed(
                                        s.pool().group("mail", g -> g.rate(2, Duration.ofSeconds(1))), 20, () -> {}))
                        .showing("rate of 2 starts in 1.0 s")
                        .advising("raise the rate of group 'mail'"),
                sick("stages that never complete hold a group's permits", GROUP_AT_LIMIT, s -> {
                            TaskGroup partner = s.pool().group("partner", g -> g.limit(2));
                            for (int i = 0; i < 5; i++) {
                                partner.submitAsync(CompletableFuture::new);
                            }
                        })
                        .showing("submitAsync", "None has ended")
                        .advising("withRunTimeout"),
                sick(
                                "every task of a bulkhead hangs",
                                STUCK_TASK,
                                s -> s.feed(s.pool().group("partner", g -> g.limit(3)), 20, Service::hang))
                        .with(GROUP_AT_LIMIT)
                        .showing("In group 'partner'", "Service.hang")
                        .advising("time limit"),
                sick(
                                "a group's task computes without end",
                                SLOW_TASK,
                                s -> submit(s.pool().group("reports", g -> g.limit(2)), 1, s.compute(600_000)))
                        .showing("In group 'reports'", "is computing"),
                sick(
                                "a group's limit is above its connections",
                                RESOURCE_CONTENTION,
                                s -> s.feed(
                                        s.pool().group("db", g -> g.limit(12)),
                                        20,
                                        new Connections.LatchEach(3).query(400)))
                        .with(GROUP_AT_LIMIT)
                        .advising("set the limit of group 'db' to", "about 3")
                        .avoiding("raise"),
                sick(
                                "a line at a connection pool, in a pool that properties configure",
                                RESOURCE_CONTENTION,
                                s -> s.feed(
                                        s.pool(b -> b.threads(12).propertyPrefix("app")),
                                        20,
                                        new Connections.LatchEach(3).query(400)))
                        .advising("app.groups.<name>.limit"),
                sick(
                                "one key has all of a group's load",
                                HOT_KEY,
                                s -> s.feed(
                                        s.pool()
                                                .group("orders", g -> g.limit(8))
                                                .withKey(7),
                                        20,
                                        call(400)))
                        .showing("In group 'orders'"),
                sick("a group's pause is forgotten", PAUSED_WITH_WORK, s -> {
                            TaskGroup mail = s.pool().group("mail", g -> {});
                            mail.pause();
                            s.feed(mail, 20, () -> {});
                        })
                        .showing("Group 'mail' is paused")
                        .advising("resume()"),
                sick("a closed pool's group is still used", WORK_AFTER_SHUTDOWN, s -> {
                    TaskPool pool = s.pool();
                    TaskGroup mail = pool.group("mail", g -> {});
                    pool.close();
                    s.feed(mail, 200, () -> {});
                }));
    }

    private static List<Program> neighbours() {
        return List.of(
                sick("a small group's tasks all throw in a busy pool", TASKS_FAILING, s -> {
                            TaskPool pool = s.pool();
                            TaskGroup mail = pool.group("mail", g -> g.limit(2));
                            s.every(500, () -> {
                                submit(pool, 40, () -> {});
                                mail.execute(() -> {
                                    throw new IllegalStateException("no relay");
                                });
                            });
                        })
                        .showing("In group 'mail'", "no relay"),
                sick("a heavy group leaves a light one no threads", GROUP_STARVED, s -> {
                            TaskPool pool = s.pool(b -> b.threads(4));
                            submit(pool.group("batch", g -> g.weight(100)), 5_000, call(100));
                            s.feed(pool.group("search", g -> {}), 20, call(200));
                        })
                        .showing("Group 'search' has", "Group 'batch' has most")
                        .advising("set the limit of group 'batch'", "raise the weight of group 'search'"),
                sick("a group with no limit hangs on every thread", ALL_THREADS_BLOCKED, s -> {
                            TaskPool pool = s.pool(b -> b.threads(3));
                            submit(pool.group("partner", g -> {}), 3, Service::hang);
                            Waits.until("all hang", () -> pool.stats().blockedThreads() == 3);
                            s.feed(pool, 20, () -> {});
                            s.feed(pool.group("db", g -> g.limit(2)), 20, () -> {});
                        })
                        .with(STUCK_TASK, GROUP_STARVED)
                        .advising("set the limit of group 'partner'"));
    }

    private static List<Program> tenants() {
        return List.of(
                sick("one tenant floods a group", TENANT_FLOODING, s -> {
                            TaskGroup api = s.pool().group("api", g -> g.limit(4));
                            s.feed(api.withTenant("acme"), 10, call(400));
                            s.feed(api.withTenant("zenith"), 500, call(400));
                        })
                        .with(GROUP_AT_LIMIT)
                        .showing("Tenant 'acme'", "'api'")
                        .advising("set the limitPerTenant of group 'api'"),
                sick("one tenant floods a pool", TENANT_FLOODING, s -> {
                            TaskPool pool = s.pool(b -> b.threads(4));
                            s.feed(pool.withTenant("acme"), 10, call(400));
                            s.feed(pool.withTenant("zenith"), 500, call(400));
                        })
                        .showing("Tenant 'acme'"),
                sick("every tenant is at its own limit", GROUP_AT_LIMIT, s -> {
                            TaskGroup api =
                                    s.pool().group("api", g -> g.limit(20).limitPerTenant(1));
                            AtomicInteger serial = new AtomicInteger();
                            s.every(10, () -> submit(api.withTenant(serial.incrementAndGet() % 3), 1, call(400)));
                        })
                        .showing("limit of 1 for each tenant")
                        .advising("raise the limitPerTenant"));
    }

    private static List<Program> bulkheads() {
        return List.of(
                healthy("a bulkhead that is always full keeps up", s -> {
                    TaskGroup db = s.pool().group("db", g -> g.limit(4));
                    for (int client = 0; client < 8; client++) {
                        s.every(
                                0,
                                () -> db.submit(() -> {
                                            Thread.sleep(100);
                                            return null;
                                        })
                                        .get());
                    }
                }),
                healthy("a batch in a group, beside requests", s -> {
                    TaskPool pool = s.pool();
                    submit(pool.group("import", g -> g.limit(2)), 5_000, call(100));
                    s.serve(pool, 50, call(150));
                }),
                healthy("two batches share the threads", s -> {
                    TaskPool pool = s.pool(b -> b.threads(4));
                    submit(pool.group("import", g -> g.weight(3)), 5_000, call(100));
                    submit(pool.group("export", g -> {}), 5_000, call(100));
                }),
                healthy(
                        "a batch at a rate of one a minute",
                        s -> submit(s.pool().group("mail", g -> g.rate(1, Duration.ofMinutes(1))), 100, () -> {})),
                healthy(
                        "a lone tenant's batch",
                        s -> submit(s.pool().group("api", g -> g.limit(4)).withTenant("acme"), 5_000, call(100))),
                healthy("the batches of several tenants", s -> {
                    TaskGroup api = s.pool().group("api", g -> g.limit(4));
                    for (int tenant = 0; tenant < 5; tenant++) {
                        submit(api.withTenant(tenant), 1_000, call(100));
                    }
                }),
                healthy("a paused group with nothing to do", s -> {
                    TaskPool pool = s.pool();
                    pool.group("mail", g -> {}).pause();
                    s.serve(pool, 100, call(150));
                }));
    }

    private static List<Program> virtual() {
        if (Runtime.version().feature() < 21) {
            return List.of();
        }
        return List.of(
                sick("one virtual task hangs among thousands", STUCK_TASK, s -> {
                            TaskPool pool = s.pool(PoolBuilder::virtualThreads);
                            submit(pool.asLongLived(), 1_000, Service::hang);
                            submit(pool.withName("export"), 1, s.socketRead(0));
                            s.every(1_000, () -> submit(pool, 200, call(2_000)));
                        })
                        .showing("'export'", "waits for I/O", "Service.lambda$socketRead"),
                sick("one virtual task hangs in a batch", STUCK_TASK, s -> {
                            TaskPool pool = s.pool();
                            TaskGroup calls = pool.group(
                                    "calls", g -> g.virtualThreads().limit(300).queueCapacity(50_000));
                            calls.pause();
                            submit(calls, 290, call(2_000));
                            submit(calls.withName("export"), 1, Service::hang);
                            submit(calls, 10_000, call(3_000));
                            calls.resume();
                        })
                        .showing("'export'", "Service.hang"),
                sick(
                                "a virtual group's tasks all hang",
                                STUCK_TASK,
                                s -> submit(
                                        s.pool().group("calls", GroupBuilder::virtualThreads), 1_000, Service::hang))
                        .showing("In group 'calls'", "At least 256 such tasks", "Service.hang"),
                sick(
                                "virtual threads stand in line at a semaphore",
                                RESOURCE_CONTENTION,
                                s -> s.feed(
                                        s.pool(PoolBuilder::virtualThreads),
                                        20,
                                        Connections.withPermit(new Semaphore(2, true), 300)))
                        .advising("g.limit("),
                sick(
                                "a pool of virtual threads hangs at its maximum",
                                ALL_THREADS_BLOCKED,
                                s -> s.feed(s.pool(b -> b.virtualThreads().threads(0, 5)), 20, Service::hang))
                        .with(STUCK_TASK)
                        .showing("maximum of 5"),
                healthy("a stream of calls on virtual threads", s -> {
                    TaskPool pool = s.pool(PoolBuilder::virtualThreads);
                    s.every(500, () -> submit(pool, 200, call(1_000)));
                }),
                healthy(
                        "a batch on a few virtual threads",
                        s -> submit(s.pool(b -> b.virtualThreads().threads(0, 4)), 5_000, call(100))),
                healthy(
                        "a batch in a virtual group",
                        s -> submit(
                                s.pool().group("calls", g -> g.virtualThreads().limit(4)), 5_000, call(100))));
    }
}
