package io.millrace;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@link Submitter#executeAll} could not take a whole batch. The tasks accepted are always its first ones. */
public final class BatchRejectedException extends TaskRejectedException {
    private static final long serialVersionUID = 1L;

    /** How many tasks were accepted. */
    private final int acceptedCount;

    private final transient @Nullable List<Runnable> rejected;

    /**
     * Creates the exception.
     *
     * @param first the refusal of the first task that was not accepted
     * @param acceptedCount how many tasks were accepted before it
     * @param rejected that task and all after it
     */
    public BatchRejectedException(TaskRejectedException first, int acceptedCount, List<Runnable> rejected) {
        super(
                first.getMessage() + "; of the batch, the first " + acceptedCount + " were accepted and the other "
                        + rejected.size() + " were not",
                first.poolName(),
                first.poolState(),
                first.reason(),
                first.getCause());
        this.acceptedCount = acceptedCount;
        this.rejected = List.copyOf(rejected);
    }

    /** {@return how many tasks, from the start of the batch, were accepted} */
    public int acceptedCount() {
        return acceptedCount;
    }

    /** {@return the tasks that were not accepted, in order; empty in a deserialised copy} */
    public List<Runnable> rejected() {
        return rejected == null ? List.of() : rejected;
    }
}
