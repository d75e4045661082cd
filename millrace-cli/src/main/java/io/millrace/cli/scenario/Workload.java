package io.millrace.cli.scenario;

import io.millrace.cli.terminal.Text;
import java.util.List;

/**
 * The tasks and when they arrive. The same workload always gives the same tasks at the same times.
 *
 * @param warmup how long the pool runs unmeasured first
 * @param drain how long after the last phase tasks may still finish
 */
public record Workload(
        List<TaskClass> classes, List<Phase> phases, Arrivals arrivals, long seed, long warmup, long drain) {

    /** The most tasks in one run, which bounds its memory. */
    public static final int MAX_TASKS = 5_000_000;

    static final long DEFAULT_WARMUP = Values.SECOND;
    static final int DEFAULT_SEED = 1;

    private static final int MAX_WARMUP_TASKS = 200_000;

    /** How arrivals are spaced. */
    public enum Arrivals {
        /** At random, as independent clients' are. */
        POISSON,
        /** By the clock. */
        EVEN
    }

    /** Two seconds more than the slowest task takes, so that only a backlog leaves tasks unfinished. */
    static long defaultDrain(List<TaskClass> classes) {
        double longest = classes.stream()
                .mapToDouble(type -> type.cpu().longest() + type.waiting().longest())
                .max()
                .orElse(0);
        return (long) Math.min(60.0 * Values.SECOND, 2 * Values.SECOND + longest);
    }

    /** Returns this workload, or throws {@link BadValue} if it passes a limit. */
    Workload checked() {
        if (tasks() < 1 || tasks() > MAX_TASKS) {
            throw new BadValue(
                    Text.format("the rates and durations make %,d tasks; expected from 1 to %,d", tasks(), MAX_TASKS));
        }
        if (duration() > Values.MAX_TIME) {
            throw new BadValue("the phases last " + Values.showTime((double) duration()) + "; expected at most 1h");
        }
        return this;
    }

    /** Returns the number of tasks. */
    public long tasks() {
        return phases.stream().mapToLong(phase -> phase.burst() + phase.flow()).sum();
    }

    /** Returns the length of all phases. */
    public long duration() {
        return phases.stream().mapToLong(Phase::duration).sum();
    }

    /** Returns the mean arrivals a second, bursts included. */
    public double meanRate() {
        return (double) tasks() * Values.SECOND / duration();
    }

    /** Returns true if it is one steady phase. */
    public boolean isSteady() {
        return phases.size() == 1 && phases.get(0).isSteady();
    }

    /** Returns true if some class runs the user's code. */
    public boolean hasCode() {
        return classes.stream().anyMatch(type -> type.code() != null);
    }

    /** Returns the unmeasured lead-in: steady, at the rate that this workload opens with, or else at its mean. */
    public Workload warmingUp() {
        double opening = phases.get(0).fromRate() > 0 ? phases.get(0).fromRate() : meanRate();
        double rate = Math.min(opening, (double) MAX_WARMUP_TASKS * Values.SECOND / Math.max(1, warmup));
        return new Workload(classes, List.of(Phase.steady(warmup, rate)), arrivals, ~seed, 0, 0);
    }

    /** Returns this workload with every rate and burst multiplied. */
    public Workload times(double factor) {
        return withPhases(phases.stream().map(phase -> phase.times(factor)).toList());
    }

    /** Returns a steady workload cut to this length, if it is longer. Any other is returned whole. */
    public Workload shortenedTo(long length) {
        return isSteady() && length < duration()
                ? withPhases(List.of(Phase.steady(length, phases.get(0).fromRate())))
                : this;
    }

    /** Returns this many of the same tasks, all due at once. */
    public Workload asBurst(int tasks) {
        return withPhases(List.of(new Phase(Values.SECOND, 0, 0, tasks, Phase.MIXED)));
    }

    /** Returns the same kind of load with other random draws. */
    public Workload withSeed(long newSeed) {
        return new Workload(classes, phases, arrivals, newSeed, warmup, drain);
    }

    private Workload withPhases(List<Phase> newPhases) {
        return new Workload(classes, newPhases, arrivals, seed, warmup, drain);
    }
}
