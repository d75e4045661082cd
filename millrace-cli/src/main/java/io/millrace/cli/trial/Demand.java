package io.millrace.cli.trial;

import io.millrace.Sizing;
import io.millrace.cli.scenario.PoolSettings;
import io.millrace.cli.scenario.Workload;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** What the mean task asks of the machine, in nanoseconds. */
public record Demand(double cpu, double waiting) {
    /** Even a task that only waits costs about this much, to wake its thread twice. */
    private static final long LEAST_CPU = 50_000;

    /** Returns what a workload's distributions ask. The user's code is unknown here, and counts as nothing. */
    public static Demand planned(Workload workload) {
        return of(new Plan(workload));
    }

    /** Returns the same for each class. */
    public static List<Demand> plannedByClass(Workload workload) {
        Plan plan = new Plan(workload);
        return IntStream.range(0, workload.classes().size())
                .mapToObj(index -> of(plan, task -> plan.classIndex[task] == index))
                .toList();
    }

    static Demand of(Plan plan) {
        return of(plan, task -> true);
    }

    private static Demand of(Plan plan, IntPredicate included) {
        return new Demand(
                IntStream.range(0, plan.size)
                        .filter(included)
                        .mapToDouble(i -> plan.cpu[i])
                        .average()
                        .orElse(0),
                IntStream.range(0, plan.size)
                        .filter(included)
                        .mapToDouble(i -> plan.waiting[i])
                        .average()
                        .orElse(0));
    }

    /** Returns a percentile of the tasks' own time, in one class or in all. No pool can answer faster. */
    public static double ownTime(Workload workload, OptionalInt onlyClass, double percentile) {
        Plan plan = new Plan(workload);
        return new Sample(IntStream.range(0, plan.size)
                        .filter(i -> onlyClass.isEmpty() || plan.classIndex[i] == onlyClass.getAsInt())
                        .mapToLong(i -> (long) (plan.cpu[i] + plan.waiting[i])))
                .percentile(percentile);
    }

    /** Returns cores &times; (1 + wait / compute), within the limit on threads. */
    public int textbookThreads(int cores) {
        Duration compute = Duration.ofNanos(Math.max(LEAST_CPU, Math.round(cpu)));
        return Math.min(
                PoolSettings.MAX_THREADS,
                Sizing.estimateThreads(cores, Duration.ofNanos(Math.round(waiting)), compute));
    }
}
