package io.millrace.monitor;

import java.util.List;

/**
 * Tasks that ended or were refused, one by one. Each array has an entry for each task, since a row apiece would be
 * costly in JMX. Times are in nanoseconds.
 *
 * @param next the cursor to ask with next time
 * @param missed how many tasks after the cursor that was given are no longer kept
 * @param now the time of this reading, on the clock of {@code submitted}
 * @param kinds the kinds that {@code kind} indexes
 * @param tenant a hash of the task's tenant; 0 for none
 * @param weight how many tasks it stands for
 * @param submitted when it was submitted, or as a timer fell due
 * @param waiting from then until its start
 * @param running from its start to its end; -1 if it was refused
 * @param computing the processor time in its run; -1 if that was not measured
 * @param blocked the time in its run in which it neither computed nor lacked a core; -1 with {@code computing}
 */
@SuppressWarnings("ArrayRecordComponent")
public record TraceData(
        long next,
        long missed,
        long now,
        List<Kind> kinds,
        int[] kind,
        int[] tenant,
        int[] weight,
        long[] submitted,
        long[] waiting,
        long[] running,
        long[] computing,
        long[] blocked) {

    /**
     * What some tasks have in common.
     *
     * @param group the name of their group; empty for none
     */
    public record Kind(String name, String priority, String group) {}
}
