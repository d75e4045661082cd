package io.millrace.internal.inspect;

import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Numbers the tasks that are listed. No task has a number otherwise, so a pool that is never asked pays nothing. Those
 * listed longest ago are forgotten. Any thread may call any method.
 */
final class TaskIds {
    private static final int MIN_KEPT = 1_000;

    /** The least recently listed first. */
    private final Map<TaskHandle, Long> ids = new LinkedHashMap<>(16, 0.75f, true);

    private final Map<Long, TaskHandle> handles = new HashMap<>();
    private long lastId;
    private int kept = MIN_KEPT;

    /** Makes room for several listings of this length. */
    synchronized void expect(int tasks) {
        kept = Math.max(kept, 4 * tasks);
    }

    synchronized long idOf(TaskHandle handle) {
        Long known = ids.get(handle);
        if (known != null) {
            return known;
        }
        ids.put(handle, ++lastId);
        handles.put(lastId, handle);
        if (ids.size() > kept) {
            Iterator<Long> oldest = ids.values().iterator();
            handles.remove(oldest.next());
            oldest.remove();
        }
        return lastId;
    }

    synchronized @Nullable TaskHandle find(long id) {
        return handles.get(id);
    }

    synchronized void forget(long id) {
        ids.remove(handles.remove(id));
    }
}
