package io.millrace.stress.chaos;

/** What can happen in a round. Each round allows a random subset, since one feature can hide another's faults. */
enum Move {
    EXECUTE(12),
    TRY_EXECUTE(4),
    SUBMIT(12),
    FORK(3),
    SCHEDULE(4),
    ASYNC(4),
    SCOPE(2),
    GRAPH(1),
    REPEAT(1),
    STAGE(4),
    INVOKE(1),
    BATCH(1),
    FOR_EACH(1),
    BORROW(1),
    CANCEL(6),
    WAIT(3),
    INTERRUPT(1),
    RECONFIGURE(1),
    PAUSE(1),
    RECONFIGURE_GROUP(1),
    PAUSE_GROUP(1),
    CANCEL_WAITING(1),
    INSPECT(1),
    REST(1),
    // These are options of tasks, and not steps of an actor.
    PRIORITIES(0),
    KEYS(0),
    GROUPS(0),
    RATES(0),
    TENANTS(0),
    RETRIES(0),
    TIMEOUTS(0),
    THROWING(0),
    BLOCKING(0),
    SCARCITY(0),
    NESTING(0);

    final int weight;

    Move(int weight) {
        this.weight = weight;
    }
}
