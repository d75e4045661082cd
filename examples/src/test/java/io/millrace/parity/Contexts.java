package io.millrace.parity;

import java.util.List;
import java.util.concurrent.ExecutorService;

/** Programs that keep something on their thread, which no other task may see. */
final class Contexts {
    static final Program INHERITED = new Program("the user is in an inheritable thread-local", Contexts::inherited);

    static final List<Program> PROGRAMS = List.of(
            INHERITED,
            new Program("parents wait inside a transaction", Contexts::transactions),
            new Program("a task leaves its interrupt set", Contexts::interruptLeftSet));

    private Contexts() {}

    private static void inherited(Trial trial) throws Exception {
        ThreadLocal<String> user = new InheritableThreadLocal<>();
        ExecutorService pool = trial.fixed(1);
        trial.thread(() -> {
                    user.set("alice");
                    pool.submit(() -> {}).get();
                })
                .join();
        trial.expect(pool.submit(user::get).get() == null, Harm.LEAKED_CONTEXT);
    }

    private static void transactions(Trial trial) throws InterruptedException {
        ThreadLocal<Integer> transaction = new ThreadLocal<>();
        ExecutorService pool = trial.cached();
        trial.runAll(pool, 600, index -> {
            transaction.set(index);
            try {
                trial.expect(pool.submit(() -> Work.call(2, transaction.get())).get() == null, Harm.LEAKED_CONTEXT);
            } finally {
                transaction.remove();
            }
        });
    }

    private static void interruptLeftSet(Trial trial) throws InterruptedException {
        trial.runAll(trial.fixed(2), 5000, index -> {
            trial.expect(!Thread.currentThread().isInterrupted(), Harm.STRAY_INTERRUPT);
            Thread.currentThread().interrupt();
        });
    }
}
