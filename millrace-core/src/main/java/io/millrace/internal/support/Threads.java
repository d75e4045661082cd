package io.millrace.internal.support;

import io.millrace.PoolConfig;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Creates a pool's threads, so that they inherit nothing from the thread that starts them, and tracks them until they
 * end.
 */
public final class Threads {
    /** Until JDK 24, a thread keeps its creator's protection domains, and with them their class loaders. */
    private static final boolean INHERITS_ACCESS_CONTEXT = Runtime.version().feature() < 24;

    // Found on first use, and not by an initializer, whose failure on a full stack or heap would be for good.
    private static volatile @Nullable VirtualBuilder virtualBuilder;
    private static volatile boolean statusPathSeen;

    private final String poolName;
    private final boolean daemon;
    private final @Nullable ThreadFactory userFactory;
    private final @Nullable ClassLoader classLoader = Thread.currentThread().getContextClassLoader();
    private final ThreadGroup group = buildersGroup();
    private final AtomicReferenceArray<@Nullable ThreadFactory> virtualFactories = new AtomicReferenceArray<>(2);
    private final AtomicLong workersMade = new AtomicLong();
    private final Set<Thread> running = ConcurrentHashMap.newKeySet();
    private final Set<Thread> exiting = ConcurrentHashMap.newKeySet();
    private final boolean recordsPinLoader = RecordMethods.canPinLoader();
    private volatile boolean closed;

    public Threads(PoolConfig config) {
        poolName = config.name();
        daemon = config.daemon();
        userFactory = config.threadFactory().orElse(null);
    }

    /**
     * Hosts such as {@code mvn exec:java} wait for the threads of the program's group, and for no others. A group that
     * would keep workers below normal priority gives way to its parent.
     */
    private static ThreadGroup buildersGroup() {
        ThreadGroup group = Thread.currentThread().getThreadGroup();
        while (group.getMaxPriority() < Thread.NORM_PRIORITY && group.getParent() != null) {
            group = group.getParent();
        }
        return group;
    }

    public boolean hasUserFactory() {
        return userFactory != null;
    }

    public boolean isDaemon() {
        return daemon;
    }

    /** The constructor of the pool's own class of worker thread. */
    public interface WorkerThreadMaker {
        Thread make(ThreadGroup group, Runnable body, String name);
    }

    public void startWorker(Runnable worker, WorkerThreadMaker maker) {
        Runnable body = tracked(worker);
        if (userFactory == null) {
            String name = workerName();
            startInGroup(daemon, true, in -> maker.make(in, body, name));
            return;
        }
        Thread thread = userFactory.newThread(body);
        if (thread == null) {
            throw new IllegalStateException("the thread factory returned null");
        }
        start(thread);
    }

    private String workerName() {
        return poolName + "-worker-" + workersMade.incrementAndGet();
    }

    public Thread startHelper(String role, boolean asDaemon, Runnable body) {
        HeapRetry.prepare();
        Runnable retrying = tracked(() -> {
            HeapRetry.retryOnOutOfMemory(body);
            unpinLoaderIfClosed();
        });
        return startInGroup(asDaemon, true, in -> new Helper(in, retrying, poolName + "-" + role));
    }

    /** Starts a thread that serves other pools too. It has no context class loader, and termination does not wait for it. */
    Thread startShared(String name, boolean asDaemon, Runnable body) {
        HeapRetry.prepare();
        return startInGroup(asDaemon, false, in -> new Helper(in, body, name));
    }

    ThreadGroup group() {
        return group;
    }

    String poolName() {
        return poolName;
    }

    /** Until JDK 19 a group can be destroyed, as a daemon group is when its last thread ends. Its parent then serves. */
    private Thread startInGroup(boolean asDaemon, boolean own, Function<ThreadGroup, Thread> constructor) {
        for (ThreadGroup in = group; ; in = in.getParent()) {
            try {
                Thread thread = make(in, asDaemon, constructor);
                thread.setContextClassLoader(own ? classLoader : null);
                if (own) {
                    start(thread);
                } else {
                    thread.start();
                }
                return thread;
            } catch (IllegalThreadStateException destroyed) {
                if (in.getParent() == null) {
                    throw destroyed;
                }
            }
        }
    }

    @SuppressWarnings({"removal", "ThreadPriorityCheck"})
    private Thread make(ThreadGroup in, boolean asDaemon, Function<ThreadGroup, Thread> constructor) {
        Thread thread = INHERITS_ACCESS_CONTEXT
                ? AccessController.doPrivileged((PrivilegedAction<Thread>) () -> constructor.apply(in))
                : constructor.apply(in);
        thread.setDaemon(asDaemon);
        thread.setPriority(Thread.NORM_PRIORITY);
        return thread;
    }

    private void start(Thread thread) {
        boolean added = running.add(thread);
        try {
            thread.start();
        } catch (Throwable failure) {
            if (added) {
                running.remove(thread);
            }
            throw failure;
        }
    }

    private Runnable tracked(Runnable body) {
        return () -> {
            try {
                body.run();
            } finally {
                // Added before it is removed, and read in the other order, so a live thread is always in one set.
                forgetEnded();
                exiting.add(Thread.currentThread());
                running.remove(Thread.currentThread());
            }
        };
    }

    private void forgetEnded() {
        for (Iterator<Thread> threads = exiting.iterator(); threads.hasNext(); ) {
            if (!threads.next().isAlive()) {
                threads.remove();
            }
        }
    }

    /** Makes a virtual thread, and does not start it. It would otherwise take the class loader of whoever calls this. */
    public Thread newVirtual(Runnable body, boolean inheritThreadLocals) {
        int kind = inheritThreadLocals ? 1 : 0;
        ThreadFactory factory = virtualFactories.get(kind);
        if (factory == null) {
            factory = virtualFactory(inheritThreadLocals);
            virtualFactories.set(kind, factory);
        }
        Thread thread = factory.newThread(body);
        thread.setContextClassLoader(classLoader);
        return thread;
    }

    /** By method handles, so that the same classes load on Java 17. */
    private ThreadFactory virtualFactory(boolean inheritThreadLocals) {
        try {
            VirtualBuilder calls = virtualBuilder;
            if (calls == null) {
                calls = new VirtualBuilder();
                virtualBuilder = calls;
            }
            Object name = poolName + "-virtual";
            Object builder = calls.ofVirtual.invokeExact();
            builder = calls.name.invokeExact(builder, name);
            builder = calls.inherit.invokeExact(builder, inheritThreadLocals);
            Object factory = calls.factory.invokeExact(builder);
            return (ThreadFactory) factory;
        } catch (VirtualMachineError exhausted) {
            throw exhausted;
        } catch (Throwable checkedByTheBuilder) {
            throw new LinkageError("no virtual threads", checkedByTheBuilder);
        }
    }

    /** The methods of {@code Thread.Builder}. */
    private static final class VirtualBuilder {
        final MethodHandle ofVirtual;
        final MethodHandle name;
        final MethodHandle inherit;
        final MethodHandle factory;

        VirtualBuilder() throws ReflectiveOperationException {
            Class<?> type = Class.forName("java.lang.Thread$Builder");
            ofVirtual = erased(Thread.class.getMethod("ofVirtual"));
            name = erased(type.getMethod("name", String.class));
            inherit = erased(type.getMethod("inheritInheritableThreadLocals", boolean.class));
            factory = erased(type.getMethod("factory"));
        }
    }

    /** The method, with Object for every class. A new JVM links this in half the time that {@link Method#invoke} takes. */
    private static MethodHandle erased(Method method) throws IllegalAccessException {
        MethodHandle handle = MethodHandles.publicLookup().unreflect(method);
        return MethodHandles.explicitCastArguments(handle, handle.type().erase());
    }

    /** For a pool that has terminated. A helper may still be at work, so each does the same as it ends. */
    public void close() {
        closed = true;
        unpinLoaderIfClosed();
    }

    private void unpinLoaderIfClosed() {
        if (closed && recordsPinLoader) {
            RecordMethods.unpinLoader();
        }
    }

    public boolean isOwn(Thread thread) {
        return running.contains(thread);
    }

    /** Whether it is a helper thread of any pool. */
    public static boolean isHelper(Thread thread) {
        return thread instanceof Helper;
    }

    List<Thread> running() {
        return List.copyOf(running);
    }

    /** Stops waiting for a thread that will never end. */
    public void writeOff(Thread thread) {
        running.remove(thread);
    }

    public boolean allEnded() {
        return noneAlive(running) && noneAlive(exiting);
    }

    private static boolean noneAlive(Set<Thread> threads) {
        for (Thread thread : threads) {
            if (thread.isAlive()) {
                return false;
            }
        }
        return true;
    }

    public boolean awaitAllEnded(long deadline) throws InterruptedException {
        for (Set<Thread> threads : List.of(running, exiting)) {
            for (Thread thread : threads) {
                TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
            }
        }
        return allEnded();
    }

    private static final class Helper extends Thread {
        Helper(ThreadGroup group, Runnable body, String name) {
            super(group, body, name, 0, false);
        }
    }

    /** The directory in which Linux describes the current thread. Null elsewhere, and for a virtual thread, whose carrier it would describe. */
    public static @Nullable String statusPathOfCurrentThread() {
        return isVirtual(Thread.currentThread()) ? null : statusPathOfCarrier();
    }

    /** Whether the system has such directories. A virtual thread may ask too. */
    public static boolean haveStatusPaths() {
        if (!statusPathSeen && statusPathOfCarrier() != null) {
            statusPathSeen = true;
        }
        return statusPathSeen;
    }

    private static @Nullable String statusPathOfCarrier() {
        try {
            Path link = Path.of("/proc/thread-self");
            return link.resolveSibling(Files.readSymbolicLink(link)).toString();

        } catch (IOException | RuntimeException | OutOfMemoryError unknown) {
            return null;
        }
    }

    public static boolean isVirtual(Thread thread) {
        return thread.getClass().getName().endsWith("VirtualThread");
    }
}
