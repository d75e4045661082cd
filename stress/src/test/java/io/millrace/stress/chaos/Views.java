package io.millrace.stress.chaos;

import io.millrace.Priority;
import io.millrace.Submitter;
import java.util.List;

/** Draws the options of a submission, and writes them on the task's page. */
final class Views {
    private static final List<Priority> PRIORITIES = List.of(Priority.values());

    private final Round round;
    private final Dice dice;
    private final int actor;

    Views(Round round, Dice dice, int actor) {
        this.round = round;
        this.dice = dice;
        this.actor = actor;
    }

    boolean sometimes(Move move, int odds) {
        return round.allows(move) && dice.oneIn(odds);
    }

    Place place() {
        List<WatchedGroup> groups = round.ledger.groups;
        Place place = groups.isEmpty() || dice.oneIn(4) ? Place.of(round.pool) : in(dice.of(groups));
        return sometimes(Move.TENANTS, 2) ? place.withTenant(dice.below(dice.of(1, 3, 50))) : place;
    }

    /** A task's child may borrow a permit that was taken before the limit was lowered, however long ago. */
    Place in(WatchedGroup group) {
        return actor >= 0 ? Place.in(group) : new Place(group.group, group, null, group.firstRules());
    }

    Priority priority() {
        return sometimes(Move.PRIORITIES, 2) ? dice.of(PRIORITIES) : Priority.NORMAL;
    }

    Retrying retrying() {
        if (!sometimes(Move.RETRIES, 4)) {
            return Retrying.NEVER;
        }
        round.ledger.uncountable = true;
        return Retrying.any(dice);
    }

    Submitter viewFor(Task task, Place place, boolean mayHaveKey) {
        task.goesTo(place, retrying(), dice);
        Priority priority = priority();
        Submitter view = task.retrying.applyTo(
                priority == Priority.NORMAL ? place.view() : place.view().withPriority(priority));
        task.actor = actor;
        if (mayHaveKey && sometimes(Move.KEYS, 2)) {
            task.key = dice.of(round.keys);
            view = view.withKey(task.key);
        } else if (actor >= 0 && place.isPlain() && !task.retrying.isOn() && task.move != Move.ASYNC) {
            task.priority = round.ledger.virtual ? null : round.priorities.get(priority);
        }
        if (sometimes(Move.TIMEOUTS, 4)) {
            task.hasTimeout = true;
            view = dice.oneIn(2) ? view.withQueueTimeout(dice.moment()) : view.withRunTimeout(dice.moment());
        }
        return dice.oneIn(16) ? view.withName("named") : view;
    }
}
