package io.millrace.internal.support;

import java.util.concurrent.CancellationException;

/**
 * Why the pool cancelled a task: it was dropped, handed back or no longer needed. It has no stack trace, because these
 * are made in numbers, by a thread whose stack says nothing about the task.
 */
public class PoolCancellation extends CancellationException {
    private static final long serialVersionUID = 1L;

    public PoolCancellation(String message) {
        super(message);
    }

    @Override
    public synchronized Throwable fillInStackTrace() {
        return this;
    }
}
