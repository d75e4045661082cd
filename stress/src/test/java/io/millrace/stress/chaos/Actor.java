package io.millrace.stress.chaos;

import io.millrace.PoolStats;
import io.millrace.TaskPool;
import java.util.concurrent.Future;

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
            case EXECUTE, TRY_EXECUTE, SUBMIT, FORK, SCHEDULE -> round.share(submissions.one(move, true), dice);
            case REPEAT -> other = submissions.repeat();
            case FOR_EACH -> other = submissions.loop();
            case INVOKE -> submissions.invoke();
            case BORROW -> new Borrower(round, submissions, dice).run();
            case BATCH -> submissions.flood(floodSize());
            case STAGE -> round.withShared(dice, task -> round.share(submissions.stageAfter(task), dice));
            case WAIT -> round.withShared(dice, submissions::await);
            case CANCEL -> cancel();
            case INTERRUPT -> dice.of(round.actors).interrupt();
            case RECONFIGURE -> pool.reconfigure(builder -> Settings.change(builder, dice, ledger));
            case PAUSE -> pause();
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

    private void inspect() {
        PoolStats stats = pool.stats();
        if (lastStats != null) {
            PoolStats since = stats.minus(lastStats);
            ledger.require(
                    since.accepted() >= 0 && since.completed() >= 0 && since.cancelled() >= 0,
                    "a counter went back: " + since);
        }
        lastStats = stats;
        if (dice.oneIn(30)) {
            pool.diagnose();
        }
    }
}
