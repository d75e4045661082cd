package io.millrace.internal.support;

/**
 * A StackOverflowError in the middle of a protocol would leave it half done, and the pool with it. So a protocol that
 * runs on a user's stack first uses more stack than it will need, and overflows, if at all, before it has begun.
 *
 * <p>Where that costs too much, a handler notes what is left to undo, and makes no call. Taking a lock can overflow too,
 * since an exception often makes the JIT discard the code, and interpreted frames are larger. HotSpot then throws with the
 * lock held, at the block's first statement; so such a handler catches that, and repeats the statement.
 */
public final class StackGuard {
    private static final int FRAMES = 96;

    /** About 600 bytes when compiled, at an eighth of the cost. */
    private static final int FEW_FRAMES = 16;

    private StackGuard() {}

    public static void requireHeadroom() {
        long unused = descend(FRAMES, 1, 2, 3, 4, 5, 6);
    }

    /** Enough for a short protocol that the JIT has compiled. */
    public static void requireLittleHeadroom() {
        long unused = descend(FEW_FRAMES, 1, 2, 3, 4, 5, 6);
    }

    /** The arguments are live across the call, which makes each frame large even when compiled. */
    private static long descend(int frames, long a, long b, long c, long d, long e, long f) {
        return frames == 0 ? 0 : ((((((descend(frames - 1, b, c, d, e, f, a) ^ a) + b) ^ c) + d) ^ e) + f);
    }
}
