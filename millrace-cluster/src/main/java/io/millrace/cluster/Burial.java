package io.millrace.cluster;

import org.jspecify.annotations.Nullable;

/** Puts a task in the dead letters, tells its submitter, and says so in the log. One serves a whole node. */
final class Burial {
    private final NodeConfig config;
    private final Names names;
    private final Counters counters;
    private final Log.Throttle log = new Log.Throttle();

    Burial(NodeConfig config, Names names, Counters counters) {
        this.config = config;
        this.names = names;
        this.counters = counters;
    }

    Settler.Settlement of(Delivery task, Failure failure) {
        counters.deadLettered.increment();
        return new Settler.Settlement()
                .send(names.dead, task.toDeadLetter(failure))
                .reply(task, Reply.of(task.token, failure))
                .end(task, names);
    }

    /** Call it with no lock held. */
    void report(Delivery task, Failure failure, @Nullable Throwable thrown) {
        log.warn(
                () -> config.subject() + ": task '" + task.type + "' " + task.id() + " ended as " + failure.reason()
                        + ": " + failure.message(),
                thrown);
    }
}
