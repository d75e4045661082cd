package io.millrace.stress.chaos;

import io.millrace.GroupBuilder;
import io.millrace.Overflow;
import io.millrace.PoolBuilder;
import io.millrace.Sizing;
import io.millrace.TaskInfo;
import io.millrace.TaskListener;
import io.millrace.TaskPool;
import io.millrace.TaskRejectedException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadFactory;

/** Draws a pool's settings, and tells the ledger what they allow. */
final class Settings {
    private static final boolean ALWAYS_VIRTUAL = Boolean.getBoolean("chaos.virtual");

    private Settings() {}

    /** It throws the dice on every JDK, so that a seed's other choices are the same on all. */
    static boolean virtual(Dice dice) {
        return (dice.oneIn(4) || ALWAYS_VIRTUAL) && Runtime.version().feature() >= 21;
    }

    static TaskPool defaults(String name, Dice dice, Ledger ledger) {
        TaskPool pool = builder(name, dice, ledger).onFailure(ledger::reported).build();
        ledger.mostThreads.set(ledger.virtual ? Integer.MAX_VALUE : mostWorkers(pool));
        return pool;
    }

    private static PoolBuilder builder(String name, Dice dice, Ledger ledger) {
        ledger.virtual = virtual(dice);
        return ledger.virtual ? TaskPool.builder(name).virtualThreads() : TaskPool.builder(name);
    }

    /** For stranded children, a pool may go to twice the default maximum, but never past one that was chosen. */
    static int mostWorkers(TaskPool pool) {
        int max = pool.config().maxThreads();
        return max >= 256 ? 2 * max : max;
    }

    static TaskPool build(String name, Dice dice, Ledger ledger) {
        PoolBuilder builder = builder(name, dice, ledger);
        threads(builder, dice, ledger);
        queue(builder, dice, ledger);
        timing(builder, dice, ledger);
        Saboteur handler = new Saboteur(dice.split(), 8);
        builder.onFailure(failure -> {
            ledger.reported(failure);
            handler.strike();
        });
        if (dice.oneIn(3)) {
            builder.threadFactory(factory(name, new Saboteur(dice.split(), dice.of(3, 1000))));
        }
        if (dice.oneIn(5)) {
            builder.listener(new Saboteur(dice.split(), 200));
        }
        if (dice.oneIn(5)) {
            builder.propagate(Task.CONTEXT);
            ledger.propagates = true;
        }
        return builder.build();
    }

    static void change(PoolBuilder builder, Dice dice, Ledger ledger) {
        switch (dice.below(3)) {
            case 0 -> threads(builder, dice, ledger);
            case 1 -> queue(builder, dice, ledger);
            default -> timing(builder, dice, ledger);
        }
    }

    private static void threads(PoolBuilder builder, Dice dice, Ledger ledger) {
        int max = dice.of(1, 1, 2, 2, 3, 4, 8, 24);
        ledger.mostThreads.accumulateAndGet(max, Math::max);
        builder.threads(dice.of(0, 0, 1, dice.below(max + 1), max), max)
                .sizing(dice.of(List.of(
                        Sizing.adaptive(),
                        Sizing.adaptive(),
                        Sizing.eager(),
                        Sizing.whenQueueFull(),
                        Sizing.watermarks(1, 4, Duration.ofMillis(2)))));
    }

    private static void queue(PoolBuilder builder, Dice dice, Ledger ledger) {
        if (dice.oneIn(6)) {
            builder.unboundedQueue();
        } else {
            builder.queueCapacity(dice.of(0, 1, 2, 7, 64, 1024, 1025, 65_536, 65_536));
        }
        Overflow policy = overflow(dice);
        if (drops(policy)) {
            ledger.mayDrop = true;
        }
        builder.whenFull(policy);
    }

    private static Overflow overflow(Dice dice) {
        return dice.of(List.of(
                Overflow.block(),
                Overflow.block(),
                Overflow.block(dice.moment()),
                Overflow.reject(),
                Overflow.callerRuns(),
                Overflow.discard(),
                Overflow.discardOldest(),
                Overflow.handler((task, pool) -> Task.runForHandler(task))));
    }

    static boolean drops(Overflow policy) {
        return policy.kind() == Overflow.Kind.DISCARD || policy.kind() == Overflow.Kind.DISCARD_OLDEST;
    }

    static void newGroup(GroupBuilder builder, Dice dice, boolean mayHaveRate) {
        builder.limit(dice.of(1, 2, 3));
        for (int i = dice.below(6); i > 0; i--) {
            change(builder, dice, mayHaveRate);
        }
        if (virtual(dice)) {
            builder.virtualThreads();
        }
    }

    static void change(GroupBuilder builder, Dice dice, boolean mayHaveRate) {
        switch (dice.below(mayHaveRate ? 13 : 10)) {
            case 0 -> builder.noLimit();
            case 1, 2 -> builder.limit(dice.of(1, 1, 2, 3, 8));
            case 3 -> builder.adaptiveLimit(1, dice.of(1, 2, 8));
            case 4 -> builder.limitPerTenant(dice.of(1, 1, 2));
            case 5 -> builder.noLimitPerTenant();
            case 6 -> builder.weight(dice.of(1, 3, 1000));
            case 7, 8, 9 ->
                builder.queueCapacity(dice.of(0, 1, 2, 7, 64, 65_536)).whenFull(overflow(dice));
            case 10 -> builder.noRate();
            default -> builder.rate(dice.of(1, 3, 20), dice.moment());
        }
    }

    private static void timing(PoolBuilder builder, Dice dice, Ledger ledger) {
        builder.keepAlive(dice.oneIn(2) ? dice.moment() : Duration.ofMinutes(1))
                .aging(Duration.ofMillis(dice.of(1, 100)));
        if (dice.oneIn(8)) {
            ledger.mayShed = true;
            builder.shedding(Duration.ofMillis(1), Duration.ofMillis(2));
        }
    }

    private static ThreadFactory factory(String name, Saboteur saboteur) {
        return body -> {
            saboteur.strike();
            return saboteur.feelsLikeIt() ? null : new Thread(body, name + "-custom");
        };
    }

    /** User code that now and then blocks or throws, on whichever thread calls it. */
    private record Saboteur(Dice dice, int odds) implements TaskListener {
        synchronized boolean feelsLikeIt() {
            return dice.oneIn(odds);
        }

        private synchronized Dice ownDice() {
            return dice.split();
        }

        void strike() {
            if (feelsLikeIt()) {
                ownDice().nap();
            }
            if (feelsLikeIt()) {
                throw new Mischief(null);
            }
        }

        @Override
        public void onStart(TaskInfo task) {
            strike();
        }

        @Override
        public void onEnd(TaskInfo task, Throwable failure) {
            strike();
        }

        @Override
        public void onRefused(TaskInfo task, TaskRejectedException.Reason reason) {
            strike();
        }
    }
}
