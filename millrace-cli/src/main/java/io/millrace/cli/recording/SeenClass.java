package io.millrace.cli.recording;

import static java.util.Comparator.comparingDouble;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.millrace.Priority;
import io.millrace.cli.recording.SeenTask.Kind;
import io.millrace.cli.scenario.Distribution;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.Workload;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.ToLongFunction;

/** The tasks that make one class of a scenario. */
record SeenClass(String name, Kind kind, List<SeenTask> tasks) {
    /** With fewer, the tasks whose processor time was not read must help to show the tail. */
    private static final int ENOUGH_METERED = 200;

    /** A sleep cannot be this short, and so little is the error of the clocks. */
    private static final long SHORTEST_WAIT = 30_000;

    private static final int ROOM_FOR_A_NUMBER = 3;

    /** Those that take the most time come first. If there are too many, the last holds the rest. */
    static List<SeenClass> sort(List<SeenTask> tasks) {
        List<SeenClass> kinds =
                tasks.stream().collect(groupingBy(SeenTask::kind, LinkedHashMap::new, toList())).entrySet().stream()
                        .map(kind -> new SeenClass(label(kind.getKey().name()), kind.getKey(), kind.getValue()))
                        .sorted(comparingDouble(type -> -total(type.tasks, SeenTask::running)))
                        .toList();
        if (kinds.size() <= Workload.MAX_CLASSES) {
            return namedApart(kinds);
        }
        List<SeenClass> kept = new ArrayList<>(kinds.subList(0, Workload.MAX_CLASSES - 1));
        List<SeenTask> rest = kinds.stream()
                .skip(kept.size())
                .flatMap(type -> type.tasks.stream())
                .toList();
        kept.add(new SeenClass("other", new Kind("", Priority.NORMAL, ""), rest));
        return namedApart(kept);
    }

    /** A name as a scenario allows it. A Java class loses its package. */
    static String label(String name) {
        String plain = name.replaceFirst("^([a-z_]\\w*\\.)+(?=[A-Z])", "")
                .replaceAll("[\\p{C}\\p{Z}]+", " ")
                .strip();
        int end = Math.min(plain.length(), Values.MAX_NAME_LENGTH - ROOM_FOR_A_NUMBER);
        return end == 0
                ? "task"
                : plain.substring(0, Character.isHighSurrogate(plain.charAt(end - 1)) ? end - 1 : end)
                        .strip();
    }

    private static List<SeenClass> namedApart(List<SeenClass> classes) {
        Set<String> taken = new HashSet<>();
        List<SeenClass> named = new ArrayList<>();
        for (SeenClass type : classes) {
            String name = type.name;
            for (int number = 2; !taken.add(Values.tidy(name)); number++) {
                name = type.name + " " + number;
            }
            named.add(new SeenClass(name, type.kind, type.tasks));
        }
        return named;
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
