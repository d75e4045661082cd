package io.millrace.cli.report;

import io.millrace.cli.scenario.GroupSettings;
import io.millrace.cli.scenario.Recorded;
import io.millrace.cli.scenario.Scenario;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.terminal.Text;
import io.millrace.cli.trial.Figures;
import io.millrace.cli.trial.PoolKind;
import io.millrace.cli.trial.Result;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A finished load test, and what a reader must know to judge its figures. */
public record Report(Scenario scenario, List<Result> results) {
    private static final Set<GroupSettings.Key> LIMITS =
            Set.of(GroupSettings.Key.LIMIT, GroupSettings.Key.LIMIT_PER_TENANT, GroupSettings.Key.RATE);

    /** Returns one line on the load and the machine. */
    public String summary() {
        Workload workload = scenario.workload();
        return Text.format(
                "%,d tasks in %s (%s a second, %s arrivals); %d cores, Java %s",
                workload.tasks(),
                Values.showTime((double) workload.duration()),
                Values.threeFigures(workload.meanRate()),
                Values.word(workload.arrivals()),
                Runtime.getRuntime().availableProcessors(),
                System.getProperty("java.version"));
    }

    /** Returns the warnings and remarks, each naming its pool. */
    public List<String> notes() {
        return results.stream()
                .flatMap(result -> notes(result).stream().map(note -> result.pool() + ": " + note))
                .toList();
    }

    private List<String> notes(Result result) {
        List<String> notes = new ArrayList<>();
        if (result.wasDisturbed()) {
            notes.add(Text.format(
                    "this virtual machine's host took %.0f%% of the processor time during the run; run it again.",
                    100 * result.stolenShare()));
        }
        if (!result.generator().keptUp()) {
            notes.add(generatorNote(result.generator()));
        }
        if (result.all().unfinished() > 0) {
            notes.add(Text.format(
                    "%,d tasks were unfinished at the end. They count with their age then, so true latencies are higher.",
                    result.all().unfinished()));
        }
        if (result.all().refused() > 0) {
            notes.add(Text.format(
                    "%s%% of tasks were refused, and have no latency.",
                    Values.threeFigures(
                            100.0 * result.all().refused() / result.all().offered())));
        }
        if (result.firstFailure() != null) {
            notes.add("the first task to fail threw " + result.firstFailure());
        }
        if (result.warmupLeftOver()) {
            notes.add("tasks of the warm-up were still running when the measured run began.");
        }
        results.stream()
                .filter(baseline -> baseline.isOf(PoolKind.BASELINE) && !result.isOf(PoolKind.BASELINE))
                .forEach(baseline -> notes.add(besideBaseline(result, baseline)));
        if (result.isOf(PoolKind.MILLRACE) && results.size() > 1) {
            groupsThatHoldBack()
                    .ifPresent(groups -> notes.add("only this pool keeps to the limits of " + groups
                            + ". The others run those tasks as soon as they have a thread."));
        }
        if (scenario.recorded() != null && result.isOf(PoolKind.MILLRACE)) {
            notes.add(besideService(result.all(), scenario.recorded()));
        }
        ErlangC.meanWaitMillis(scenario.workload(), result)
                .ifPresent(theory -> notes.add(Text.format(
                        "Erlang C predicts a mean queue wait of %s ms for these tasks; %s ms was measured (%+.1f%%).",
                        Values.threeFigures(theory),
                        Values.threeFigures(result.all().meanQueueWaitMillis()),
                        100 * (result.all().meanQueueWaitMillis() / theory - 1))));
        return notes;
    }

    private Optional<String> groupsThatHoldBack() {
        List<String> names = scenario.pool().groups().stream()
                .filter(group -> !Collections.disjoint(group.values().keySet(), LIMITS))
                .map(GroupSettings::name)
                .toList();
        return names.isEmpty()
                ? Optional.empty()
                : Optional.of((names.size() == 1 ? "the group " : "the groups ") + String.join(", ", names));
    }

    private static String besideBaseline(Result result, Result baseline) {
        Figures before = baseline.all();
        return Text.format(
                "against the baseline, throughput %s, p50 %s, p99 %s; %,d tasks lost against %,d; %,d threads against %,d.",
                change(result.all().throughput(), before.throughput()),
                change(result.all().p50Millis(), before.p50Millis()),
                change(result.all().p99Millis(), before.p99Millis()),
                result.all().lost(),
                before.lost(),
                result.peakThreads(),
                baseline.peakThreads());
    }

    private static String besideService(Figures replay, Recorded service) {
        return Text.format(
                "against the recorded service, throughput %s, p50 %s, p99 %s.",
                change(replay.throughput(), service.throughput()),
                change(replay.p50Millis() * Values.MILLISECOND, (double) service.p50()),
                change(replay.p99Millis() * Values.MILLISECOND, (double) service.p99()));
    }

    private static String change(double after, double before) {
        double ratio = after / before;
        return Double.isFinite(ratio) ? Text.format("%+,d%%", Math.round(100 * (ratio - 1))) : "unknown";
    }

    private static String generatorNote(Result.Generator generator) {
        String cause = generator.heldUpByPool()
                ? "the load generator could not keep up, because the pool held it in execute"
                : "the load generator could not keep up, because the machine was too busy or the rate too high";
        return generator.neverSubmitted() > 0
                ? Text.format("%s. %,d tasks were never submitted.", cause, generator.neverSubmitted())
                : Text.format(
                        "%s. Latencies include its delay, %s ms at p99.",
                        cause, Values.threeFigures(generator.p99LateMillis()));
    }
}
