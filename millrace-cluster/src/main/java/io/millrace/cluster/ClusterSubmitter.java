package io.millrace.cluster;

import io.millrace.Priority;
import io.millrace.TaskRejectedException;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A way to give tasks to a cluster: the {@link Cluster} itself, or a view of it that adds options. Views are immutable,
 * cheap and thread-safe, and they combine.
 *
 * <p>Submitting does not wait for the broker, unless 8,192 tasks or 32 MiB already do. A refusal by the broker
 * therefore fails the future, with {@link TaskRejectedException}.
 */
public interface ClusterSubmitter {
    /**
     * Stores a task, for any node that handles its type.
     *
     * @param type the task's type
     * @param data its data, which is encoded before this returns
     * @param <T> the type of the data
     * @param <R> the type of the result
     * @return its future
     * @throws IllegalArgumentException if the data cannot be encoded, or takes more than 256 KiB
     * @throws TaskRejectedException if the node is closed, or the wait for the broker timed out or was interrupted
     */
    <T extends @Nullable Object, R extends @Nullable Object> ClusterFuture<R> submit(TaskType<T, R> type, T data);

    /**
     * Like {@link #submit}, for a task whose result nobody wants. Once it is stored, this node keeps nothing of it.
     *
     * @param type the task's type
     * @param data its data
     * @param <T> the type of the data
     * @return a future like {@link ClusterFuture#stored()}
     */
    <T extends @Nullable Object> CompletableFuture<@Nullable Void> execute(TaskType<T, ?> type, T data);

    /**
     * Gives tasks a priority. A task with a key has it only on its node, once it is that key's turn.
     *
     * @param priority the priority
     * @return the view
     */
    ClusterSubmitter withPriority(Priority priority);

    /**
     * Orders tasks by a key. Tasks with equal keys run one at a time, in the order stored, whatever their types and
     * priorities. One thread's tasks are stored in the order that it submitted them.
     *
     * @param key a string, number, character, boolean, enum, {@link UUID} or record. Keys are compared as text, a
     *     record's being its JSON, and may have up to 1,024 characters.
     * @return the view
     */
    ClusterSubmitter withKey(Object key);

    /**
     * Gives a task an id of your own, so that sending it again does not run it twice. The broker remembers the
     * cluster's last 100,000 such ids. A repeat counts as stored, and its future fails with
     * {@link DuplicateTaskException}.
     *
     * @param id from 1 to 1,024 characters
     * @return the view
     */
    ClusterSubmitter withId(String id);

    /**
     * Holds tasks back. A delayed task counts against the capacity, and takes its place among its key's tasks only
     * when it is due.
     *
     * @param delay zero or less means now
     * @return the view
     */
    ClusterSubmitter withDelay(Duration delay);

    /**
     * Limits how long tasks wait, from when they are due. One that has not started in time goes to the dead letters,
     * and its future fails with {@link TimeoutException}.
     *
     * @param timeout more than zero
     * @return the view
     */
    ClusterSubmitter withQueueTimeout(Duration timeout);

    /**
     * Limits how long each attempt runs. One that runs longer is interrupted, and its future fails with
     * {@link TimeoutException}. It keeps its key until it returns, and then goes to the dead letters without a retry.
     *
     * @param timeout more than zero
     * @return the view
     */
    ClusterSubmitter withRunTimeout(Duration timeout);
}
