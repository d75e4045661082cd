package io.millrace.cluster;

import org.jspecify.annotations.Nullable;

/**
 * Runs the tasks of one type. It may be called again for a task that it has already run, in part or in full.
 *
 * @param <T> what it is given
 * @param <R> the type of the result
 */
@FunctionalInterface
public interface Handler<T extends @Nullable Object, R extends @Nullable Object> {
    /**
     * Runs one attempt.
     *
     * @param task the task's data; or under {@link ClusterBuilder#handleTask}, the whole task
     * @return the result
     * @throws Exception to fail this attempt
     */
    R handle(T task) throws Exception;
}
