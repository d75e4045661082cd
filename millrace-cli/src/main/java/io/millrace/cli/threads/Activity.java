package io.millrace.cli.threads;

import java.util.regex.Pattern;

/** What a thread in a task is doing, by its stack. */
enum Activity {
    COMPUTING("computing"),
    LOCK("waiting for a lock"),
    PERMIT("waiting for a semaphore's permit"),
    CONNECTION("waiting for a pooled connection"),
    FUTURE("waiting for another task's result"),
    JOINING("waiting for a subtask"),
    IO("in I/O"),
    SLEEPING("sleeping"),
    /** How a consumer or a listener that lives in a pool spends its life. */
    INPUT("waiting for input"),
    OTHER_WAIT("waiting for a signal");

    private static final Pattern BORROW = Pattern.compile("hikari\\.util\\.ConcurrentBag\\.borrow\\("
            + "|ObjectPool\\.borrowObject\\(|jdbc\\.pool\\.ConnectionPool\\.borrowConnection\\("
            + "|BasicResourcePool\\.awaitAvailable\\(|DruidDataSource\\.(take|poll)Last\\("
            + "|AbstractConnPool\\.getPoolEntryBlocking\\(|PoolingHttpClientConnectionManager\\$\\d+\\.get\\(");
    private static final Pattern AWAITS_INPUT = Pattern.compile(
            "(Queue|Deque|WatchService)\\.(take|poll|remove)\\w*\\(|\\.(accept|receive)\\(|SelectorImpl\\.select\\(");
    private static final Pattern ACQUIRES_LOCK = Pattern.compile("Lock\\.(lock|tryLock|readLock|writeLock)\\w*\\(");
    private static final Pattern AWAITS_RESULT = Pattern.compile("(FutureTask|CompletableFuture)\\.(get|join)\\(");
    private static final Pattern NATIVE_IO = Pattern.compile(
            "(sun\\.nio\\.(ch|fs)|java\\.net|java\\.io\\.(File|RandomAccess))[\\w.$]*\\(Native Method\\)");

    final String words;

    Activity(String words) {
        this.words = words;
    }

    static Activity of(SampledThread thread) {
        String call = String.join("\n", thread.jdkCall());
        if (thread.state().equals("RUNNABLE")) {
            if (!NATIVE_IO.matcher(call).lookingAt()) {
                return thread.has("io.netty.channel.") && thread.frames().get(0).contains("Wait") ? INPUT : COMPUTING;
            }
            return AWAITS_INPUT.matcher(call).find() ? INPUT : IO;
        } else if (thread.state().equals("BLOCKED")) {
            return LOCK;
        } else if (thread.frames().stream()
                .anyMatch(frame -> BORROW.matcher(frame).find())) {
            return CONNECTION;
        } else if (call.contains("net.http.HttpClientImpl.send(")) {
            return IO; // It waits on a future, but for the other side and not for a task.
        } else if (call.contains("Thread.sleep")) {
            return SLEEPING;
        } else if (AWAITS_INPUT.matcher(call).find()) {
            return INPUT;
        } else if (ACQUIRES_LOCK.matcher(call).find()) {
            return LOCK;
        } else if (call.contains("concurrent.Semaphore.")) {
            return PERMIT;
        } else if (AWAITS_RESULT.matcher(call).find()) {
            return FUTURE;
        }
        return call.contains("ForkJoinTask.awaitDone(") ? JOINING : OTHER_WAIT;
    }

    /** True where threads take turns. */
    boolean isLine() {
        return this == LOCK || this == PERMIT || this == CONNECTION;
    }
}
