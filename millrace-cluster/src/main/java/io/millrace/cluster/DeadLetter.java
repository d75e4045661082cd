package io.millrace.cluster;

import java.time.Instant;
import java.util.Optional;

/** A task that ended without a result. It stays with the broker until it is sent again or discarded. */
public final class DeadLetter {
    /** Why a task ended. */
    public enum Reason {
        /** Its handler threw, and it has no attempt left. */
        FAILED,
        /** Its node was lost again and again while it ran, so it probably kills its JVM. */
        CRASHED,
        /** Its data cannot be decoded, or its format is newer than the node that took it. */
        UNREADABLE,
        /** It did not start within its queue timeout. */
        EXPIRED,
        /** It ran for longer than its run timeout. */
        TIMED_OUT,
        /** Its queue had been deleted from the broker. */
        NO_QUEUE,
        /** It ran, but its result is too large or cannot be encoded or decoded. This makes no dead letter. */
        BAD_RESULT
    }

    final Delivery delivery;
    private final Failure failure;

    DeadLetter(Delivery delivery) {
        this.delivery = delivery;
        failure = delivery.failure();
    }

    /** {@return the task's id} */
    public String id() {
        return delivery.id();
    }

    /** {@return the name of its type} */
    public String type() {
        return delivery.type;
    }

    /** {@return its key, as text} */
    public Optional<String> key() {
        return Optional.ofNullable(delivery.key);
    }

    /** {@return its data, as it was encoded} */
    public byte[] data() {
        return delivery.body.clone();
    }

    /** {@return why it ended} */
    public Reason reason() {
        return failure.reason();
    }

    /** {@return the reason in words, with the class and message of what was thrown} */
    public String message() {
        return failure.message();
    }

    /** {@return the start of the stack trace of what was thrown; empty if nothing was} */
    public String trace() {
        return failure.trace();
    }

    /** {@return when it ended} */
    public Instant time() {
        return Instant.ofEpochMilli(delivery.message.getTimestamp());
    }

    @Override
    public String toString() {
        return type() + " " + id() + " " + reason() + ": " + message();
    }
}
