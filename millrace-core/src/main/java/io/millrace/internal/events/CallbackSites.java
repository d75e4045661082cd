package io.millrace.internal.events;

import java.util.Set;

/**
 * Tells from the stack whether a callback is submitting a task, and at which place in the code: its <em>site</em>. That is
 * positive for a callback of a CompletableFuture, and negative for another library's.
 *
 * <p>A stack trace takes microseconds, so a thread that floods gets its last answer for that class of task again.
 */
public final class CallbackSites {
    public static final int NONE = 0;

    private static final int OF_A_STAGE = 2;
    private static final int ON_OUR_FUTURE = 1;
    private static final String COMPLETION = "java.util.concurrent.CompletableFuture$";
    private static final String OURS = "io.millrace.internal.";

    /** Those of Reactive Streams, gRPC, Guava, Netty, OkHttp, Kafka, and the JDK's and Apache's asynchronous I/O. */
    private static final Set<String> CALLBACKS = Set.of(
            "onNext",
            "onComplete",
            "onCompleted",
            "onCompletion",
            "onSuccess",
            "onResponse",
            "doTransform",
            "operationComplete",
            "completed");

    /** So many of the frames above the callback make up a site. */
    private static final int FRAMES = 8;

    private static final long NANOS_PER_TRACE = 500_000;
    private static final long BURST_NANOS = 256 * NANOS_PER_TRACE;

    // A class's notes: its first site, and then for each stripe of threads, the time paid up to and the last site.
    private static final int FIRST_SITE = 0;
    private static final int STRIPES = 8;
    private static final long UNKNOWN = Long.MIN_VALUE;

    /** An array, since an object of ours would keep our class loader alive. Races only cost a trace, or save one. */
    private static final ClassValue<long[]> NOTES = new ClassValue<>() {
        @Override
        protected long[] computeValue(Class<?> type) {
            long[] notes = new long[1 + 2 * STRIPES];
            notes[FIRST_SITE] = UNKNOWN;
            for (int stripe = 0; stripe < STRIPES; stripe++) {
                notes[1 + 2 * stripe] = System.nanoTime();
            }
            return notes;
        }
    };

    private CallbackSites() {}

    /** The site of a task that the current thread is submitting. */
    public static int find(Object task) {
        if (Tasks.isLaterStage(task)) {
            return OF_A_STAGE;
        }
        long[] notes = NOTES.get(task.getClass());
        int stripe = stripe();
        long now = System.nanoTime();
        long owed = Math.max(0, notes[stripe] - now);
        if (owed < BURST_NANOS) {
            notes[stripe] = now + owed + NANOS_PER_TRACE;
            notes[stripe + 1] = trace();
        }
        return (int) notes[stripe + 1];
    }

    /** False if {@link #find} would say {@link #NONE} just now. It takes no stack trace. */
    public static boolean mayFind(Object task) {
        if (Tasks.isLaterStage(task)) {
            return true;
        }
        long[] notes = NOTES.get(task.getClass());
        int stripe = stripe();
        return notes[stripe + 1] != NONE || notes[stripe] - System.nanoTime() < BURST_NANOS;
    }

    @SuppressWarnings("deprecation") // Java 17 has no threadId().
    private static int stripe() {
        return 1 + 2 * (int) (Thread.currentThread().getId() % STRIPES);
    }

    /** The site from which a task of that class was first submitted. The first call for a class must be from there. */
    public static int firstOf(Class<?> type) {
        long[] notes = NOTES.get(type);
        if (notes[FIRST_SITE] == UNKNOWN) {
            notes[FIRST_SITE] = trace();
        }
        return (int) notes[FIRST_SITE];
    }

    public static boolean isInACallback() {
        return trace() != NONE;
    }

    /** Whether the callback is one of a pool's own future, so that what waits for it is mostly known. */
    public static boolean isOnOurFuture(int site) {
        return site > 0 && (site & ON_OUR_FUTURE) != 0;
    }

    /** Not a StackWalker, whose first use would cost a submitter many milliseconds. */
    private static int trace() {
        int hash = 0;
        int frames = 0;
        boolean ours = false;
        int ofAnotherLibrary = NONE;
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            String type = frame.getClassName();
            if (type.startsWith(COMPLETION) && !type.startsWith(Tasks.FIRST_STAGE)) {
                return ((hash << 2) & Integer.MAX_VALUE) | OF_A_STAGE | (ours ? ON_OUR_FUTURE : 0);
            }
            ours = type.startsWith(OURS) && frames > 0;
            if (!type.startsWith(OURS) && frames++ < FRAMES) {
                hash = 31 * hash + frame.hashCode();
            }
            if (ofAnotherLibrary == NONE && CALLBACKS.contains(frame.getMethodName())) {
                ofAnotherLibrary = hash | Integer.MIN_VALUE;
            }
        }
        return ofAnotherLibrary;
    }
}
