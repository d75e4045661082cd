package io.millrace.cli.trial;

import static java.util.Comparator.comparingLong;

import io.millrace.cli.scenario.GroupSettings;
import io.millrace.cli.scenario.PoolSettings;
import io.millrace.cli.scenario.Resource;
import io.millrace.cli.scenario.TaskClass;
import io.millrace.cli.scenario.Workload;
import io.millrace.cli.trial.Ledger.Outcome;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;

/** An ideal pool with group limits, on a clock of its own. A call that finds no connection fails at once. */
public final class GroupSimulation {
    private record End(long time, Lane lane, String backEnd) {}

    /** A group, or the tasks in none. */
    private static final class Lane {
        final Queue<Integer> waiting = new ArrayDeque<>();
        int permits;

        Lane(int permits) {
            this.permits = permits;
        }
    }

    private final Plan plan;
    private final Ledger ledger;
    private final int codeConnections;
    private final List<Lane> laneOfClass;
    private final Map<String, Integer> calls = new HashMap<>();
    private final PriorityQueue<End> ends = new PriorityQueue<>(comparingLong(End::time));
    private final int threads;

    private GroupSimulation(Workload workload, PoolSettings settings, int codeConnections) {
        this.codeConnections = codeConnections;
        plan = new Plan(workload);
        ledger = new Ledger(plan.size);
        threads = settings.number(PoolSettings.Setting.MAX_THREADS).orElseThrow();
        Map<String, Lane> lanes = new HashMap<>();
        for (GroupSettings group : settings.groups()) {
            Lane lane = new Lane(group.config().limit().orElse(threads));
            group.classes().forEach(name -> lanes.put(name, lane));
        }
        Lane rest = new Lane(threads);
        laneOfClass = workload.classes().stream()
                .map(type -> lanes.getOrDefault(type.name(), rest))
                .toList();
    }

    /** Classes with code call something that the scenario does not describe, which has {@code codeConnections}. */
    public static Result run(Workload workload, PoolSettings settings, int codeConnections) {
        GroupSimulation simulation = new GroupSimulation(workload, settings, codeConnections);
        simulation.play();
        return Simulation.result("millrace", simulation.plan, simulation.ledger, simulation.threads, 0);
    }

    private void play() {
        for (int next = 0; next < plan.size || !ends.isEmpty(); ) {
            long now;
            if (next < plan.size && (ends.isEmpty() || plan.due[next] < ends.element().time)) {
                now = plan.due[next];
                laneOfClass.get(plan.classIndex[next]).waiting.add(next++);
            } else {
                End end = ends.remove();
                now = end.time;
                end.lane.permits++;
                calls.merge(end.backEnd, -1, Integer::sum);
            }
            // One event lets at most one task start.
            laneOfClass.stream()
                    .filter(lane -> ends.size() < threads && lane.permits > 0 && !lane.waiting.isEmpty())
                    .min(comparingLong(lane -> lane.waiting.element()))
                    .ifPresent(lane -> start(lane, now));
        }
    }

    private void start(Lane lane, long now) {
        int task = lane.waiting.remove();
        TaskClass type = plan.workload.classes().get(plan.classIndex[task]);
        Resource used = type.resource() != TaskClass.NO_RESOURCE
                ? plan.workload.resources().get(type.resource())
                : new Resource(
                        String.valueOf(type.code()),
                        type.code() == null ? 0 : codeConnections,
                        0,
                        0,
                        Resource.Crowding.SLOWS);
        int crowd = calls.getOrDefault(used.name(), 0) + 1;
        boolean fails = used.connections() > 0 && crowd > used.connections();
        double waiting = plan.waiting[task] * used.slowdown(crowd) * plan.workload.slowdown(type.resource(), now);
        End end = new End(now + (fails ? 1_000 : (long) (plan.cpu[task] + waiting)), lane, fails ? "" : used.name());
        calls.merge(end.backEnd, 1, Integer::sum);
        lane.permits--;
        ends.add(end);
        ledger.start(task, now);
        ledger.settle(task, fails ? Outcome.FAILED : Outcome.COMPLETED, end.time, plan.cpu[task]);
    }
}
