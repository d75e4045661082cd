package io.millrace.cli.scenario;

import io.millrace.cli.terminal.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * The tasks and when they arrive. The same workload always gives the same tasks at the same times.
 *
 * @param batch how many tasks arrive together
 * @param warmup how long the pool runs unmeasured first
 * @param drain how long after the last phase tasks may still finish
 */
public record Workload(
        List<TaskClass> classes,
        List<Resource> resources,
        List<Phase> phases,
        Arrivals arrivals,
        Range batch,
        long seed,
        long warmup,
        long drain) {

    /** The most tasks in one run, which bounds its memory. */
    public static final int MAX_TASKS = 5_000_000;

    /** The most classes. */
    public static final int MAX_CLASSES = 16;

    /** The most phases. */
    public static final int MAX_PHASES = 100;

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
    static long defaultDrain(List<TaskClass> classes, List<Phase> phases) {
        double longest = classes.stream()
                .mapToDouble(type -> type.cpu().longest()
                        + type.waiting().longest()
                                * phases.stream()
                                        .mapToDouble(phase -> phase.slow().getOrDefault(type.resource(), 1.0))
                                        .max()
                                        .orElse(1))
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

    /** Returns how many times longer a call to a resource takes that begins at this time. The last phase has no end. */
    public double slowdown(int resource, long time) {
        int index = 0;
        for (long end = phases.get(0).duration(); end <= time && index < phases.size() - 1; ) {
            end += phases.get(++index).duration();
        }
        return phases.get(index).slow().getOrDefault(resource, 1.0);
    }

    /** Returns the weight of each class among a phase's arrivals. */
    public List<Double> sharesIn(Phase phase) {
        return phase.shares().isEmpty() ? classes.stream().map(TaskClass::share).toList() : phase.shares();
    }

    /** Returns the part of a phase's arrivals that are of the class at this index. */
    public double shareIn(Phase phase, int index) {
        List<Double> shares = sharesIn(phase);
        return shares.get(index)
                / shares.stream().mapToDouble(Double::doubleValue).sum();
    }

    /** Returns the unmeasured lead-in: steady, at the rate that this workload opens with, or else at its mean. */
    public Workload warmingUp() {
        double opening = phases.get(0).fromRate() > 0 ? phases.get(0).fromRate() : meanRate();
        double rate = Math.min(opening, (double) MAX_WARMUP_TASKS * Values.SECOND / Math.max(1, warmup));
        Phase steady = new Phase(
                warmup, rate, rate, 0, Phase.MIXED, Map.of(), phases.get(0).shares());
        return new Workload(classes, resources, List.of(steady), arrivals, batch, ~seed, 0, 0);
    }

    /** Returns this workload with every rate and burst multiplied. */
    public Workload times(double factor) {
        return withPhases(phases.stream().map(phase -> phase.times(factor)).toList());
    }

    /** Returns a steady workload cut to this length, if it is longer. Any other is returned whole. */
    public Workload shortenedTo(long length) {
        return isSteady() && length < duration()
                ? withPhases(List.of(phases.get(0).lasting(length)))
                : this;
    }

    /** Returns this many of the same tasks, all due at once. */
    public Workload asBurst(int tasks) {
        return withPhases(List.of(new Phase(Values.SECOND, 0, 0, tasks, Phase.MIXED)));
    }

    /** Returns this many tasks of each class, all due at once. */
    public Workload asBursts(List<Integer> tasks) {
        List<Phase> bursts = new ArrayList<>();
        for (int index = 0; index < tasks.size(); index++) {
            bursts.add(new Phase(index == tasks.size() - 1 ? Values.SECOND : 1, 0, 0, tasks.get(index), index));
        }
        return new Workload(classes, resources, bursts, arrivals, batch, seed, 0, drain);
    }

    /** Returns the same kind of load with other random draws. */
    public Workload withSeed(long newSeed) {
        return new Workload(classes, resources, phases, arrivals, batch, newSeed, warmup, drain);
    }

    private Workload withPhases(List<Phase> newPhases) {
        return new Workload(classes, resources, newPhases, arrivals, batch, seed, warmup, drain);
    }
}
