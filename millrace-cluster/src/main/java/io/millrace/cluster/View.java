package io.millrace.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.Priority;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The options of a submission. Times are in milliseconds, and 0 means none. */
record View(
        Submissions submissions,
        Priority priority,
        @Nullable String key,
        @Nullable String id,
        long delay,
        long queueTimeout,
        long runTimeout)
        implements ClusterSubmitter {

    private static final int MAX_TEXT = 1024;

    View(Submissions submissions) {
        this(submissions, Priority.NORMAL, null, null, 0, 0, 0);
    }

    @Override
    public <T extends @Nullable Object, R extends @Nullable Object> ClusterFuture<R> submit(
            TaskType<T, R> type, T data) {
        return submissions.submit(type, envelope(type.name(), type.encodeData(data), submissions.nodeId));
    }

    @Override
    public <T extends @Nullable Object> CompletableFuture<@Nullable Void> execute(TaskType<T, ?> type, T data) {
        return submissions.execute(envelope(type.name(), type.encodeData(data), null));
    }

    private Envelope envelope(String type, byte[] data, @Nullable String replyTo) {
        long due = System.currentTimeMillis() + delay;
        return new Envelope(
                submissions.nextToken(),
                id,
                type,
                priority,
                key,
                replyTo,
                runTimeout,
                // The clock drops the fraction of a millisecond, and a task must not start early.
                delay == 0 ? 0 : due + 1,
                queueTimeout == 0 ? 0 : due + queueTimeout + 1,
                data);
    }

    @Override
    public ClusterSubmitter withPriority(Priority priority) {
        return new View(submissions, requireNonNull(priority, "priority"), key, id, delay, queueTimeout, runTimeout);
    }

    @Override
    public ClusterSubmitter withKey(Object key) {
        String text = textOf(requireNonNull(key, "key"));
        Check.that(text.length() <= MAX_TEXT, "The key", text.length() + " characters long", "at most " + MAX_TEXT);
        return new View(submissions, priority, text, id, delay, queueTimeout, runTimeout);
    }

    @Override
    public ClusterSubmitter withId(String id) {
        return new View(
                submissions, priority, key, Check.text("The id", id, MAX_TEXT), delay, queueTimeout, runTimeout);
    }

    @Override
    public ClusterSubmitter withDelay(Duration delay) {
        return new View(submissions, priority, key, id, Check.millis(delay), queueTimeout, runTimeout);
    }

    @Override
    public ClusterSubmitter withQueueTimeout(Duration timeout) {
        long millis = Check.millis(Check.positive("The queue timeout", timeout));
        return new View(submissions, priority, key, id, delay, millis, runTimeout);
    }

    @Override
    public ClusterSubmitter withRunTimeout(Duration timeout) {
        long millis = Check.millis(Check.positive("The run timeout", timeout));
        return new View(submissions, priority, key, id, delay, queueTimeout, millis);
    }

    /** Other classes may print differently in each JVM, which would break a key's order without a word. */
    private static String textOf(Object key) {
        if (key instanceof Enum<?> constant) {
            return constant.name();
        }
        if (key instanceof Record) {
            return new String(JsonCodec.DEFAULT.encode(key, key.getClass()), UTF_8);
        }
        boolean plain = key instanceof CharSequence
                || key instanceof Number
                || key instanceof Character
                || key instanceof Boolean
                || key instanceof UUID;
        Check.that(
                plain,
                "The key",
                "a " + key.getClass().getName(),
                "a string, number, character, boolean, enum, UUID or record");
        return key.toString();
    }
}
