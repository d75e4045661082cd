package io.millrace.stress.chaos;

import io.millrace.PoolStats;
import io.millrace.TaskPool;
import java.util.concurrent.Future;
import java.util.function.Consumer;

/** One outside thread's random moves. */
final class Actor implements Runnable {
    private final Round round;
    private final TaskPool pool;
    private final Ledger ledger;
    private final Dice dice;
    private final int index;
    private final int moves;
    private final Submissions submissions;
    private Future<?> other;
    private PoolStats lastStats;

    Actor(Round round, Dice dice, int index, int moves) {
        this.round = round;
        this.pool = round.pool;
        this.ledger = round.ledger;
        this.dice = dice;
        this.index = index;
        this.moves = moves;
        submissions = new Submissions(round, dice, index, 0);
    }

    @Override
    public void run() {
        int endAt = dice.below(2 * moves * round.actors.size());
        int movesAfterShutdown = 20;
        for (int move = 0; move < moves && movesAfterShutdown > 0; move++) {
            if (dice.oneIn(2)) {
                Thread.interrupted();
            }
            if (move == endAt || (ledger.ending && dice.oneIn(50))) {
                Ending.any(dice).begin(round, dice);
            }
            make(dice.of(round.steps));
            movesAfterShutdown -= ledger.shutDown ? 1 : 0;
        }
    }

    private void make(Move move) {
        switch (move) {
            case EXECUTE, TRY_EXECUTE, SUBMIT, FORK, SCHEDULE, ASYNC -> round.share(submissions.one(move, true), dice);
            case REPEAT -> other = submissions.repeat();
            case FOR_EACH -> other = submissions.loop();
            case INVOKE -> submissions.invoke();
            case BORROW -> new Borrower(round, submissions, dice).run();
            case SCOPE -> new Fanout(round, submissions, dice).run(true);
            case GRAPH -> other = new Graphs(round, submissions, dice).run(submissions.views.place(), node -> {});
            case BATCH -> submissions.flood(floodSize());
            case STAGE -> round.withShared(dice, task -> round.share(submissions.stageAfter(task), dice));
            case WAIT -> round.withShared(dice, submissions::await);
            case CANCEL -> cancel();
            case INTERRUPT -> dice.of(round.actors).interrupt();
            case RECONFIGURE -> pool.reconfigure(builder -> Settings.change(builder, dice, ledger));
            case PAUSE -> pause();
            case RECONFIGURE_GROUP ->
                withGroup(group -> group.reconfigure(g -> Settings.change(g, dice, round.allows(Move.RATES))));
            case PAUSE_GROUP -> withGroup(this::pause);
            case CANCEL_WAITING -> withGroup(this::cancelWaiting);
            case INSPECT -> inspect();
            default -> dice.nap();
        }
    }

    /** In a small queue each task costs a hand-over between threads, so a large flood would fill the whole run. */
    private int floodSize() {
        boolean roomy = pool.config().queueCapacity().orElse(Integer.MAX_VALUE) >= 1024;
        return roomy && dice.oneIn(3) ? 40_000 : 40;
    }

    private void cancel() {
        if (other != null && dice.oneIn(4)) {
            other.cancel(false);
        } else {
            round.withShared(dice, task -> task.cancel(dice.oneIn(2)));
        }
    }

    /** One actor alone pauses, so that it knows when the pool is paused. */
    private void pause() {
        if (index == 0) {
            pool.pause();
            Task task = ledger.newTask(Move.PAUSE);
            task.paused = true;
            submissions.offer(task, () -> pool.tryExecute(task));
            dice.nap();
            task.paused = false;
            pool.resume();
        }
    }

    private void withGroup(Consumer<WatchedGroup> action) {
        if (!ledger.groups.isEmpty()) {
            action.accept(dice.of(ledger.groups));
        }
    }

    private void pause(WatchedGroup watched) {
        if (index == 0) {
            watched.group.pause();
            Task task = ledger.newTask(Move.PAUSE_GROUP);
            task.goesTo(Place.in(watched), Retrying.NEVER, dice);
            task.paused = true;
            submissions.offer(task, () -> watched.group.tryExecute(task));
            dice.nap();
            if (submissions.views.sometimes(Move.CANCEL_WAITING, 4)) {
                cancelWaiting(watched);
                task.tooLateToStart = !ledger.ending;
            }
            task.paused = false;
            watched.group.resume();
        }
    }

    private void cancelWaiting(WatchedGroup watched) {
        watched.mayDrop = true;
        ledger.cancelledWaiting.add(watched.group.cancelWaiting());
    }

    private void inspect() {
        PoolStats stats = pool.stats();
        if (lastStats != null) {
            PoolStats since = stats.minus(lastStats);
            ledger.require(
                    since.accepted() >= 0 && since.completed() >= 0 && since.cancelled() >= 0,
                    "a counter went back: " + since);
        }
        lastStats = stats;
        withGroup(watched -> ledger.require(
                watched.group.stats().queued() >= 0
                        && watched.group.running() >= 0
                        && watched.group.activeTenants() >= 0,
                "a group's figure is below zero"));
        if (dice.oneIn(30)) {
            pool.diagnose();
        }
    }
}
