package io.millrace.stress.chaos;

import io.millrace.Submitter;

/** A view, with what the ledger must know of it: its group and tenant, either of which may be null. */
record Place(Submitter view, WatchedGroup group, Object tenant, WatchedGroup.Rules rules) {
    static Place of(Submitter pool) {
        return new Place(pool, null, null, null);
    }

    static Place in(WatchedGroup group) {
        return new Place(group.group, group, null, group.rules());
    }

    Place withTenant(Object id) {
        return new Place(view.withTenant(id), group, id, rules);
    }

    Place through(Submitter derived) {
        return new Place(derived, group, tenant, rules);
    }

    boolean isPlain() {
        return group == null && tenant == null;
    }

    boolean mayDrop() {
        return group != null && group.mayDrop;
    }

    /** Counts the caller against the limits, until it runs the result. An overflow handler's tasks are exempt. */
    Runnable enter(Object who) {
        if (group == null || Task.isTakenOver()) {
            return () -> {};
        }
        group.enter(who, tenant, rules);
        return () -> group.leave(tenant);
    }

    void noteStart(long earliest) {
        if (group != null && !Task.isTakenOver()) {
            group.noteStart(earliest, rules);
        }
    }
}
