package io.millrace.testing;

import io.millrace.PoolBuilder;
import io.millrace.TaskFailure;
import io.millrace.TaskPool;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.logging.LogRecord;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.function.ThrowingConsumer;

/**
 * Makes the pools, gates and threads of one test: {@code @RegisterExtension final Pools pools = new Pools();}
 *
 * <p>After the test it opens the gates, joins the threads, closes the pools and {@linkplain Audit audits} them. The
 * test fails if any thread threw, or if a pool reported a failure that the test did not {@linkplain #takeFailure()
 * take}. A test that hangs fails with a thread dump.
 */
public final class Pools implements BeforeEachCallback, AfterEachCallback, InvocationInterceptor {
    /** The cores that this JVM sees. */
    public static final int CORES = Runtime.getRuntime().availableProcessors();

    private static final AtomicInteger SERIAL = new AtomicInteger();

    private final Queue<TaskPool> pools = new ConcurrentLinkedQueue<>();
    private final Queue<Gate> gates = new ConcurrentLinkedQueue<>();
    private final Queue<Actor<?>> actors = new ConcurrentLinkedQueue<>();
    private final Queue<TaskFailure> failures = new ConcurrentLinkedQueue<>();
    private final Queue<Throwable> problems = new ConcurrentLinkedQueue<>();
    private final Logs logs = new Logs();
    private Thread.UncaughtExceptionHandler formerHandler;

    /** A pool with the default settings. */
    public TaskPool create() {
        return create(b -> {});
    }

    /** A pool with a name of its own, whose failures come here unless the settings say otherwise. */
    public TaskPool create(Consumer<PoolBuilder> settings) {
        PoolBuilder builder = TaskPool.builder(uniqueName()).onFailure(failures::add);
        settings.accept(builder);
        return adopt(builder.build());
    }

    /** Audits a pool that the test built itself, under a {@link #uniqueName()}. */
    public TaskPool adopt(TaskPool pool) {
        pools.add(pool);
        return pool;
    }

    /** A name that is part of no other pool's name. */
    public static String uniqueName() {
        return "mill" + SERIAL.incrementAndGet() + "race";
    }

    /** A closed gate, which opens after the test at the latest. */
    public Gate gate() {
        Gate gate = new Gate();
        gates.add(gate);
        return gate;
    }

    /** Blocks this many workers at a new gate, and waits until they are there. */
    public Gate occupy(Executor executor, int workers) {
        Gate gate = gate();
        for (int i = 1; i <= workers; i++) {
            executor.execute(gate);
        }
        return gate.awaitArrivals(workers);
    }

    /** Runs code on a new thread. */
    public Actor<Void> run(Executable body) {
        return call(() -> {
            try {
                body.execute();
                return null;
            } catch (Exception | Error e) {
                throw e;
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        });
    }

    /** Runs code that gives a result on a new thread. */
    public <T> Actor<T> call(Callable<T> body) {
        Actor<T> actor = new Actor<>("actor-" + SERIAL.incrementAndGet(), body);
        actors.add(actor);
        return actor;
    }

    /** Runs code on several threads that start together, each with its index, and waits for them all. */
    public void race(int threads, ThrowingConsumer<Integer> body) {
        Phaser start = new Phaser(threads);
        IntStream.range(0, threads)
                .mapToObj(index -> run(() -> {
                    start.arriveAndAwaitAdvance();
                    body.accept(index);
                }))
                .toList()
                .forEach(Actor::result);
    }

    /** Waits for the next failure that a pool reports, which then does not fail the test. */
    public TaskFailure takeFailure() {
        Waits.until("a failure is reported", () -> !failures.isEmpty());
        return failures.remove();
    }

    /** Takes the failures reported so far, which then do not fail the test. */
    public List<TaskFailure> takeFailures() {
        List<TaskFailure> taken = new ArrayList<>();
        for (TaskFailure next = failures.poll(); next != null; next = failures.poll()) {
            taken.add(next);
        }
        return taken;
    }

    /** What pools have logged during this test. */
    public List<LogRecord> logs() {
        return logs.records();
    }

    /** Waits until no task runs or waits, after which the counters are settled. */
    public static void awaitIdle(TaskPool pool) {
        Waits.unchecked(() -> {
            if (!pool.awaitIdle(Waits.PATIENCE)) {
                throw Waits.hang("idleness of " + pool.stats());
            }
        });
    }

    /** The live workers and helpers that carry the pool's name. */
    public static List<Thread> threadsOf(TaskPool pool) {
        ThreadGroup root = Thread.currentThread().getThreadGroup();
        while (root.getParent() != null) {
            root = root.getParent();
        }
        Thread[] all = new Thread[2 * root.activeCount() + 64];
        return Arrays.stream(all, 0, root.enumerate(all))
                .filter(thread -> thread.isAlive() && owns(pool, thread))
                .toList();
    }

    /** Says whether a thread carries the pool's name. */
    public static boolean owns(TaskPool pool, Thread thread) {
        return thread.getName().contains(pool.config().name());
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        logs.attach();
        formerHandler = Thread.getDefaultUncaughtExceptionHandler();
        Thread.setDefaultUncaughtExceptionHandler(
                (thread, e) -> problems.add(new AssertionError("Uncaught on " + thread.getName(), e)));
    }

    @Override
    public void interceptTestMethod(
            Invocation<Void> test, ReflectiveInvocationContext<Method> method, ExtensionContext context)
            throws Throwable {
        guardAgainstHang("the test", test::proceed);
    }

    @Override
    public void interceptTestTemplateMethod(
            Invocation<Void> test, ReflectiveInvocationContext<Method> method, ExtensionContext context)
            throws Throwable {
        guardAgainstHang("the test", test::proceed);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        gates.forEach(Gate::open);
        if (context.getExecutionException().isEmpty()) {
            try {
                guardAgainstHang("the audit", this::audit);
            } catch (Throwable e) {
                problems.add(e);
            }
        }
        pools.forEach(TaskPool::shutdownNow);
        Thread.setDefaultUncaughtExceptionHandler(formerHandler);
        logs.close();
        throwProblems();
    }

    private void audit() throws InterruptedException {
        for (Actor<?> actor : actors) {
            actor.finish();
        }
        pools.forEach(Audit::closeAndCheck);
    }

    private void throwProblems() {
        for (TaskFailure failure : takeFailures()) {
            problems.add(new AssertionError(
                    "Unexpected " + failure.kind() + " failure of " + failure.taskName(), failure.cause()));
        }
        // An assertion inside a handler or a listener ends up in the log.
        logs().stream()
                .map(LogRecord::getThrown)
                .filter(AssertionError.class::isInstance)
                .forEach(problems::add);
        Throwable first = problems.poll();
        if (first != null) {
            AssertionError error = new AssertionError("After the test: " + first.getMessage(), first);
            problems.stream().limit(5).forEach(error::addSuppressed);
            throw error;
        }
    }

    /** Uses a thread of its own, since an interrupt does not end {@code join()} or {@code close()}. */
    private static void guardAgainstHang(String what, Executable body) throws Throwable {
        AtomicReference<Throwable> thrown = new AtomicReference<>();
        Thread thread = new Thread(
                () -> {
                    try {
                        body.execute();
                    } catch (Throwable e) {
                        thrown.set(e);
                    }
                },
                what);
        thread.start();
        thread.join(2 * Waits.PATIENCE.toMillis());
        if (thread.isAlive()) {
            AssertionError hang = Waits.hang(what);
            thread.interrupt();
            throw hang;
        }
        if (thrown.get() != null) {
            throw thrown.get();
        }
    }
}
