package io.millrace.cli.recording;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summingLong;
import static java.util.stream.Collectors.toList;

import io.millrace.cli.scenario.Tenants;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A class's tenants share it evenly, so a tenant that sends far more than the others needs a class of its own. */
final class TenantSplit {
    private static final double LEAST_SHARE = 0.15;
    private static final int TIMES_THE_OTHERS = 3;

    /** With fewer tasks, a tenant stands out by chance. */
    private static final int LEAST_TASKS = 20;

    /** A tenant has one name in all classes. The names give away nothing of the service's own. */
    private final Map<Integer, String> names = new HashMap<>();

    /** Divides the tasks of one kind. */
    Map<Tenants, List<SeenTask>> of(List<SeenTask> tasks) {
        Map<Integer, Long> sent = tasks.stream()
                .filter(task -> task.tenant() != 0)
                .collect(groupingBy(SeenTask::tenant, summingLong(SeenTask::weight)));
        long all = sent.values().stream().mapToLong(Long::longValue).sum();
        List<Integer> busiest = sent.keySet().stream()
                .filter(tenant -> standsOut(sent.getOrDefault(tenant, 0L), all, sent.size()))
                .toList();
        Tenants others = new Tenants(null, sent.size() - busiest.size());
        return tasks.stream()
                .collect(groupingBy(
                        task -> task.tenant() == 0
                                ? Tenants.NONE
                                : busiest.contains(task.tenant()) ? named(task.tenant()) : others,
                        LinkedHashMap::new,
                        toList()));
    }

    private static boolean standsOut(long own, long all, int tenants) {
        return tenants == 1
                || (own >= LEAST_TASKS
                        && own > LEAST_SHARE * all
                        && own * (tenants - 1) > TIMES_THE_OTHERS * (all - own));
    }

    private Tenants named(int tenant) {
        String next = "tenant-" + (names.size() + 1);
        return new Tenants(names.computeIfAbsent(tenant, unused -> next), 1);
    }
}
