package io.millrace.stress.chaos;

import io.millrace.TaskRejectedException;
import io.millrace.graph.GraphBuilder;
import io.millrace.graph.Node;
import io.millrace.graph.TaskGraph;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Runs a small random graph. */
final class Graphs {
    private final Ledger ledger;
    private final Submissions submissions;
    private final Dice dice;

    Graphs(Round round, Submissions submissions, Dice dice) {
        this.ledger = round.ledger;
        this.submissions = submissions;
        this.dice = dice;
    }

    /** Returns null if it was refused. {@code prepare} sees each node's task first. */
    Future<?> run(Place place, Consumer<Task> prepare) {
        ledger.uncountable = true;
        Retrying retrying = submissions.views.retrying();
        GraphBuilder builder = TaskGraph.builder("graph");
        List<Task> tasks = new ArrayList<>();
        List<Node<?>> nodes = new ArrayList<>();
        for (int i = 0, size = 1 + dice.below(6); i < size; i++) {
            Task task = submissions.newTask(Move.GRAPH);
            task.dependent = true;
            task.mayBeInterrupted = true;
            task.goesTo(place, retrying, dice);
            prepare.accept(task);
            List<Integer> needs = IntStream.range(0, i)
                    .filter(earlier -> dice.oneIn(2))
                    .boxed()
                    .toList();
            List<Task> before = needs.stream().map(tasks::get).toList();
            nodes.add(builder.add(
                    "node" + i, needs.stream().<Node<?>>map(nodes::get).toList(), results -> {
                        task.require(
                                before.stream().allMatch(Task::hasSucceeded), "started before a node that it needs");
                        return task.call();
                    }));
            tasks.add(task);
        }
        Task outer = Task.CONTEXT.get();
        Task.CONTEXT.remove();
        try {
            Future<?> run = builder.build().run(retrying.applyTo(place.view()));
            ledger.mustEnd.add(run);
            return run;
        } catch (TaskRejectedException refusal) {
            ledger.refusals.increment();
            return null;
        } finally {
            Task.CONTEXT.set(outer);
        }
    }
}
