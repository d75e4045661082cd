package io.millrace.stress.chaos;

import io.millrace.GroupBuilder;
import io.millrace.PoolBuilder;
import io.millrace.PoolStats;
import io.millrace.TaskPool;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * One to three pools play out {@link Shape}s: programs that are sure to end on a pool that keeps its guarantees. So
 * unlike in a {@link Round}, any refusal, failure or task left undone is a finding. Half of the scenes have no settings.
 */
final class Scene {
    final Ledger ledger;
    final Referee referee;
    final List<Shape> shapes = new ArrayList<>();

    private final Dice dice;
    private final String name;
    private final List<TaskPool> pools = new ArrayList<>();
    private final List<ScheduledExecutorService> executors = new ArrayList<>();

    Scene(long seed) {
        dice = new Dice(seed);
        name = "chaos" + seed + "-pool";
        ledger = new Ledger(name);
        referee = new Referee(seed, ledger);
        shapes.add(dice.of(List.of(Shape.values())));
        while (shapes.get(0).mixes && shapes.size() < 3 && dice.oneIn(3)) {
            shapes.add(dice.of(
                    Stream.of(Shape.values()).filter(shape -> shape.mixes).toList()));
        }
    }

    /** Returns how many tasks the pools accepted. */
    long play() throws InterruptedException {
        try (referee) {
            referee.note(shapes.toString());
            build();
            List<Thread> players = new ArrayList<>();
            for (Shape shape : shapes) {
                Dice own = dice.split();
                players.add(referee.thread(
                        shape.name(),
                        () -> task(() -> shape.player.play(this, own)).run()));
            }
            players.forEach(Thread::start);
            if (shapes.get(0).mixes && dice.oneIn(6)) {
                stopMidway(players);
            }
            for (Thread player : players) {
                referee.join(player);
            }
            referee.run("closer", this::close);
            return audit();
        }
    }

    private void build() {
        boolean defaults = dice.oneIn(2);
        // All pools or none: to workers, what a virtual thread submits is outside work, and gets no lead.
        ledger.virtual = Settings.virtual(dice) && shapes.get(0).mixes;
        boolean needsThreads = shapes.stream().anyMatch(shape -> shape.needsThreads);
        for (int i = shapes.get(0).mixes ? dice.below(3) : 0; i >= 0; i--) {
            PoolBuilder builder = TaskPool.builder(name + i).onFailure(failure -> fail(failure.cause()));
            if (!defaults) {
                builder.queueCapacity(dice.of(0, 1, 8, 100, 1024, 2000));
                if (!needsThreads) {
                    builder.threads(dice.of(0, 1), dice.of(1, 2, 2, 3, 8));
                }
            }
            if (ledger.virtual) {
                builder.virtualThreads();
            }
            TaskPool pool = referee.watch(builder.build());
            pools.add(pool);
            executors.add(dice.oneIn(4) ? pool.unowned() : pool);
            referee.note("used through " + executors.get(executors.size() - 1));
        }
    }

    private void stopMidway(List<Thread> players) throws InterruptedException {
        referee.note("stopped midway");
        for (int naps = dice.below(40); naps > 0; naps--) {
            dice.nap();
        }
        ledger.ending = true;
        referee.run("stopper", () -> pools.forEach(TaskPool::shutdownNow));
        players.forEach(Thread::interrupt);
    }

    private void close() throws InterruptedException {
        // A task that has given its result may still be on its way out, or have sent another.
        for (int pass = 0; pass < pools.size(); pass++) {
            for (TaskPool pool : pools) {
                ledger.require(pool.awaitIdle(Referee.HANG), "a pool never became idle");
            }
        }
        if (ledger.findings.isEmpty()) {
            pools.forEach(TaskPool::close);
        }
    }

    private long audit() {
        referee.requireNoThreadLeft();
        ledger.groups.forEach(WatchedGroup::audit);
        long accepted = 0;
        for (TaskPool pool : pools) {
            PoolStats stats = pool.stats();
            ledger.require(stats.accepted() == stats.ended(), "accepted is not the sum of the outcomes");
            ledger.require(stats.queued() == 0 && stats.pendingTimers() == 0, "capacity was not given back");
            ledger.require(
                    ledger.usesVirtualThreads() || stats.peakThreads() <= Settings.mostWorkers(pool),
                    "there were too many workers");
            accepted += stats.accepted();
        }
        referee.stopIfFailed();
        return accepted;
    }

    List<TaskPool> pools() {
        return pools;
    }

    /** Declares a group, which may run on virtual threads. */
    synchronized WatchedGroup group(TaskPool pool, Dice own, Consumer<GroupBuilder> settings) {
        WatchedGroup group = new WatchedGroup(pool, "group" + ledger.groups.size(), ledger, builder -> {
            settings.accept(builder);
            if (Settings.virtual(own)) {
                builder.virtualThreads();
            }
        });
        ledger.groups.add(group);
        return group;
    }

    /** Each pool, or an unowned executor of it. */
    List<ScheduledExecutorService> executors() {
        return executors;
    }

    Runnable task(Referee.Step step) {
        return () -> {
            try {
                step.run();
            } catch (Exception failure) {
                fail(failure);
            }
        };
    }

    private void fail(Throwable failure) {
        if (!ledger.ending) {
            ledger.fail("a task failed or was refused", failure);
        }
    }
}
