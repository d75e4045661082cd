package io.millrace.internal.events;

import io.millrace.Priority;
import io.millrace.TaskInfo;
import io.millrace.internal.support.Log;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** What the pool can tell from, and do with, the objects that users give it. */
public final class Tasks {
    static final String FIRST_STAGE = CompletableFuture.class.getName() + "$Async";

    private Tasks() {}

    /** Work that the pool has wrapped around a user's task. */
    public interface Wrapper {
        /** The user's object, which names the task. */
        Object userTask();

        /** The name that the user gave the task, if only the wrapper knows it. */
        default @Nullable String name() {
            return null;
        }

        /** Whether {@link Tasks#hidesItsFuture} holds of the work inside. */
        default boolean hidesItsFuture() {
            return false;
        }

        /** Something that still does the work after the pool has given up on it. Asked before any future is cancelled. */
        Runnable handBack();

        /** Called when the task has been interrupted, for work that runs on other threads too. */
        default void interruptParts() {}
    }

    /** For an executor that cannot be told of the future. If it leads to a pool, the marker forbids dropping the task. */
    public record Hidden(Runnable work) implements Runnable, CompletableFuture.AsynchronousCompletionTask {
        @Override
        public void run() {
            work.run();
        }
    }

    public record Info(String poolName, String taskName, Priority priority, Optional<String> groupName)
            implements TaskInfo {}

    public record RunnableWithResult<T extends @Nullable Object>(Runnable userTask, T result)
            implements Callable<T>, Wrapper {
        @Override
        public T call() {
            userTask.run();
            return result;
        }

        @Override
        public Runnable handBack() {
            return userTask;
        }
    }

    /** The task of a plain CompletableFuture: to end it without running it would leave that future open. */
    public static boolean hidesItsFuture(@Nullable Object task) {
        return task instanceof CompletableFuture.AsynchronousCompletionTask
                || (task instanceof Wrapper wrapper && wrapper.hidesItsFuture());
    }

    /** Whether it is a stage of a plain CompletableFuture other than the first. Only its name tells the JDK's two apart. */
    public static boolean isLaterStage(@Nullable Object task) {
        return task instanceof ForkJoinTask
                && hidesItsFuture(task)
                && !task.getClass().getName().startsWith(FIRST_STAGE);
    }

    /** A task that is a future of the user's must not stay open when the pool gives up on it. */
    public static void cancelIfFuture(String poolName, @Nullable Object task) {
        if (unwrap(task) instanceof Future<?> future) {
            try {
                future.cancel(false);
            } catch (Throwable failure) {
                Log.write(System.Logger.Level.WARNING, poolName, "a dropped task's cancel() threw", failure);
            }
        }
    }

    public static Runnable handBack(Object work, boolean callable) {
        if (work instanceof Wrapper wrapper) {
            return wrapper.handBack();
        }
        if (!callable) {
            return (Runnable) work;
        }
        return () -> {
            try {
                ((Callable<?>) work).call();
            } catch (Exception failure) {
                throw rethrow(failure);
            }
        };
    }

    /** A lambda's class name ends in an address, which would make every name unique to one run of the JVM. */
    public static String nameOf(@Nullable Object work) {
        String given = work instanceof Wrapper wrapper ? wrapper.name() : null;
        if (given != null) {
            return given;
        }
        Object task = unwrap(work);
        if (task == null) {
            return "future";
        }
        String name = task.getClass().getName();
        int lambda = name.indexOf("$$Lambda");
        return lambda < 0 ? name : name.substring(0, lambda) + "$$Lambda";
    }

    public static @Nullable Object unwrap(@Nullable Object work) {
        return work instanceof Wrapper wrapper ? wrapper.userTask() : work;
    }

    /** Throws the very object, checked or not. */
    public static RuntimeException rethrow(Throwable failure) {
        return Tasks.<RuntimeException>throwAs(failure);
    }

    @SuppressWarnings("unchecked")
    private static <X extends Throwable> RuntimeException throwAs(Throwable failure) throws X {
        throw (X) failure;
    }
}
