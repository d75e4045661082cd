package io.millrace.internal.diagnosis;

import io.millrace.internal.evidence.Activity;
import io.millrace.internal.evidence.ResourcePool;
import io.millrace.internal.evidence.Stacks;
import io.millrace.internal.evidence.ThreadFacts;
import io.millrace.internal.evidence.ThreadSnapshot;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * The workers that stood in line at one {@link ResourcePool} at one moment.
 *
 * @param length an estimate, if there were too many for all their stacks to be read
 * @param shown some of them, and then a few of the workers that were not in line
 * @param standingFor how long the task of the youngest of them had run
 */
record ResourceLine(
        ResourcePool resource, int length, int busy, List<ThreadSnapshot> shown, List<Long> workers, long standingFor) {

    /** The stacks that are read to see whether there is a line, and then to measure it. */
    private static final int FIRST_STACKS = 8;

    private static final int MAX_STACKS = 48;
    private static final int OTHERS_SHOWN = 4;

    /** Whether even one of these workers is seen to wait at that resource. */
    static boolean hasAnyOf(List<ThreadFacts> busy, ResourcePool resource, Stacks stacks) {
        List<ThreadFacts> parked = busy.stream()
                .filter(worker -> worker.activity() == Activity.AT_SIGNAL)
                .toList();
        return stacks.sampleOf(parked, FIRST_STACKS).stream()
                .flatMap(thread -> ResourcePool.of(thread).stream())
                .anyMatch(at -> at.name().equals(resource.name()));
    }

    /** The lines that hold two or more workers, and an eighth or more of the busy ones. */
    static List<ResourceLine> among(List<ThreadFacts> busy, Stacks stacks) {
        Map<Boolean, List<ThreadFacts>> byParked = busy.stream()
                .filter(worker -> !worker.isLongLived())
                .collect(Collectors.partitioningBy(worker -> worker.activity() == Activity.AT_SIGNAL));
        List<ThreadFacts> parked = byParked.getOrDefault(true, List.of());
        if (parked.size() < 2
                || stacks.sampleOf(parked, FIRST_STACKS).stream()
                        .allMatch(thread -> ResourcePool.of(thread).isEmpty())) {
            return List.of();
        }
        List<ThreadSnapshot> read = stacks.sampleOf(parked, MAX_STACKS);
        Map<String, List<ThreadSnapshot>> byResource = new TreeMap<>();
        for (ThreadSnapshot thread : read) {
            ResourcePool.of(thread)
                    .ifPresent(resource -> byResource
                            .computeIfAbsent(resource.name(), name -> new ArrayList<>())
                            .add(thread));
        }
        List<ResourceLine> lines = new ArrayList<>();
        for (List<ThreadSnapshot> line : byResource.values()) {
            int length = line.size() * parked.size() / read.size();
            if (length >= 2 && 8 * length >= busy.size()) {
                List<ThreadSnapshot> shown = new ArrayList<>(line);
                shown.addAll(stacks.sampleOf(byParked.getOrDefault(false, List.of()), OTHERS_SHOWN));
                lines.add(new ResourceLine(
                        ResourcePool.of(line.get(0)).orElseThrow(),
                        length,
                        busy.size(),
                        shown,
                        2 * line.size() > read.size()
                                ? parked.stream().map(ThreadFacts::id).toList()
                                : List.of(),
                        line.stream()
                                .mapToLong(thread -> thread.runningFor().toNanos())
                                .min()
                                .orElse(0)));
            }
        }
        return lines;
    }
}
