package io.millrace.cli.trial;

import io.millrace.Overflow;
import io.millrace.cli.recording.SeenTask;
import io.millrace.cli.scenario.PoolSettings;
import io.millrace.cli.scenario.PoolSettings.Setting;
import io.millrace.cli.scenario.TaskClass;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.trial.Ledger.Outcome;
import io.millrace.cli.trial.Run.ThreadCount;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.stream.IntStream;

/** An ideal first-in, first-out pool on a clock of its own, so that tests get exact results at once. */
public final class Simulation {
    private Simulation() {}

    /** The workload's tasks, as a monitor would report them from a pool with a thread for each. */
    public static List<SeenTask> tasks(Workload workload) {
        Plan plan = new Plan(workload);
        return IntStream.range(0, plan.size)
                .mapToObj(task -> {
                    TaskClass type = workload.classes().get(plan.classIndex[task]);
                    long cpu = (long) plan.cpu[task];
                    long waiting = (long) plan.waiting[task];
                    return new SeenTask(
                            new SeenTask.Kind(type.name(), type.priority(), ""),
                            0,
                            1,
                            plan.due[task],
                            0,
                            cpu + waiting,
                            cpu,
                            waiting);
                })
                .toList();
    }

    public static Result run(String name, Workload workload, int threads, PoolSettings settings) {
        return run(name, workload, threads, settings, 0);
    }

    /** The stolen share is only reported; it slows nothing. */
    public static Result run(String name, Workload workload, int threads, PoolSettings settings, double stolenShare) {
        return run(name, workload, threads, settings, stolenShare, Integer.MAX_VALUE);
    }

    /** A task fails at once if it starts while all the connections are in use. */
    public static Result run(
            String name, Workload workload, int threads, PoolSettings settings, double stolenShare, int connections) {
        PriorityQueue<Long> inUseUntil = new PriorityQueue<>();
        int capacity = settings.whenFull().equals(Overflow.reject())
                ? settings.number(Setting.QUEUE_CAPACITY).orElseThrow()
                : Integer.MAX_VALUE;
        Plan plan = new Plan(workload);
        Ledger ledger = new Ledger(plan.size);
        PriorityQueue<Long> freeAt = new PriorityQueue<>(Collections.nCopies(threads, 0L));
        Queue<Long> laterStarts = new ArrayDeque<>();
        for (int task = 0; task < plan.size; task++) {
            long due = plan.due[task];
            while (!laterStarts.isEmpty() && laterStarts.element() <= due) {
                laterStarts.remove();
            }
            if (laterStarts.size() >= capacity) {
                ledger.settle(task, Outcome.REFUSED, due, Float.NaN);
                continue;
            }
            long start = Math.max(due, freeAt.remove());
            while (!inUseUntil.isEmpty() && inUseUntil.element() <= start) {
                inUseUntil.remove();
            }
            boolean fails = inUseUntil.size() >= connections;
            long end = start + (fails ? 1_000 : (long) (plan.cpu[task] + plan.waiting[task]));
            if (!fails) {
                inUseUntil.add(end);
            }
            laterStarts.add(start);
            freeAt.add(end);
            ledger.start(task, start);
            ledger.settle(task, fails ? Outcome.FAILED : Outcome.COMPLETED, end, plan.cpu[task]);
        }
        return result(name, plan, ledger, threads, stolenShare);
    }

    static Result result(String name, Plan plan, Ledger ledger, int threads, double stolenShare) {
        ledger.close(plan.workload.duration() + plan.workload.drain());
        Analysis analysis = new Analysis(plan, ledger);
        Figures all = analysis.all();
        return new Result(
                name,
                "simulated",
                threads,
                all,
                analysis.byClass(),
                threads,
                all.taskCpuCores(),
                Double.NaN,
                stolenShare,
                new Result.Generator(true, false, 0, 0),
                all.failed() > 0 ? "too many connections" : null,
                false,
                analysis.timeline(List.of(new ThreadCount(0, threads))));
    }
}
