package io.millrace.stress;

import static org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt.forClasses;

import io.millrace.internal.admission.Refusals;
import io.millrace.internal.control.Supervisor;
import io.millrace.internal.events.CallbackSites;
import io.millrace.internal.events.Observers;
import io.millrace.internal.events.ResizeLog;
import io.millrace.internal.events.Sampler;
import io.millrace.internal.events.UnreadFailures;
import io.millrace.internal.inspect.DiagnosisSampler;
import io.millrace.internal.inspect.StatsReader;
import io.millrace.internal.support.Counters;
import io.millrace.internal.support.SharedTimer;
import io.millrace.internal.support.StackGuard;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.jvm.agent.LincheckInstrumentation;

/**
 * Runs code under Lincheck's model checker. {@code -Dlincheck.scale=10} explores ten times as many interleavings.
 *
 * <p>Scenarios assert with {@link #require} and {@link #expect}: Lincheck would instrument an assertion library, and
 * spend its interleavings there.
 */
public final class Model {
    private static final double SCALE = Double.parseDouble(System.getProperty("lincheck.scale", "1"));
    private static final int FEWEST = 50;

    /** Classes that take part in no protocol. */
    private static final String[] BOOKKEEPING = Stream.of(
                    CallbackSites.class,
                    Counters.class,
                    DiagnosisSampler.class,
                    Observers.class,
                    Refusals.class,
                    ResizeLog.class,
                    Sampler.class,
                    SharedTimer.class,
                    SharedTimer.Entry.class,
                    StackGuard.class,
                    StatsReader.class,
                    Supervisor.class,
                    UnreadFailures.class)
            .map(Class::getName)
            .toArray(String[]::new);

    /** Lincheck refers to threads weakly, and crashes as it prints a trace if one of them has been collected. */
    private static final Queue<Thread> THREADS_OF_THIS_PLAY = new ConcurrentLinkedQueue<>();

    private Model() {}

    public static class Scenario {
        private static final AtomicInteger PLAYED = new AtomicInteger();
        private static Runnable current;

        @Operation
        public void play() {
            begin();
            current.run();
        }

        private static void begin() {
            PLAYED.incrementAndGet();
            THREADS_OF_THIS_PLAY.clear();
        }
    }

    public static class Passes {
        public void play() {}
    }

    /** Runs a scenario in many interleavings, and fails if it throws or hangs in one. */
    public static void explore(int interleavings, Runnable scenario) {
        exploreExactly((int) (interleavings * SCALE), scenario);
    }

    /** Like {@link #explore}, whatever the scale. */
    public static void exploreExactly(int interleavings, Runnable scenario) {
        // Lincheck.runConcurrentTest cannot be told what to leave out, and takes several times as long.
        Scenario.current = scenario;
        Scenario.PLAYED.set(0);
        new ModelCheckingOptions()
                .addGuarantee(forClasses(Model.class.getName())
                        .methods("unobserved", "keep")
                        .ignore())
                .addGuarantee(
                        forClasses(Scenario.class.getName()).methods("begin").ignore())
                .addGuarantee(forClasses(BOOKKEEPING).allMethods().ignore())
                .sequentialSpecification(Passes.class)
                .threads(1)
                .actorsBefore(0)
                .actorsPerThread(1)
                .actorsAfter(0)
                .iterations(1)
                .invocationsPerIteration(interleavings)
                .minimizeFailedScenario(false)
                .check(Scenario.class);
        // With an unlucky option, Lincheck has been seen to stop after three and pass.
        require(
                Scenario.PLAYED.get() >= Math.min(FEWEST, interleavings),
                "enough interleavings were tried, but it was " + Scenario.PLAYED);
    }

    /** Makes an object at full speed, with no switch of threads. What is done with it later is checked as usual. */
    public static <T> T unobserved(Supplier<T> maker) {
        T made = maker.get();
        // Lincheck instruments a class when it sees an instance being made, and would otherwise leave these alone.
        LincheckInstrumentation.INSTANCE.ensureObjectIsTransformed(made);
        return made;
    }

    /** Checks that random concurrent calls of a class's operations behave as the specification's do one at a time. */
    public static void linearizable(Class<?> operations, Class<?> specification) {
        new ModelCheckingOptions()
                .sequentialSpecification(specification)
                .threads(2)
                .actorsBefore(2)
                .actorsPerThread(3)
                .actorsAfter(3)
                .iterations((int) (20 * Math.max(1, SCALE)))
                .invocationsPerIteration(100)
                .minimizeFailedScenario(false)
                .check(operations);
    }

    /** Every thread of a scenario must be made here. */
    public static Thread newThread(Runnable body) {
        Thread thread = new Thread(body);
        keep(thread);
        return thread;
    }

    private static void keep(Thread thread) {
        THREADS_OF_THIS_PLAY.add(thread);
    }

    /** Runs the first action on this thread and each other on its own, and waits for all. */
    public static void race(Runnable first, Runnable... others) {
        Thread[] threads = new Thread[others.length];
        Throwable[] failures = new Throwable[others.length];
        for (int i = 0; i < others.length; i++) {
            int index = i;
            threads[i] = newThread(() -> {
                try {
                    others[index].run();
                } catch (RuntimeException | AssertionError failure) {
                    failures[index] = failure;
                }
            });
            threads[i].start();
        }
        first.run();
        for (int i = 0; i < threads.length; i++) {
            join(threads[i]);
            if (failures[i] != null) {
                throw new AssertionError(failures[i]);
            }
        }
    }

    public static void join(Thread thread) {
        try {
            thread.join();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    public static void require(boolean condition, String claim) {
        if (!condition) {
            throw new AssertionError("Not true: " + claim);
        }
    }

    public static void expect(String what, long expected, long actual) {
        expect(what, (Object) expected, (Object) actual);
    }

    public static void expect(String what, Object expected, Object actual) {
        if (!Objects.equals(expected, actual)) {
            throw new AssertionError(what + ": expected " + expected + ", but was " + actual);
        }
    }
}
