package io.millrace.cli.tune;

import static io.millrace.cli.scenario.Values.MILLISECOND;
import static io.millrace.cli.scenario.Values.SECOND;
import static io.millrace.cli.scenario.Values.threeFigures;
import static java.util.Comparator.comparingDouble;

import io.millrace.cli.scenario.GroupSettings;
import io.millrace.cli.scenario.PoolSettings;
import io.millrace.cli.scenario.Values;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.terminal.Text;
import io.millrace.cli.trial.Demand;
import io.millrace.cli.trial.Figures;
import io.millrace.cli.trial.Result;
import io.millrace.cli.tune.Advice.Verdict;
import io.millrace.cli.tune.Attempt.Stage;
import java.util.List;
import java.util.Optional;

/** Measures the defaults, searches for better limits, confirms the winner, and then finds its highest rate. */
final class Tuner {
    private static final int RUNS_WANTED = 18;
    private static final double BUDGET_SHARE_FOR_RATE = 0.3;

    /** Settings that miss the goal at less than this many times the rate are too tight to rely on. */
    private static final double HEADROOM = 1.25;

    /** A percentile needs at least this many tasks beyond it to mean anything. */
    static final int TAIL_TASKS = 3;

    private final Lab lab;
    private final Goal goal;
    private final Workload workload;
    private final Workload probe;
    private final int cores;
    private final int mostThreads;
    private final List<GroupSettings> givenGroups;

    Tuner(Lab lab, Workload workload, List<GroupSettings> givenGroups, int cores, int mostThreads) {
        this.givenGroups = givenGroups;
        this.lab = lab;
        this.goal = lab.goal;
        this.workload = workload;
        this.probe = probe(workload, goal, lab.budget);
        this.cores = cores;
        this.mostThreads = mostThreads;
    }

    /** The workload of the search's runs: a steady one is cut short, so that more of them fit the budget. */
    static Workload probe(Workload workload, Goal goal, long budget) {
        long affordable = budget / RUNS_WANTED - (Lab.cost(workload) - workload.duration());
        double tasksNeeded = TAIL_TASKS / (1 - goal.measure().percentile / 100);
        long meaningful = Math.max(10 * goal.limit(), (long) (tasksNeeded / workload.meanRate() * SECOND));
        return goal.onlyClass().isPresent()
                ? workload
                : workload.shortenedTo(Math.max(SECOND, Math.max(affordable, meaningful)));
    }

    /** Enough for the defaults, the textbook size and the confirming run. */
    static long leastBudget(Workload workload, Goal goal) {
        return 2 * Lab.cost(probe(workload, goal, 0)) + Lab.cost(workload) + workload.drain();
    }

    Advice tune() throws InterruptedException {
        Attempt defaults = lab.run(
                Stage.DEFAULTS, probe, Limits.DEFAULTS.atMost(mostThreads).withGroups(givenGroups));
        Result first = defaults.result();
        if (first.all().completed() == 0 && first.firstFailure() != null) {
            return hopeless("no task completed; the first threw " + first.firstFailure());
        }
        double ownTime = Demand.ownTime(workload, goal.onlyClass(), goal.measure().percentile);
        if (ownTime > goal.limit()) {
            return hopeless(Text.format(
                    "the tasks themselves take %s at %s, before any wait for a thread. No pool can be quicker than that",
                    Values.showTime(ownTime), goal.measure().label));
        }
        Demand demand = demand(first.all());
        GroupSearch groups = new GroupSearch(lab, probe, defaults, cores, mostThreads);
        double coresNeeded = workload.meanRate() * demand.cpu() / SECOND;
        if (coresNeeded >= cores) {
            String why = Text.format(
                    "this load needs %s cores of computation, and there are %d. More threads cannot help",
                    threeFigures(coresNeeded), cores);
            return unreachable(why, defaults.asMissed(), demand, groups);
        }
        Optional<String> overload = groups.overload();
        if (overload.isPresent()) {
            return unreachable(overload.get(), defaults.with(groups.limits()).asMissed(), demand, groups);
        }

        long reserve = Lab.cost(workload) + (long) (BUDGET_SHARE_FOR_RATE * lab.budget);
        groups.run(reserve + Lab.cost(probe));
        lab.settleOn(groups.limits().groups());
        Attempt found = new LimitSearch(lab, probe, demand, cores, mostThreads, groups.threadsWanted(), reserve).run();
        if (found.hadFailures()) {
            return hopeless("tasks failed with every number of threads that was tried, even "
                    + lab.failingConcurrency().orElseThrow() + " at once; the first threw "
                    + found.result().firstFailure());
        }
        // The run that settled the groups had the pool size itself, which may be quicker than the sizes that were
        // tried.
        for (Attempt attempt : lab.comparable()) {
            if (attempt.stage() == Stage.GROUPS && attempt.met() && !found.met()) {
                found = attempt;
            }
        }
        boolean defaultsAreSafe = !lab.hasSeenFailures();
        Attempt winner = defaultsAreSafe && defaults.met() && !found.isAsGoodAs(defaults) ? defaults : found;
        if (!winner.met()) {
            Attempt closest =
                    defaultsAreSafe && Goal.lost(first) == 0 && defaults.millis() < found.millis() ? defaults : found;
            return unreachable(whyMissed(closest, groups.blame(found)), closest, demand, groups);
        }
        return confirm(winner, defaults, demand, groups);
    }

    /** The user's code says nothing about itself, so it is measured. */
    private Demand demand(Figures measured) {
        if (!workload.hasCode() || Double.isNaN(measured.meanCpuMillis())) {
            return Demand.planned(workload);
        }
        double cpu = measured.meanCpuMillis() * MILLISECOND;
        return new Demand(cpu, Math.max(0, measured.meanRunMillis() * MILLISECOND - cpu));
    }

    /** The best of many runs is partly luck, so it must pass again, at full length and on other random draws. */
    private Advice confirm(Attempt winner, Attempt defaults, Demand demand, GroupSearch groups)
            throws InterruptedException {
        Workload fresh = workload.withSeed(workload.seed() + 1);
        Optional<Attempt> runnerUp = lab.comparable().stream()
                .filter(attempt -> attempt.met() && !attempt.limits().equals(winner.limits()))
                .filter(attempt -> attempt.stage() != Stage.CROWD)
                .filter(attempt -> !workload.hasCode()
                        || attempt.limits().maxThreads() <= winner.limits().maxThreads())
                .min(comparingDouble(Attempt::millis));
        Attempt chosen = winner;
        Attempt check = lab.run(Stage.CONFIRM, fresh, winner.limits());
        if (!check.met() && runnerUp.isPresent() && lab.affords(fresh, 0)) {
            chosen = runnerUp.get();
            check = lab.run(Stage.CONFIRM, fresh, chosen.limits());
        }
        RateSearch.Bracket rates = RateSearch.run(lab, probe, check, demand, cores, groups.highestRate(check.limits()));
        if (!check.met()) {
            String text = "No settings could be confirmed: the best met the goal in the search, but a fresh run gave "
                    + outcome(check)
                    + (check.result().wasDisturbed()
                            ? ". That run was disturbed from outside; try again."
                            : ". The goal is at the edge of what this machine can do at this rate.");
            return new Advice(Verdict.UNCONFIRMED, text, null, rates, lab.attempts());
        }
        boolean capped = defaults.limits().maxThreads() < Limits.DEFAULTS.maxThreads();
        String theDefaults = givenGroups.isEmpty() ? "The defaults" : "The defaults with the scenario's groups";
        // Failures at a higher rate count too: the defaults would grow into them.
        boolean keepDefaults = !capped && !lab.hasSeenFailures() && defaults.isAsGoodAs(chosen);
        String text = keepDefaults
                ? theDefaults + " are as good as anything found (" + outcome(defaults) + "), so you need set nothing"
                        + (givenGroups.isEmpty() ? "." : " more.") + " If you want explicit limits, these gave "
                        + outcome(check) + " in a fresh run."
                : "These settings meet the goal, with " + outcome(check) + " in a fresh run. " + theDefaults
                        + (capped ? ", held to " + mostThreads + " threads," : "") + " gave " + outcome(defaults)
                        + (defaults.met() ? ", which also meets it." : ".");
        return new Advice(
                keepDefaults ? Verdict.DEFAULTS_AS_GOOD : Verdict.TUNED,
                text + cautions(check, rates, groups),
                check.limits(),
                rates,
                lab.attempts());
    }

    private String cautions(Attempt check, RateSearch.Bracket rates, GroupSearch groups) {
        String text = "";
        if (check.limits().groups().equals(lab.groups()) && check.limits().maxThreads() < groups.threadsWanted()) {
            text += " With fewer than " + groups.threadsWanted()
                    + " threads, groups at their limits can leave other work short.";
        }
        if (lab.failingConcurrency().orElse(0) > check.limits().maxThreads()) {
            text += " Tasks failed when " + lab.failingConcurrency().getAsInt()
                    + " ran at once, so keep the maximum below that.";
        }
        double limit = Double.isNaN(rates.missed()) ? rates.ceiling() : rates.missed();
        if (limit < HEADROOM * workload.meanRate()) {
            text += " There is little headroom: a quarter more load would miss the goal.";
        }
        return text;
    }

    private String whyMissed(Attempt closest, Optional<String> groupToBlame) {
        Result result = closest.result();
        Figures figures = goal.figures(result);
        String cause;
        if (lab.failingConcurrency().isPresent()) {
            cause = "More threads are no cure, since tasks failed when "
                    + lab.failingConcurrency().getAsInt()
                    + " ran at once. Lower the rate, or raise the limit of what they call";
        } else if (closest.concurrency() == mostThreads && mostThreads < PoolSettings.MAX_THREADS) {
            cause = "All the threads that the stated maximum allows were in use";
        } else if (groupToBlame.isPresent()) {
            cause = groupToBlame.get();
        } else if (result.wasDisturbed()) {
            cause = "That run was disturbed from outside; try again";
        } else if (!result.generator().keptUp() && !result.generator().heldUpByPool()) {
            cause = "The machine was too busy even to submit tasks on time";
        } else if (Goal.lost(result) > 0 || figures.p99QueueWaitMillis() > figures.p99Millis() / 2) {
            cause = "At times tasks arrive faster than any size that was tried can serve them";
        } else {
            cause = "Most of that is spent inside the tasks, not waiting for a thread";
        }
        return Text.format(
                "the closest, with up to %d threads, gave %s. %s",
                closest.limits().maxThreads(), outcome(closest), cause);
    }

    private String outcome(Attempt attempt) {
        long lost = Goal.lost(attempt.result());
        String latency = Double.isNaN(attempt.millis()) ? "none" : threeFigures(attempt.millis()) + " ms";
        return goal.measure().label + " " + latency
                + (lost == 0 ? "" : Text.format(" with %,d tasks failed, refused, expired or unfinished", lost));
    }

    private Advice unreachable(String why, Attempt closest, Demand demand, GroupSearch groups)
            throws InterruptedException {
        RateSearch.Bracket rates =
                RateSearch.run(lab, probe, closest, demand, cores, groups.highestRate(closest.limits()));
        String text = "Nothing meets the goal at this rate: " + why + ".";
        return new Advice(Verdict.UNREACHABLE, text, null, rates, lab.attempts());
    }

    private Advice hopeless(String why) {
        return new Advice(Verdict.UNREACHABLE, "Nothing meets the goal: " + why + ".", null, null, lab.attempts());
    }
}
