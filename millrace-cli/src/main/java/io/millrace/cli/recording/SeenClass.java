package io.millrace.cli.recording;

import static java.util.Comparator.comparingDouble;
import static java.util.stream.Collectors.flatMapping;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.millrace.Priority;
import io.millrace.cli.recording.SeenTask.Kind;
import io.millrace.cli.scenario.Distribution;
import io.millrace.cli.scenario.Tenants;
import io.millrace.cli.scenario.Workload;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/** The tasks that make one class of a scenario. */
record SeenClass(String name, Kind kind, Tenants tenants, List<SeenTask> tasks) {
    /** With fewer, the tasks whose processor time was not read must help to show the tail. */
    private static final int ENOUGH_METERED = 200;

    /** A sleep cannot be this short, and so little is the error of the clocks. */
    private static final long SHORTEST_WAIT = 30_000;

    /** Those that take the most time come first. If there are too many, the last ones hold the rest of each group. */
    static List<SeenClass> sort(List<SeenTask> tasks) {
        TenantSplit split = new TenantSplit();
        List<SeenClass> kinds = new ArrayList<>();
        tasks.stream()
                .collect(groupingBy(SeenTask::kind, LinkedHashMap::new, toList()))
                .forEach((kind, ofKind) -> split.of(ofKind)
                        .forEach((tenants, own) -> kinds.add(new SeenClass(kind.name(), kind, tenants, own))));
        kinds.sort(comparingDouble(type -> -total(type.tasks, SeenTask::running)));
        Names names = new Names();
        return cutToFit(kinds).stream()
                .map(type -> new SeenClass(names.next(type.name), type.kind, type.tenants, type.tasks))
                .toList();
    }

    private static List<SeenClass> cutToFit(List<SeenClass> kinds) {
        for (int kept = Math.min(kinds.size(), Workload.MAX_CLASSES); kept >= 0; kept--) {
            List<SeenClass> classes = merged(kinds, kept, type -> type.kind.group());
            if (classes.size() <= Workload.MAX_CLASSES) {
                return classes;
            }
        }
        return merged(kinds, Workload.MAX_CLASSES - 1, type -> "");
    }

    private static List<SeenClass> merged(List<SeenClass> kinds, int kept, Function<SeenClass, String> groupOf) {
        List<SeenClass> classes = new ArrayList<>(kinds.subList(0, kept));
        kinds.stream()
                .skip(kept)
                .collect(groupingBy(groupOf, LinkedHashMap::new, flatMapping(type -> type.tasks.stream(), toList())))
                .forEach((group, rest) ->
                        classes.add(new SeenClass("other", new Kind("", Priority.NORMAL, group), Tenants.NONE, rest)));
        return classes;
    }

    private static double total(List<SeenTask> tasks, ToLongFunction<SeenTask> time) {
        return tasks.stream()
                .mapToDouble(task -> (double) task.weight() * Math.max(0, time.applyAsLong(task)))
                .sum();
    }

    /** {@code all} stands in where this class's own tasks say nothing, as when every one was refused. */
    Distribution cpu(List<SeenTask> all) {
        return fit(all, SeenTask::computing, 0, 0);
    }

    Distribution waiting(List<SeenTask> all) {
        return fit(all, SeenTask::blocked, 1, SHORTEST_WAIT);
    }

    private Distribution fit(List<SeenTask> all, ToLongFunction<SeenTask> part, double shareIfUnknown, long least) {
        List<SeenTask> own = tasks.stream().filter(SeenTask::ran).toList();
        List<SeenTask> ran = own.isEmpty() ? all.stream().filter(SeenTask::ran).toList() : own;
        List<SeenTask> metered = ran.stream().filter(SeenTask::isMetered).toList();
        double share = metered.isEmpty()
                ? shareIfUnknown
                : total(metered, part) / Math.max(1, total(metered, SeenTask::running));
        Quantiles times = new Quantiles(metered.size() >= ENOUGH_METERED ? metered : ran, task -> {
            long time = task.isMetered() ? part.applyAsLong(task) : Math.round(share * task.running());
            return time < least ? 0 : time;
        });
        return times.fit(0.01 * new Quantiles(ran, SeenTask::running).at(50));
    }
}
