package io.millrace.spring;

import io.millrace.Submitter;
import java.util.concurrent.Executor;
import org.springframework.core.task.support.TaskExecutorAdapter;

/** Presents a pool, or a view of one, as Spring's executor. */
final class SubmitterExecutor extends TaskExecutorAdapter implements Dispatcher.Source {
    private final Dispatcher dispatcher;

    SubmitterExecutor(Submitter target, TaskContext context) {
        this(new Dispatcher(target, context));
    }

    private SubmitterExecutor(Dispatcher dispatcher) {
        super((Executor) dispatcher::execute);
        this.dispatcher = dispatcher;
    }

    @Override
    public Dispatcher dispatcher() {
        return dispatcher;
    }
}
