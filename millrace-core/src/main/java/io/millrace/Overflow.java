package io.millrace;

import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a submission does when its priority's queue is full and no thread can take it. A policy that does not wait is
 * used only once the pool is at its maximum of threads, or has found that more would not help. After shutdown every policy refuses.
 */
public final class Overflow {
    /** The policies. */
    public enum Kind {
        /** See {@link Overflow#block(Duration)}. */
        BLOCK,
        /** See {@link Overflow#reject()}. */
        REJECT,
        /** See {@link Overflow#callerRuns()}. */
        CALLER_RUNS,
        /** See {@link Overflow#discard()}. */
        DISCARD,
        /** See {@link Overflow#discardOldest()}. */
        DISCARD_OLDEST,
        /** See {@link Overflow#handler(Handler)}. */
        HANDLER
    }

    /** A user's own policy. */
    @FunctionalInterface
    public interface Handler {
        /**
         * Decides about a task that found no room. Called on the submitter's thread; what it throws reaches the
         * submitter, and the task counts as rejected.
         *
         * @param task the task. If it has a future, running it completes that future, and it is a
         *     {@link java.util.concurrent.Future} that can be cancelled. Its key and timeouts no longer apply.
         * @param pool the pool that is full
         * @return true if the handler has run the task or will see that it runs; false to have it
         *     {@linkplain Overflow#discard() discarded}
         */
        boolean takeOver(Runnable task, TaskPool pool);
    }

    private final Kind kind;
    private final @Nullable Duration timeout;
    private final @Nullable Handler handler;

    private Overflow(Kind kind, @Nullable Duration timeout, @Nullable Handler handler) {
        this.kind = kind;
        this.timeout = timeout;
        this.handler = handler;
    }

    /**
     * Waits for room, then refuses. A worker waits like anyone, unless nothing else could end its wait; its task is
     * then accepted beyond the capacity, so that pools cannot deadlock on their queues. So is the task of a pool's
     * helper thread or of the JDK's delay thread, which never wait.
     *
     * @param timeout how long to wait; more than zero
     * @return the policy
     */
    public static Overflow block(Duration timeout) {
        return new Overflow(Kind.BLOCK, Settings.positive("block timeout", timeout), null);
    }

    /** {@return the policy of {@link #block(Duration)} with no time limit} */
    public static Overflow block() {
        return new Overflow(Kind.BLOCK, null, null);
    }

    /** {@return the policy that throws {@link TaskRejectedException} at once} */
    public static Overflow reject() {
        return new Overflow(Kind.REJECT, null, null);
    }

    /**
     * Runs the task on the submitter's thread. What it throws goes to its future or to {@code onFailure}, as on a
     * worker. A task that may not start yet, because the pool is paused or its key is taken, waits for room instead,
     * for up to 60 seconds.
     *
     * @return the policy
     */
    public static Overflow callerRuns() {
        return new Overflow(Kind.CALLER_RUNS, null, null);
    }

    /**
     * Drops the new task and cancels its future. The task of a plain {@code CompletableFuture} hides its future, so
     * it is refused instead.
     *
     * @return the policy
     */
    public static Overflow discard() {
        return new Overflow(Kind.DISCARD, null, null);
    }

    /**
     * Drops the oldest waiting task of the same priority, and cancels its future. Continuations, timers and the tasks
     * of a plain {@code CompletableFuture} are passed over; if nothing else waits, it acts as {@link #discard()}.
     *
     * @return the policy
     */
    public static Overflow discardOldest() {
        return new Overflow(Kind.DISCARD_OLDEST, null, null);
    }

    /**
     * Leaves the decision to the user's code.
     *
     * @param handler decides about each task that finds no room
     * @return the policy
     */
    public static Overflow handler(Handler handler) {
        return new Overflow(Kind.HANDLER, null, Objects.requireNonNull(handler, "handler"));
    }

    /**
     * Reads a policy from text: what {@link #toString()} writes, or the like, as {@link Sizing#parse} does. So
     * {@code caller-runs}, {@code block(1.5s)} and {@code block 1500 ms} all work. Plain {@code block} has no time
     * limit, and a {@linkplain #handler handler} cannot be given as text.
     *
     * @param text at most 200 characters
     * @return the policy
     * @throws IllegalArgumentException if the text names no policy, or its timeout is not allowed
     */
    public static Overflow parse(String text) {
        PolicyText call =
                new PolicyText("whenFull", text, "block, block(5s), reject, callerRuns, discard or discardOldest");
        return switch (call.signature()) {
            case "block/0" -> block();
            case "block/1" -> block(call.time(0));
            case "reject/0" -> reject();
            case "callerruns/0" -> callerRuns();
            case "discard/0" -> discard();
            case "discardoldest/0" -> discardOldest();
            default -> throw call.invalid();
        };
    }

    /** {@return which policy this is} */
    public Kind kind() {
        return kind;
    }

    /** {@return the time limit of a {@link #block(Duration)} policy} */
    public Optional<Duration> timeout() {
        return Optional.ofNullable(timeout);
    }

    /** {@return the handler of a {@link #handler(Handler)} policy} */
    public Optional<Handler> userHandler() {
        return Optional.ofNullable(handler);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Overflow that
                && kind == that.kind
                && Objects.equals(timeout, that.timeout)
                && Objects.equals(handler, that.handler);
    }

    @Override
    public int hashCode() {
        return Objects.hash(kind, timeout, handler);
    }

    @Override
    public String toString() {
        return switch (kind) {
            case BLOCK -> timeout == null ? "block()" : "block(" + Settings.describe(timeout) + ")";
            case REJECT -> "reject()";
            case CALLER_RUNS -> "callerRuns()";
            case DISCARD -> "discard()";
            case DISCARD_OLDEST -> "discardOldest()";
            case HANDLER -> "handler(...)";
        };
    }
}
