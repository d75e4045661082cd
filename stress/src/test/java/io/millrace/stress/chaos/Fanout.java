package io.millrace.stress.chaos;

import io.millrace.TaskScope;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** One use of a scope (guarantee 31): a few tasks, then a join, a cancel or neither, and the close. */
final class Fanout {
    private static final List<Move> WAYS =
            List.of(Move.SUBMIT, Move.SUBMIT, Move.FORK, Move.EXECUTE, Move.SCHEDULE, Move.ASYNC);

    private final Round round;
    private final Submissions submissions;
    private final Dice dice;
    private final List<Task> tasks = new ArrayList<>();

    Fanout(Round round, Submissions submissions, Dice dice) {
        this.round = round;
        this.submissions = submissions;
        this.dice = dice;
    }

    /** A task passes false, since waiting across keys can rightly deadlock. */
    void run(boolean mayHaveKeys) {
        round.ledger.uncountable = true;
        Place outside = submissions.views.place();
        try (TaskScope scope = outside.view().openScope()) {
            Place place = outside.through(scope);
            for (int i = dice.below(6); i >= 0; i--) {
                Task task = submissions.newTask(dice.of(WAYS));
                join(task);
                submissions.send(task, dice.oneIn(4) ? inAnyGroup(scope, place) : place, mayHaveKeys);
            }
            if (submissions.views.sometimes(Move.GRAPH, 6)) {
                new Graphs(round, submissions, dice).run(place, this::join);
            }
            end(scope);
        }
        for (Task task : tasks) {
            task.requireOver("its scope");
        }
    }

    private Place inAnyGroup(TaskScope scope, Place own) {
        if (round.ledger.groups.isEmpty()) {
            return own;
        }
        WatchedGroup other = dice.of(round.ledger.groups);
        WatchedGroup.Rules rules = submissions.views.in(other).rules();
        return new Place(scope.in(other.group), other, own.tenant(), rules);
    }

    private void join(Task task) {
        task.scoped = true;
        task.read = true;
        task.mayBeCancelled = true;
        task.mayBeInterrupted = true;
        tasks.add(task);
    }

    private void end(TaskScope scope) {
        try {
            switch (dice.below(6)) {
                case 0 -> scope.cancel();
                case 1 -> dice.nap();
                case 2 -> {
                    scope.join(dice.moment());
                    requireSuccess();
                }
                default -> {
                    scope.join();
                    requireSuccess();
                }
            }
        } catch (InterruptedException | ExecutionException | CancellationException | TimeoutException expected) {
            // The audit judges how each task ended.
        }
    }

    /** A graph that is refused leaves its nodes unstarted. */
    private void requireSuccess() {
        for (Task task : tasks) {
            task.require(
                    task.refused || task.move == Move.GRAPH || task.hasSucceeded() || task.mayBeDropped(),
                    "did not succeed, yet its scope's join returned");
            task.require(!task.isRunning() || round.ledger.mayInterrupt, "still ran when its scope's join returned");
        }
    }
}
