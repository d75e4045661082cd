package io.millrace.stress.chaos;

import io.millrace.PoolStats;
import io.millrace.Priority;
import io.millrace.TaskPool;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.Stream;

/** The life of one pool with random settings: actors use it at once, it is shut down, and the ledger is audited. */
final class Round {
    static final int MOST_ACTORS = 4;

    /** A round takes milliseconds. */
    private static final Duration HANG = Duration.ofSeconds(Long.getLong("chaos.hang", 60));

    private static final Logger LOG = Logger.getLogger("io.millrace");

    final Ledger ledger;
    final TaskPool pool;
    final List<Move> steps = new ArrayList<>();
    final List<Thread> actors = new ArrayList<>();
    final List<Sequence> keys;
    final Map<Priority, Sequence> priorities = new EnumMap<>(Priority.class);

    private final long seed;
    private final Dice dice;
    private final Set<Move> allowed = EnumSet.of(Move.EXECUTE);
    private final String firstSettings;
    private final AtomicReferenceArray<Task> shared = new AtomicReferenceArray<>(8);

    Round(long seed) {
        this.seed = seed;
        dice = new Dice(seed);
        int odds = dice.of(2, 3, 10);
        Arrays.stream(Move.values()).filter(move -> !dice.oneIn(odds)).forEach(allowed::add);
        allowed.forEach(move -> steps.addAll(Collections.nCopies(move.weight, move)));
        keys = Stream.generate(Sequence::new).limit(dice.of(1, 3, 20)).toList();
        for (Priority priority : Priority.values()) {
            priorities.put(priority, new Sequence());
        }
        String name = "chaos" + seed + "-pool";
        ledger = new Ledger(name);
        LOG.setFilter(this::judgeLog);
        pool = Settings.build(name, dice, ledger);
        firstSettings = pool.config().toString();
    }

    /** An error that is about neither a task nor the run's own mischief is a fault that the pool caught in itself. */
    private boolean judgeLog(LogRecord entry) {
        boolean expected =
                entry.getThrown() instanceof Mischief || entry.getMessage().contains(": task '");
        if (Level.SEVERE.equals(entry.getLevel()) && !expected) {
            ledger.fail("the pool logged: " + entry.getMessage(), entry.getThrown());
        }
        return false;
    }

    boolean allows(Move move) {
        return allowed.contains(move);
    }

    /** Lets any actor cancel a task, wait for it, or add a stage to it. */
    void share(Task task, Dice own) {
        int place = own.below(shared.length());
        if (task.future != null) {
            shared.set(place, task);
        }
    }

    void withShared(Dice own, Consumer<Task> action) {
        Task task = shared.get(own.below(shared.length()));
        if (task != null) {
            action.accept(task);
        }
    }

    /** Throws an {@link AssertionError} with the seed and a diagnosis if a guarantee was broken. */
    Ledger play() throws InterruptedException {
        try {
            int count = 1 + dice.below(MOST_ACTORS);
            int moves = dice.of(3, 30, 100, 400);
            for (int i = 0; i < count; i++) {
                actors.add(thread("actor-" + i, new Actor(this, dice.split(), i, moves)));
            }
            actors.forEach(Thread::start);
            for (Thread actor : actors) {
                join(actor);
            }
            Thread closer = thread("closer", this::finish);
            closer.start();
            join(closer);
            stopIfFailed();
            ledger.require(poolThreads().noneMatch(Thread::isAlive), "a thread outlived termination");
            ledger.audit(pool.stats());
            stopIfFailed();
            return ledger;
        } finally {
            LOG.setFilter(null);
        }
    }

    private void finish() {
        try {
            if (dice.oneIn(2)) {
                await(pool.awaitIdle(HANG.dividedBy(2)), "the pool never became idle");
                boolean timeMatters = allows(Move.SCHEDULE) || allows(Move.REPEAT) || allows(Move.TIMEOUTS);
                PoolStats stats = pool.stats();
                ledger.require(
                        timeMatters || ledger.mayShed || stats.accepted() == stats.ended(),
                        "the pool was idle with tasks open: " + stats);
            }
            Ending.any(dice).begin(this, dice);
            Thread.interrupted();
            await(pool.awaitTermination(HANG.toSeconds() / 2, TimeUnit.SECONDS), "the pool never terminated");
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private void await(boolean inTime, String otherwise) {
        if (!inTime) {
            throw new IllegalStateException(otherwise);
        }
    }

    private Thread thread(String name, Runnable body) {
        Thread thread = new Thread(body, name);
        thread.setDaemon(true);
        thread.setUncaughtExceptionHandler((dead, failure) -> ledger.fail(name + " failed", failure));
        return thread;
    }

    private void join(Thread thread) throws InterruptedException {
        thread.join(HANG.toMillis());
        if (thread.isAlive()) {
            ledger.fail(thread.getName() + " hangs" + stackOf(thread), null);
            stopIfFailed();
        }
    }

    private Stream<Thread> poolThreads() {
        return Thread.getAllStackTraces().keySet().stream().filter(ledger::isPoolThread);
    }

    private void stopIfFailed() {
        if (ledger.findings.isEmpty()) {
            return;
        }
        StringBuilder report = new StringBuilder("FAILED: seed " + seed);
        ledger.findings.forEach(finding -> report.append("\n- ").append(finding));
        report.append("\nJDK " + Runtime.version().feature() + ", "
                + Runtime.getRuntime().availableProcessors() + " processors, " + actors.size() + " actors, " + allowed
                + "\nat first: " + firstSettings + "\nat last: " + pool.config() + "\n" + pool + ": " + pool.stats()
                + "\n" + pool.diagnose());
        Stream.concat(actors.stream(), poolThreads())
                .filter(Thread::isAlive)
                .forEach(thread -> report.append("\n" + thread.getName() + stackOf(thread)));
        throw new AssertionError(report.toString());
    }

    private static String stackOf(Thread thread) {
        StringBuilder stack = new StringBuilder();
        Arrays.stream(thread.getStackTrace()).limit(16).forEach(frame -> stack.append("\n    at " + frame));
        return stack.toString();
    }
}
