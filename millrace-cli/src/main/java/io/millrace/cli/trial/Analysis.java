package io.millrace.cli.trial;

import static io.millrace.cli.scenario.Values.MILLISECOND;
import static io.millrace.cli.scenario.Values.SECOND;

import io.millrace.cli.trial.Figures.Percentile;
import io.millrace.cli.trial.Ledger.Outcome;
import io.millrace.cli.trial.Result.Generator;
import io.millrace.cli.trial.Result.Moment;
import io.millrace.cli.trial.Run.ThreadCount;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Turns a closed ledger into figures. */
final class Analysis {
    private static final int TIMELINE_SLICES = 60;
    private static final long SHORTEST_SLICE = 50 * MILLISECOND;
    private static final int CURVE_POINTS_A_NINE = 12;

    // The generator has not kept up if it is later than both of these.
    private static final double TOLERATED_LATE_MILLIS = 2;
    private static final double TOLERATED_SHARE_OF_P99 = 0.2;

    private final Plan plan;
    private final Ledger ledger;

    /** Until the last task ended, so that working off a backlog lowers the throughput. */
    private final long elapsed;

    Analysis(Plan plan, Ledger ledger) {
        this.plan = plan;
        this.ledger = ledger;
        long lastEnd =
                IntStream.range(0, plan.size).mapToLong(ledger::endedAt).max().orElse(0);
        elapsed = Math.max(plan.workload.duration(), lastEnd);
    }

    Figures all() {
        return figures("all", task -> true);
    }

    List<Figures> byClass() {
        return IntStream.range(0, plan.workload.classes().size())
                .mapToObj(index ->
                        figures(plan.workload.classes().get(index).name(), task -> plan.classIndex[task] == index))
                .toList();
    }

    private Figures figures(String name, IntPredicate included) {
        int[] offered = IntStream.range(0, plan.size).filter(included).toArray();
        int[] accepted = select(offered, task -> ledger.outcome(task) != Outcome.REFUSED);
        int[] started = select(accepted, ledger::hasStarted);
        int[] completed = select(accepted, task -> ledger.outcome(task) == Outcome.COMPLETED);

        Sample latency = new Sample(Arrays.stream(accepted).mapToLong(task -> ledger.endedAt(task) - plan.due[task]));
        Sample wait = new Sample(Arrays.stream(accepted).mapToLong(task -> ledger.leftQueueAt(task) - plan.due[task]));
        double meanRun = Arrays.stream(completed)
                .mapToLong(task -> ledger.endedAt(task) - ledger.leftQueueAt(task))
                .average()
                .orElse(Double.NaN);
        double meanCpu = Arrays.stream(completed)
                .mapToDouble(ledger::cpuTime)
                .filter(cpu -> !Double.isNaN(cpu))
                .average()
                .orElse(Double.NaN);
        return new Figures(
                name,
                offered.length,
                completed.length,
                count(accepted, Outcome.FAILED),
                offered.length - accepted.length,
                count(accepted, Outcome.EXPIRED),
                count(accepted, Outcome.UNFINISHED),
                (double) completed.length * SECOND / elapsed,
                latency.mean() / MILLISECOND,
                latency.percentile(50) / MILLISECOND,
                latency.percentile(99) / MILLISECOND,
                latency.percentile(99.9) / MILLISECOND,
                latency.percentile(100) / MILLISECOND,
                wait.mean() / MILLISECOND,
                wait.percentile(99) / MILLISECOND,
                meanRun / MILLISECOND,
                meanCpu / MILLISECOND,
                mostAtOnce(
                        Arrays.stream(started).mapToLong(ledger::leftQueueAt),
                        Arrays.stream(started).mapToLong(ledger::endedAt)),
                mostAtOnce(
                        Arrays.stream(accepted).mapToLong(task -> plan.due[task]),
                        Arrays.stream(accepted).mapToLong(ledger::leftQueueAt)),
                meanCpu * completed.length / elapsed,
                curve(latency));
    }

    private static int[] select(int[] tasks, IntPredicate test) {
        return Arrays.stream(tasks).filter(test).toArray();
    }

    private long count(int[] tasks, Outcome outcome) {
        return Arrays.stream(tasks)
                .filter(task -> ledger.outcome(task) == outcome)
                .count();
    }

    /** The most intervals that overlap. One that ends as another begins does not overlap it. */
    private static int mostAtOnce(LongStream beginnings, LongStream endings) {
        long[] begins = beginnings.sorted().toArray();
        long[] ends = endings.sorted().toArray();
        int most = 0;
        int over = 0;
        for (int begun = 1; begun <= begins.length; begun++) {
            while (over < ends.length && ends[over] <= begins[begun - 1]) {
                over++;
            }
            most = Math.max(most, begun - over);
        }
        return most;
    }

    /** Evenly spaced in nines (90%, 99%, 99.9%), as far as there are tasks to tell them apart. */
    private static List<Percentile> curve(Sample latency) {
        List<Percentile> points = new ArrayList<>();
        for (int point = 1; point <= CURVE_POINTS_A_NINE * Math.log10(latency.size()); point++) {
            double percentile = 100 * (1 - Math.pow(10, (double) -point / CURVE_POINTS_A_NINE));
            points.add(new Percentile(percentile, latency.percentile(percentile) / MILLISECOND));
        }
        return points;
    }

    /** Slices depend on the workload alone, so that every pool's timeline lines up. */
    List<Moment> timeline(List<ThreadCount> threadCounts) {
        long longest = plan.workload.duration() + plan.workload.drain();
        long slice = Math.max(SHORTEST_SLICE, Math.max(plan.workload.duration(), longest / 10) / TIMELINE_SLICES);
        int slices = (int) (elapsed / slice) + 1;
        long[] due = new long[slices];
        long[] left = new long[slices];
        long[] completed = new long[slices];
        for (int task = 0; task < plan.size; task++) {
            due[(int) (plan.due[task] / slice)]++;
            Outcome outcome = ledger.outcome(task);
            if (outcome != Outcome.UNFINISHED || ledger.hasStarted(task)) {
                left[(int) (ledger.leftQueueAt(task) / slice)]++;
            }
            if (outcome == Outcome.COMPLETED) {
                completed[(int) (ledger.endedAt(task) / slice)]++;
            }
        }

        List<Moment> moments = new ArrayList<>();
        double seconds = (double) slice / SECOND;
        long queued = 0;
        int count = 0;
        // The last slice is cut short, and would show a rate that never was.
        for (int i = 0; i < Math.max(1, slices - 1); i++) {
            queued += due[i] - left[i];
            while (count + 1 < threadCounts.size()
                    && threadCounts.get(count + 1).time() <= (i + 1) * slice) {
                count++;
            }
            int threads = threadCounts.get(count).threads();
            moments.add(new Moment((i + 1) * seconds, due[i] / seconds, completed[i] / seconds, queued, threads));
        }
        return moments;
    }

    Generator generator(Lateness lateness, Figures all) {
        double lateMillis = (double) lateness.p99() / MILLISECOND;
        long neverSubmitted = plan.size - lateness.submitted();
        boolean late = lateMillis > TOLERATED_LATE_MILLIS && lateMillis > TOLERATED_SHARE_OF_P99 * all.p99Millis();
        boolean keptUp = !late && neverSubmitted == 0;
        boolean heldUpByPool = late ? lateness.ownP99() < lateness.p99() / 2 : lateness.isSubmitting();
        return new Generator(keptUp, !keptUp && heldUpByPool, lateMillis, neverSubmitted);
    }
}
