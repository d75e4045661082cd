package io.millrace.cluster.proof;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.TaskPool;
import io.millrace.cluster.Cluster;
import io.millrace.cluster.TaskType;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;

/** Stores a backlog on one node with the default settings, then runs it, and prints the live heap on the way. */
public final class Memory {
    private static final TaskType<String, Void> TASK = TaskType.of("task", String.class, Void.class);
    private static final int STEPS = 5;

    private Memory() {}

    /** The arguments are a folder to work in, the number of tasks, and the bytes in each. */
    public static void main(String[] arguments) throws Exception {
        int step = (arguments.length > 1 ? Integer.parseInt(arguments[1]) : 1_000_000) / STEPS;
        String data = "x".repeat(arguments.length > 2 ? Integer.parseInt(arguments[2]) : 100);
        try (TaskPool pool = TaskPool.builder("memory").build();
                Cluster cluster = Member.patient(pool)
                        .embedded(Path.of(arguments[0], "data"))
                        .manualStart()
                        .handle(TASK, given -> null)
                        .build()) {
            for (int stored = step; stored <= STEPS * step; stored += step) {
                for (int i = 1; i < step; i++) {
                    cluster.execute(TASK, data);
                }
                cluster.execute(TASK, data).get();
                report(cluster.stats().stored() + " stored");
            }
            assertThat(cluster.stats().refused()).isZero();
            cluster.start();
            for (int i = 1; i <= STEPS; i++) {
                long target = (long) i * step;
                Proof.await("the backlog", () -> cluster.stats().completed() >= target);
                report(cluster.stats().completed() + " run");
            }
        }
    }

    private static void report(String state) {
        System.gc();
        long used = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
        System.out.printf("%16s: %3d MB of heap%n", state, used >> 20);
    }
}
