package io.millrace.stress.chaos;

import io.millrace.TaskPool;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Watches one seed's threads, pools and log, and writes the report if anything was found. */
final class Referee implements AutoCloseable {
    /** A round takes milliseconds, and a scene a second or two. */
    static final Duration HANG = Duration.ofSeconds(Long.getLong("chaos.hang", 30));

    private static final int MOST_STRETCHES = 4;
    private static final Logger LOG = Logger.getLogger("io.millrace");

    private final long seed;
    private final Ledger ledger;
    private final List<TaskPool> pools = new ArrayList<>();
    private final Queue<Thread> threads = new ConcurrentLinkedQueue<>();
    private final Queue<String> notes = new ConcurrentLinkedQueue<>();

    /** Code that may throw, which is then a finding. */
    interface Step {
        void run() throws Exception;
    }

    Referee(long seed, Ledger ledger) {
        this.seed = seed;
        this.ledger = ledger;
        LOG.setFilter(this::judgeLog);
    }

    /** An error that is about neither a task nor the run's own mischief is a fault that the pool caught in itself. */
    private boolean judgeLog(LogRecord entry) {
        boolean expected = entry.getThrown() instanceof Mischief
                || entry.getMessage().contains(Mischief.class.getName())
                || entry.getMessage().contains(": task '");
        if (Level.SEVERE.equals(entry.getLevel()) && !expected) {
            ledger.fail("the pool logged: " + entry.getMessage(), entry.getThrown());
        }
        return false;
    }

    TaskPool watch(TaskPool pool) {
        pools.add(pool);
        note("at first: " + pool.config());
        return pool;
    }

    /** Adds a line to the report. */
    void note(String line) {
        notes.add(line);
    }

    /** Makes a thread, and does not start it. */
    Thread thread(String name, Step body) {
        Thread thread = new Thread(
                () -> {
                    try {
                        body.run();
                    } catch (Exception | Error failure) {
                        ledger.fail(name + " failed", failure);
                    }
                },
                name);
        thread.setDaemon(true);
        threads.add(thread);
        return thread;
    }

    /** Runs a step on a thread of its own, and stops if it hangs or anything has been found. */
    void run(String name, Step body) throws InterruptedException {
        Thread thread = thread(name, body);
        thread.start();
        join(thread);
        stopIfFailed();
    }

    /** A thread hangs if it outlasts a stretch in which no task ends, or several stretches. */
    void join(Thread thread) throws InterruptedException {
        long ended = -1;
        for (int stretch = 0; thread.isAlive() && stretch < MOST_STRETCHES && ended != countEnded(); stretch++) {
            ended = countEnded();
            thread.join(HANG.toMillis());
        }
        if (thread.isAlive()) {
            ledger.fail(thread.getName() + " hangs" + stackOf(thread), null);
            stopIfFailed();
        }
    }

    private long countEnded() {
        return pools.stream().mapToLong(pool -> pool.stats().ended()).sum();
    }

    void requireNoThreadLeft() {
        ledger.require(poolThreads().noneMatch(Thread::isAlive), "a thread outlived termination");
    }

    /** Throws an {@link AssertionError} with the seed and a diagnosis if a guarantee was broken. */
    void stopIfFailed() {
        if (ledger.findings.isEmpty()) {
            return;
        }
        StringBuilder report = new StringBuilder("FAILED: seed " + seed);
        ledger.findings.forEach(finding -> report.append("\n- ").append(finding));
        report.append("\nJDK " + Runtime.version().feature() + ", "
                + Runtime.getRuntime().availableProcessors() + " processors");
        notes.forEach(line -> report.append('\n').append(line));
        for (TaskPool pool : pools) {
            report.append("\nat last: " + pool.config() + "\n" + pool + ": " + pool.stats() + "\n" + pool.diagnose());
        }
        for (WatchedGroup watched : ledger.groups) {
            report.append("\n" + watched.group + ": " + watched.group.config() + "\n  " + watched.group.stats());
        }
        Stream.of(threads.stream(), poolThreads(), ledger.virtualThreads.stream())
                .flatMap(some -> some)
                .filter(Thread::isAlive)
                .collect(Collectors.groupingBy(Referee::stackOf))
                .forEach((stack, alike) -> report.append("\n" + alike.get(0).getName()
                        + (alike.size() > 1 ? " and " + (alike.size() - 1) + " more" : "") + stack));
        throw new AssertionError(report.toString());
    }

    private Stream<Thread> poolThreads() {
        return Thread.getAllStackTraces().keySet().stream().filter(ledger::isPoolThread);
    }

    private static String stackOf(Thread thread) {
        StringBuilder stack = new StringBuilder();
        Arrays.stream(thread.getStackTrace()).limit(24).forEach(frame -> stack.append("\n    at " + frame));
        return stack.toString();
    }

    @Override
    public void close() {
        LOG.setFilter(null);
    }
}
