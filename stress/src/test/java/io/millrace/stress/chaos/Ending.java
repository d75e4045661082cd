package io.millrace.stress.chaos;

import io.millrace.TaskPool;
import java.util.List;

/** The ways to shut a pool down. */
enum Ending {
    SHUTDOWN,
    SHUTDOWN_NOW,
    AFTER_RUNNING,
    WITHIN,
    CLOSE,
    CLOSE_INTERRUPTED,
    CLOSE_FROM_A_TASK;

    static Ending any(Dice dice) {
        return dice.of(List.of(values()));
    }

    void begin(Round round, Dice dice) {
        TaskPool pool = round.pool;
        Ledger ledger = round.ledger;
        ledger.ending = true;
        switch (this) {
            case SHUTDOWN -> pool.shutdown();
            case AFTER_RUNNING -> ledger.handedBack.addAll(pool.shutdownAfterRunning());
            case SHUTDOWN_NOW -> {
                ledger.mayInterrupt = true;
                ledger.handedBack.addAll(pool.shutdownNow());
            }
            case WITHIN -> {
                ledger.mayInterrupt = true;
                ledger.mayCancelTimers = true;
                ledger.handedBack.addAll(pool.shutdownWithin(dice.moment()));
            }
            case CLOSE -> close(round, false);
            case CLOSE_INTERRUPTED -> close(round, true);
            case CLOSE_FROM_A_TASK -> {
                ledger.mayCancelTimers = true;
                Task task = ledger.newTask(Move.TRY_EXECUTE);
                task.work = pool::close;
                new Submissions(round, dice, -1, 0).offer(task, () -> pool.tryExecute(task));
                dice.nap();
                pool.shutdown();
            }
        }
        ledger.shutDown = true;
    }

    private static void close(Round round, boolean interrupted) {
        Ledger ledger = round.ledger;
        ledger.mayCancelTimers = true;
        if (interrupted || round.allows(Move.INTERRUPT)) {
            ledger.mayInterrupt = true;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        round.pool.close();
        ledger.require(round.pool.isTerminated(), "close() returned before termination");
        if (Thread.interrupted()) {
            ledger.mayDrop = true;
        } else {
            ledger.require(!interrupted, "close() swallowed an interrupt");
        }
    }
}
