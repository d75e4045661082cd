package io.millrace;

import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/**
 * Tasks that succeed or fail together, and that do not outlive a block of code. Open one with
 * {@link Submitter#openScope()} in a {@code try}-with-resources statement, submit to it or to its views, and join it.
 * Any thread may call any method. Only Millrace implements this interface.
 *
 * <p>The first task to fail {@linkplain #cancel() cancels} the scope. A task also fails if it times out, or if the pool
 * sheds, drops or stops it; one that you cancel does not. A scope's failure or cancellation reaches the scopes that were
 * opened from it or by its tasks, and no other task.
 */
public interface TaskScope extends Submitter, AutoCloseable {

    /**
     * Waits until every task has ended, or the scope has failed or been cancelled. That includes timers, and tasks that
     * are submitted meanwhile. After a join that returns, the scope can be used again.
     *
     * @throws ExecutionException with the first failure as its cause, and any that came with it suppressed
     * @throws CancellationException if the scope was cancelled
     * @throws InterruptedException if the caller is interrupted; the tasks go on until the scope is closed
     * @throws IllegalStateException if the scope is closed, or the caller is one of its tasks
     */
    void join() throws InterruptedException, ExecutionException;

    /**
     * Like {@link #join()}, with a deadline at which the scope is cancelled.
     *
     * @param timeout how long to wait; zero or less means not at all
     * @throws TimeoutException if the time ran out
     * @throws ExecutionException with the first failure as its cause
     * @throws InterruptedException if the caller is interrupted
     */
    void join(Duration timeout) throws InterruptedException, ExecutionException, TimeoutException;

    /**
     * Cancels every task, and interrupts those that run, without waiting for them. A task that is submitted later does
     * not run either: its future is cancelled at once.
     */
    void cancel();

    /**
     * Cancels what is left, and waits until no task runs, even if the caller is interrupted. The scope then refuses new
     * tasks. Called by one of the scope's own tasks, it does not wait.
     */
    @Override
    void close();

    /**
     * Gives a view whose tasks are in this scope, and run in the given group, with this scope's other options.
     *
     * @param group a group of this scope's pool
     * @return the view
     * @throws IllegalArgumentException if the group is another pool's
     */
    Submitter in(TaskGroup group);
}
