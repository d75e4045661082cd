package io.millrace.cli.tune;

import io.millrace.cli.scenario.GroupSettings;
import io.millrace.cli.scenario.PoolSettings;
import io.millrace.cli.scenario.PoolSettings.Setting;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.trial.Result;
import io.millrace.cli.trial.Trials;
import io.millrace.cli.tune.Attempt.Stage;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.LongSupplier;

/** Makes the runs, and keeps their record and the time budget. */
final class Lab {
    interface Bench {
        Result measure(Workload workload, PoolSettings settings, Stage stage) throws InterruptedException;
    }

    final Goal goal;
    final long budget;
    private final Bench bench;
    private final LongSupplier elapsed;
    private final List<Attempt> attempts = new ArrayList<>();
    private List<GroupSettings> groups = List.of();

    Lab(Goal goal, long budget, Bench bench, LongSupplier elapsed) {
        this.goal = goal;
        this.budget = budget;
        this.bench = bench;
        this.elapsed = elapsed;
    }

    /** How long a run takes if it leaves no backlog. */
    static long cost(Workload workload) {
        return workload.warmup() + workload.duration() + Trials.OVERHEAD;
    }

    /** True if the run would leave this much of the budget even after draining a backlog. */
    boolean affords(Workload workload, long reserve) {
        return elapsed.getAsLong() + cost(workload) + workload.drain() + reserve <= budget;
    }

    Attempt run(Stage stage, Workload workload, Limits limits) throws InterruptedException {
        // A queue that blocks hides that it was full; one that refuses shows it.
        PoolSettings settings =
                stage == Stage.CAPACITY ? limits.toSettings().with(Setting.WHEN_FULL, "reject") : limits.toSettings();
        Result result = bench.measure(workload, settings, stage);
        boolean met = (stage == Stage.CROWD || stage == Stage.GROUP_CROWD)
                ? result.all().failed() == 0
                : goal.isMetBy(result);
        Attempt attempt = new Attempt(stage, limits, workload.meanRate(), goal.millis(result), met, result);
        attempts.add(attempt);
        return attempt;
    }

    /** Fixes the groups for the rest of the search. */
    void settleOn(List<GroupSettings> chosen) {
        groups = chosen;
    }

    List<GroupSettings> groups() {
        return groups;
    }

    Limits threads(int min, int max) {
        return Limits.threads(min, max).withGroups(groups);
    }

    /** The runs with the groups that were settled on. Others say nothing about how many threads those can bear. */
    List<Attempt> comparable() {
        return attempts.stream()
                .filter(attempt -> attempt.stage() != Stage.GROUP_CROWD
                        && attempt.limits().groups().equals(groups))
                .toList();
    }

    boolean hasSeenFailures() {
        return attempts.stream().anyMatch(Attempt::hadFailures);
    }

    /** The fewest tasks at once with which some have failed. */
    OptionalInt failingConcurrency() {
        return comparable().stream()
                .filter(Attempt::hadFailures)
                .mapToInt(Attempt::concurrency)
                .min();
    }

    List<Attempt> attempts() {
        return List.copyOf(attempts);
    }
}
