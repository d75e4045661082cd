package io.millrace.stress.chaos;

import io.millrace.GroupBuilder;
import io.millrace.TaskGroup;
import io.millrace.stress.DeepCalls;

/** Starts virtual threads from {@link DeepCalls}. The scene then checks that no permit is lost, and that the counts agree. */
final class DeepStack {
    private static final int MOST_CALLS = 2_000;
    private static final int SUCCESSES_IN_A_ROW = 20;
    private static final long STACK_BYTES = 256 * 1024;

    private DeepStack() {}

    static void submit(Scene scene, Dice dice) throws InterruptedException {
        if (Runtime.version().feature() < 21) {
            return;
        }
        TaskGroup group = scene.group(scene.pools().get(0), dice, GroupBuilder::virtualThreads).group;
        DeepCalls calls = new DeepCalls(MOST_CALLS, SUCCESSES_IN_A_ROW, task -> {
            group.execute(task);
            return true;
        });
        group.execute(() -> {}); // A class whose initialiser overflows is broken for good.
        Thread submitter = new Thread(null, calls::descend, "deep submitter", STACK_BYTES);
        submitter.start();
        submitter.join();
        scene.ledger.require(scene.pools().get(0).awaitIdle(Referee.HANG), "an overflow has kept a permit");
        scene.ledger.require(calls.noTaskRanTwice(), "a task ran twice");
        scene.ledger.require(calls.everyAcceptedTaskRan(), "an accepted task was lost");
    }
}
