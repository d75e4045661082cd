package io.millrace.internal.inspect;

import io.millrace.internal.group.Group;
import io.millrace.internal.group.Permit;
import io.millrace.internal.inspect.RunningTask.OnVirtualThread;
import java.util.ArrayList;
import java.util.List;

/**
 * The longest-running of a group's virtual threads. There can be 100,000, so diagnosis follows only these; a task that is
 * stuck comes to be among them.
 *
 * @param weight how many of the group's tasks each stands for
 */
record VirtualSample(List<OnVirtualThread> tasks, double weight) {
    private static final int SIZE = 256;

    /** Long-lived tasks are the oldest of all, and up to so many are passed over to get at the others. */
    private static final int MOST_PASSED_OVER = 16 * SIZE;

    static VirtualSample of(Group group) {
        int all = group.countPermits();
        List<OnVirtualThread> tasks = oldest(group, SIZE);
        if (all <= SIZE) {
            return new VirtualSample(tasks, 1);
        }
        if (tasks.stream().filter(RunningTask::isLongLived).count() > SIZE / 2) {
            List<OnVirtualThread> more = oldest(group, MOST_PASSED_OVER);
            tasks = more.stream().filter(task -> !task.isLongLived()).limit(SIZE).toList();
            all -= (int) more.stream().filter(RunningTask::isLongLived).count();
        }
        return new VirtualSample(tasks, Math.max(1, all / (double) SIZE));
    }

    static List<OnVirtualThread> oldest(Group group, int most) {
        List<OnVirtualThread> tasks = new ArrayList<>();
        for (Permit permit : group.oldestPermits(most)) {
            Thread thread = permit.thread();
            if (thread != null) {
                tasks.add(new OnVirtualThread(thread, permit));
            }
        }
        return tasks;
    }
}
