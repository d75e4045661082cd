package io.millrace.cli.tune;

import io.millrace.cli.scenario.GroupSettings;
import io.millrace.cli.scenario.TaskClass;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.trial.Result;
import io.millrace.cli.tune.Attempt.Stage;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Decides which classes need a group, and finds the limits of all groups together: each run tells about each. */
final class GroupSearch {
    /** The most runs of each of its two steps. */
    static final int MOST_RUNS = 4;

    private static final int CROWD_TASKS_PER_PERMIT = 3;
    private static final int LARGEST_CROWD = 50_000;

    private final Lab lab;
    private final Workload probe;
    private final int mostThreads;
    private final List<GroupLimit> groups;
    private final int threadsOfTheRest;

    /** {@code first} is the run with the defaults, and with the scenario's own groups. */
    GroupSearch(Lab lab, Workload probe, Attempt first, int cores, int mostThreads) {
        this.lab = lab;
        this.probe = probe;
        this.mostThreads = mostThreads;
        List<GroupSettings> all = withNewGroups(first.limits().groups(), probe, first.result());
        groups = all.stream()
                .map(group -> new GroupLimit(group, probe, lab.goal, first.result(), mostThreads))
                .toList();
        Predicate<TaskClass> ungrouped = type -> isUngrouped(type, all);
        threadsOfTheRest = probe.classes().stream().anyMatch(ungrouped)
                ? Math.max(cores, GroupLoad.of(probe, first.result(), ungrouped).roomy())
                : 0;
    }

    /** Adds a group for each resource, and one for each class whose code failed beside others. */
    private static List<GroupSettings> withNewGroups(List<GroupSettings> given, Workload workload, Result first) {
        List<GroupSettings> groups = new ArrayList<>(given);
        List<TaskClass> classes = workload.classes();
        IntStream.range(0, workload.resources().size())
                .forEach(index -> add(
                        workload.resources().get(index).name(),
                        classes.stream()
                                .filter(type -> type.resource() == index)
                                .toList(),
                        groups));
        IntStream.range(0, classes.size())
                .filter(index ->
                        classes.size() > 1 && first.classes().get(index).failed() > 0)
                .mapToObj(classes::get)
                .forEach(type -> add(type.name(), List.of(type), groups));
        return groups;
    }

    private static void add(String wanted, List<TaskClass> classes, List<GroupSettings> groups) {
        List<String> members = classes.stream()
                .filter(type -> isUngrouped(type, groups))
                .map(TaskClass::name)
                .toList();
        List<String> taken =
                groups.stream().map(group -> Values.tidy(group.name())).toList();
        String name = wanted;
        for (int number = 2; taken.contains(Values.tidy(name)); number++) {
            name = wanted + "-" + number;
        }
        if (!members.isEmpty()) {
            groups.add(GroupSettings.of(name, members));
        }
    }

    private static boolean isUngrouped(TaskClass type, List<GroupSettings> groups) {
        return groups.stream().noneMatch(group -> group.holds(type));
    }

    /** Leaves {@code reserve} of the budget unspent. */
    void run(long reserve) throws InterruptedException {
        boolean moved = !groups.isEmpty();
        for (int run = 0; moved && run < MOST_RUNS && lab.affords(probe, reserve); run++) {
            Attempt attempt = lab.run(Stage.GROUPS, probe, limits());
            moved = false;
            for (GroupLimit group : groups) {
                moved |= group.adjustTo(attempt);
            }
        }
        for (int run = 0; run < MOST_RUNS; run++) {
            groups.forEach(GroupLimit::aimHigher);
            Workload crowd = crowd();
            if (crowd.tasks() == 0 || !lab.affords(crowd, reserve)) {
                break;
            }
            Result result = lab.run(Stage.GROUP_CROWD, crowd, limits()).result();
            groups.stream().filter(GroupLimit::isUntried).forEach(group -> group.adjustToCrowd(result));
        }
        groups.forEach(GroupLimit::settle);
    }

    /** A burst for each group that is still untried, of the classes that are in it. */
    private Workload crowd() {
        List<Integer> tasks = probe.classes().stream()
                .map(type -> groups.stream()
                        .filter(group -> group.isUntried() && group.settings().holds(type))
                        .mapToInt(group -> Math.min(
                                LARGEST_CROWD,
                                Math.max(
                                        1,
                                        CROWD_TASKS_PER_PERMIT
                                                * group.limit()
                                                / group.settings().classes().size())))
                        .sum())
                .toList();
        return probe.asBursts(tasks);
    }

    /** The groups as they stand, in a pool that has threads enough for all of them. */
    Limits limits() {
        int threads = Math.min(mostThreads, Math.max(Limits.DEFAULTS.maxThreads(), threadsWanted()));
        return Limits.threads(0, threads)
                .withGroups(groups.stream().map(GroupLimit::settings).toList());
    }

    /** With fewer, groups that hang at their limits would leave other work short of threads. 0 with no groups. */
    int threadsWanted() {
        return groups.isEmpty()
                ? 0
                : threadsOfTheRest
                        + groups.stream().mapToInt(GroupLimit::threads).sum();
    }

    /** The rate of the whole workload at which the first group can no longer keep up. */
    double highestRate(Limits limits) {
        return probe.meanRate()
                * IntStream.range(0, limits.groups().size())
                        .mapToDouble(index -> groups.get(index)
                                .load
                                .timesSustainedBy(limits.groups().get(index).config()))
                        .min()
                        .orElse(Double.POSITIVE_INFINITY);
    }

    Optional<String> overload() {
        return groups.stream().flatMap(group -> group.overload().stream()).findFirst();
    }

    Optional<String> blame(Attempt attempt) {
        return attempt.limits().groups().equals(limits().groups())
                ? groups.stream()
                        .flatMap(group -> group.blame(attempt.result()).stream())
                        .findFirst()
                : Optional.empty();
    }
}
