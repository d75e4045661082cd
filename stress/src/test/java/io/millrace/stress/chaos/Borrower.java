package io.millrace.stress.chaos;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Stream;

/** A framework that is lent the pool: it sends a few tasks through {@code unowned()}, and shuts that down. */
final class Borrower {
    private final Ledger ledger;
    private final Submissions submissions;
    private final Dice dice;
    private final Place place;
    private final Retrying retrying;
    private final ScheduledExecutorService lent;

    Borrower(Round round, Submissions submissions, Dice dice) {
        this.ledger = round.ledger;
        this.submissions = submissions;
        this.dice = dice;
        place = submissions.views.place();
        retrying = submissions.views.retrying();
        lent = retrying.applyTo(place.view()).unowned();
    }

    void run() {
        ledger.uncountable = true;
        boolean stops = dice.oneIn(2);
        List<Task> tasks = Stream.generate(() -> send(stops))
                .limit(1 + dice.below(6))
                .filter(task -> !task.refused)
                .toList();
        int handedBack = 0;
        if (stops) {
            List<Runnable> unstarted = lent.shutdownNow();
            ledger.handedBackByBorrowers.addAll(unstarted);
            handedBack = unstarted.size();
        } else {
            lent.shutdown();
        }
        awaitTermination();
        tasks.forEach(task -> task.requireOver("its unowned executor"));
        long unstarted = tasks.stream().filter(task -> !task.hasStarted()).count();
        ledger.require(
                (retrying.isOn() ? unstarted <= handedBack : unstarted == handedBack)
                        || ledger.ending
                        || ledger.mayDrop
                        || place.mayDrop()
                        || ledger.mayShed,
                unstarted + " borrowed tasks never started, and " + handedBack + " were handed back");
    }

    private Task send(boolean mayBeInterrupted) {
        Task task = submissions.newTask(Move.BORROW);
        task.goesTo(place, retrying, dice);
        task.dependent = true;
        task.mayBeInterrupted = mayBeInterrupted;
        submissions.offer(task, () -> {
            switch (dice.below(3)) {
                case 0 -> lent.execute(task);
                case 1 -> task.future = lent.submit((Callable<Task>) task);
                default ->
                    task.future =
                            lent.schedule((Callable<Task>) task, dice.moment().toNanos(), NANOSECONDS);
            }
            return true;
        });
        return task;
    }

    private void awaitTermination() {
        while (!lent.isTerminated()) {
            try {
                ledger.require(lent.awaitTermination(1, HOURS), "an unowned executor gave up waiting");
            } catch (InterruptedException byAnotherActor) {
                // The wait goes on.
            }
        }
    }
}
