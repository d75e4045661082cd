package io.millrace.stress.chaos;

import io.millrace.PoolStats;
import io.millrace.Priority;
import io.millrace.TaskPool;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The life of one pool with random settings: actors use it at once, it is shut down, and the ledger is audited. */
final class Round {
    static final int MOST_ACTORS = 4;

    final Ledger ledger;
    final TaskPool pool;
    final List<Move> steps = new ArrayList<>();
    final List<Thread> actors = new ArrayList<>();
    final List<Sequence> keys;
    final Semaphore connections = new Semaphore(2);
    final Map<Priority, Sequence> priorities = new EnumMap<>(Priority.class);

    private final Referee referee;
    private final Dice dice;
    private final Set<Move> allowed = EnumSet.of(Move.EXECUTE);
    private final boolean keepsDefaults;
    private final AtomicReferenceArray<Task> shared = new AtomicReferenceArray<>(8);

    Round(long seed) {
        dice = new Dice(seed);
        int odds = dice.of(2, 3, 10);
        Arrays.stream(Move.values()).filter(move -> !dice.oneIn(odds)).forEach(allowed::add);
        if (dice.oneIn(4)) {
            allowed.removeAll(List.of(Move.GROUPS, Move.TENANTS));
        }
        boolean defaults = dice.oneIn(3);
        if (defaults && !dice.oneIn(4)) {
            allowed.remove(Move.RECONFIGURE);
        }
        keepsDefaults = defaults && !allows(Move.RECONFIGURE);
        allowed.forEach(move -> steps.addAll(Collections.nCopies(move.weight, move)));
        keys = Stream.generate(Sequence::new).limit(dice.of(1, 3, 20)).toList();
        for (Priority priority : Priority.values()) {
            priorities.put(priority, new Sequence());
        }
        String name = "chaos" + seed + "-pool";
        ledger = new Ledger(name);
        referee = new Referee(seed, ledger);
        pool = referee.watch(defaults ? Settings.defaults(name, dice, ledger) : Settings.build(name, dice, ledger));
        referee.note(allowed.toString());
        for (int i = allows(Move.GROUPS) ? dice.of(1, 1, 2, 3) : 0; i > 0; i--) {
            ledger.groups.add(
                    new WatchedGroup(pool, "group" + i, ledger, g -> Settings.newGroup(g, dice, allows(Move.RATES))));
        }
    }

    /** Whether a task may wait in a way that the pool cannot see. With few threads or permits that can rightly deadlock. */
    boolean hasThreadsToSpare() {
        return keepsDefaults && ledger.groups.isEmpty();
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
                actors.add(referee.thread("actor-" + i, new Actor(this, dice.split(), i, moves)::run));
            }
            actors.forEach(Thread::start);
            for (Thread actor : actors) {
                referee.join(actor);
            }
            referee.run("closer", this::finish);
            referee.requireNoThreadLeft();
            ledger.audit(pool.stats());
            referee.stopIfFailed();
            return ledger;
        } finally {
            referee.close();
        }
    }

    private void finish() {
        try {
            if (dice.oneIn(2)) {
                await(pool.awaitIdle(Referee.HANG), "the pool never became idle");
                boolean timeMatters = Stream.of(Move.SCHEDULE, Move.REPEAT, Move.TIMEOUTS, Move.RETRIES)
                        .anyMatch(this::allows);
                PoolStats stats = pool.stats();
                ledger.require(
                        timeMatters || ledger.mayShed || stats.accepted() == stats.ended(),
                        "the pool was idle with tasks open: " + stats);
            }
            Ending.any(dice).begin(this, dice);
            Thread.interrupted();
            await(pool.awaitTermination(Referee.HANG.toSeconds(), TimeUnit.SECONDS), "the pool never terminated");
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private void await(boolean inTime, String otherwise) {
        if (!inTime) {
            throw new IllegalStateException(otherwise);
        }
    }
}
