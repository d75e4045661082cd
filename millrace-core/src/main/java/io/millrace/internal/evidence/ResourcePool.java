package io.millrace.internal.evidence;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * A connection pool, object pool or semaphore at which a thread waits, as its stack shows.
 *
 * @param name the library or class, the same for all that wait there
 * @param caller the code that asked it
 */
public record ResourcePool(String name, @Nullable StackTraceElement caller) {
    /** The words that JDBC, HTTP and object pools use for lending. */
    private static final List<String> LENDING = List.of("borrow", "lease", "acquire", "checkout", "getConnection");

    /** Further down, a frame says what the task is doing and not what it waits for. */
    private static final int NEAREST_FRAMES = 6;

    /** By package. One that is built on another comes first. */
    private static final List<Map.Entry<String, String>> LIBRARIES = List.of(
            Map.entry("com.zaxxer.hikari.", "HikariCP"),
            Map.entry("org.apache.commons.dbcp2.", "Commons DBCP"),
            Map.entry("org.apache.tomcat.jdbc.", "Tomcat JDBC"),
            Map.entry("org.apache.hc.", "Apache HttpClient"),
            Map.entry("org.apache.http.", "Apache HttpClient"),
            Map.entry("redis.clients.jedis.", "Jedis"),
            Map.entry("org.apache.commons.pool2.", "Commons Pool"));

    /** The index of the frame that lends, in the stack of a thread that is parked or waits; otherwise -1. */
    public static int lendingFrame(List<StackTraceElement> stack) {
        int outsideJdk = 0;
        for (int i = 0; i < stack.size() && outsideJdk < NEAREST_FRAMES; i++) {
            if (!Libraries.isJdk(stack.get(i))) {
                outsideJdk++;
                if (LENDING.stream().anyMatch(stack.get(i).getMethodName()::startsWith)) {
                    return i;
                }
            }
        }
        return -1;
    }

    public static Optional<ResourcePool> of(ThreadSnapshot thread) {
        List<StackTraceElement> stack = thread.stack();
        // The stack is taken after the state is read, and the thread may have been served in between.
        if (stack.isEmpty() || !stack.get(0).getMethodName().matches("park(Nanos)?|wait0?") || thread.isParkedInIo()) {
            return Optional.empty();
        }
        int lending = lendingFrame(stack);
        if (lending >= 0) {
            return Optional.of(lender(stack.subList(lending, stack.size())));
        }
        String semaphore = Semaphore.class.getName();
        return thread.lock()
                .filter(lock -> lock.startsWith(semaphore)
                        && stack.stream().anyMatch(frame -> frame.getClassName().equals(semaphore)))
                .map(lock -> new ResourcePool(
                        "Semaphore" + lock.substring(Math.max(0, lock.lastIndexOf('@'))),
                        ThreadSnapshot.innermostUserFrame(stack).orElse(null)));
    }

    private static ResourcePool lender(List<StackTraceElement> frames) {
        List<StackTraceElement> ofLibrary = frames.stream()
                .takeWhile(frame -> LIBRARIES.stream().anyMatch(library -> isIn(frame, library.getKey())))
                .toList();
        String type = frames.get(0).getClassName();
        String name = LIBRARIES.stream()
                .filter(library -> ofLibrary.stream().anyMatch(frame -> isIn(frame, library.getKey())))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(type);
        StackTraceElement caller = ThreadSnapshot.innermostUserFrame(frames.stream()
                        .skip(ofLibrary.size())
                        .filter(frame -> !frame.getClassName().equals(type))
                        .toList())
                .orElse(null);
        return new ResourcePool(name, caller);
    }

    private static boolean isIn(StackTraceElement frame, String packagePrefix) {
        return frame.getClassName().startsWith(packagePrefix);
    }

    public String describe() {
        return Text.printable(name) + (caller == null ? "" : ", called from " + Text.shortFrame(caller));
    }
}
