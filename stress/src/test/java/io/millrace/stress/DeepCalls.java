package io.millrace.stress;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Submits tasks with every amount of stack left, from none upwards. A call that overflows may or may not have submitted
 * its task; one that returns has. One thread at a time may use it.
 */
public final class DeepCalls {
    private final int enoughInARow;
    private final Predicate<Runnable> submission;
    private final AtomicIntegerArray runs;
    private final Runnable[] tasks;
    private final boolean[] returned;
    private int calls;

    /**
     * @param enoughInARow a descent ends once so many calls in a row have not overflowed
     * @param submission may return false in place of throwing the overflow
     */
    public DeepCalls(int mostCalls, int enoughInARow, Predicate<Runnable> submission) {
        this.enoughInARow = enoughInARow;
        this.submission = submission;
        runs = new AtomicIntegerArray(mostCalls);
        tasks = new Runnable[mostCalls];
        returned = new boolean[mostCalls];
        Arrays.setAll(tasks, index -> () -> runs.incrementAndGet(index));
    }

    /** Returns how many calls in a row have not overflowed. */
    @SuppressWarnings("InfiniteRecursion")
    public int descend() {
        int successes = 0;
        try {
            successes = descend();
        } catch (StackOverflowError bottom) {
            // From here, each frame on the way back tries a call.
        }
        if (successes >= enoughInARow || calls == tasks.length) {
            return successes;
        }
        int call = calls++;
        try {
            returned[call] = submission.test(tasks[call]);
        } catch (StackOverflowError overflow) {
            return 0;
        }
        return returned[call] ? successes + 1 : 0;
    }

    public boolean someButNotAllOverflowed() {
        long accepted = IntStream.range(0, calls).filter(call -> returned[call]).count();
        return accepted > 0 && accepted < calls;
    }

    public boolean noTaskRanTwice() {
        return IntStream.range(0, calls).allMatch(call -> runs.get(call) <= 1);
    }

    /** Ask once the pool is idle. */
    public boolean everyAcceptedTaskRan() {
        return IntStream.range(0, calls).allMatch(call -> runs.get(call) > 0 || !returned[call]);
    }
}
