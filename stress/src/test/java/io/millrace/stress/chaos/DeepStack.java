package io.millrace.stress.chaos;

import io.millrace.GroupBuilder;
import io.millrace.TaskGroup;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicIntegerArray;

/**
 * Starts virtual threads with every amount of stack left, from none upwards. A call that overflows may or may not have
 * submitted its task; one that returns has. The scene then checks that no permit is lost, and that the counts agree.
 */
final class DeepStack {
    private static final int MOST_CALLS = 2_000;
    private static final int SUCCESSES_IN_A_ROW = 20;
    private static final long STACK_BYTES = 256 * 1024;

    private final TaskGroup group;
    private final AtomicIntegerArray runs = new AtomicIntegerArray(MOST_CALLS);
    private final Runnable[] tasks = new Runnable[MOST_CALLS];
    private final boolean[] returned = new boolean[MOST_CALLS];
    private int calls;

    private DeepStack(TaskGroup group) {
        this.group = group;
        Arrays.setAll(tasks, index -> () -> runs.incrementAndGet(index));
    }

    static void submit(Scene scene, Dice dice) throws InterruptedException {
        if (Runtime.version().feature() < 21) {
            return;
        }
        DeepStack test = new DeepStack(scene.group(scene.pools().get(0), dice, GroupBuilder::virtualThreads).group);
        test.group.execute(() -> {}); // A class whose initialiser overflows is broken for good.
        Thread submitter = new Thread(null, test::descend, "deep submitter", STACK_BYTES);
        submitter.start();
        submitter.join();
        scene.ledger.require(scene.pools().get(0).awaitIdle(Referee.HANG), "an overflow has kept a permit");
        for (int call = 0; call < test.calls; call++) {
            scene.ledger.require(test.runs.get(call) <= 1, "a task ran twice");
            scene.ledger.require(test.runs.get(call) == 1 || !test.returned[call], "an accepted task was lost");
        }
    }

    /** Returns how many calls in a row have not overflowed. */
    @SuppressWarnings("InfiniteRecursion")
    private int descend() {
        int successes = 0;
        try {
            successes = descend();
        } catch (StackOverflowError bottom) {
            // From here, each frame on the way back tries a call.
        }
        if (successes >= SUCCESSES_IN_A_ROW || calls == MOST_CALLS) {
            return successes;
        }
        int call = calls++;
        try {
            group.execute(tasks[call]);
            returned[call] = true;
            return successes + 1;
        } catch (StackOverflowError overflow) {
            return 0;
        }
    }
}
