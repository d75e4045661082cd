package io.millrace;

import java.util.List;

/**
 * What did not finish within {@link TaskPool#shutdownWithin}. As a list, it holds the tasks that never started, in the
 * form that {@link TaskPool#shutdownNow()} gives them. Tasks that were running are only described: to run one of those
 * again would run it twice.
 *
 * <p>Only Millrace implements this interface, and it may gain methods in any release.
 */
public interface UnfinishedWork extends List<Runnable> {
    /** {@return a description of each task that was still running, and was interrupted} */
    List<String> interrupted();

    /** {@return whether everything finished in time: no task was handed back and none was interrupted} */
    default boolean allFinished() {
        return isEmpty() && interrupted().isEmpty();
    }
}
