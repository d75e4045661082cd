package io.millrace.internal.worker;

import io.millrace.internal.events.CapturedContext;
import io.millrace.internal.events.Tasks;
import io.millrace.internal.task.Runner;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * A task from {@code execute} that needs only a name or its submitter's context. It is queued as a bare task, which
 * spares it a job's size and atomic steps.
 */
public final class ContextTask implements Runnable, Callable<@Nullable Void>, Tasks.Wrapper {
    // These never change. They are not final because that costs a fence, which the queue provides anyway.
    private Runnable task;
    private @Nullable String name;
    private @Nullable CapturedContext context;

    public ContextTask(Runnable task, @Nullable String name, @Nullable CapturedContext context) {
        this.task = task;
        this.name = name;
        this.context = context;
    }

    void touch() {
        if (context != null) {
            context.touch();
        }
    }

    @Override
    public void run() {
        Runner runner = name == null ? null : Runner.ofCurrentThread();
        if (runner == null) {
            runInContext();
            return;
        }
        String outer = runner.taskName;
        runner.setTaskName(name);
        try {
            runInContext();
        } finally {
            runner.setTaskName(outer);
        }
    }

    private void runInContext() {
        if (context == null) {
            task.run();
        } else {
            context.call(this);
        }
    }

    /** The task alone, for the context to call. */
    @Override
    public @Nullable Void call() {
        task.run();
        return null;
    }

    @Override
    public Object userTask() {
        return task;
    }

    @Override
    public @Nullable String name() {
        return name;
    }

    @Override
    public boolean hidesItsFuture() {
        return Tasks.hidesItsFuture(task);
    }

    @Override
    public Runnable handBack() {
        return task;
    }
}
